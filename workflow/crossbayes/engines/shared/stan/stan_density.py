"""A Stan program's log density, from the server that stan_density.hpp builds into it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np

from crossbayes.engines.shared.contract import Task
from crossbayes.engines.shared.log_density import EngineLogDensity, select_probe_draws
from crossbayes.engines.shared.stan import cmdstan
from crossbayes.engines.shared.stan.output import StanTable
from crossbayes.utils.errors import FitError

SIZES, UNCONSTRAIN, LOG_DENSITY, VARIABLES = range(4)  # the header's request types


@contextmanager
def open_log_density(task: Task, table: StanTable, seed: int) -> Iterator[EngineLogDensity]:
    """`seed` must be the sampler's, so that random `transformed data` are the same."""
    with _start_server(task, seed) as pipes:
        send_request = partial(_send_request, *pipes)
        [[size, width]] = send_request(SIZES, 2, np.empty((1, 0))).astype(int)
        yield EngineLogDensity(
            send_request(UNCONSTRAIN, size, select_probe_draws(table.values)),
            lambda points: send_request(LOG_DENSITY, 1, points)[:, 0],
            lambda points: table.extract_variables(send_request(VARIABLES, width, points)),
        )


@contextmanager
def _start_server(task: Task, seed: int) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    program = cmdstan.compile_program(task.file)
    command = [str(program.model.exe_file), "diagnose", "random", f"seed={seed}"]
    read_descriptor, write_descriptor = os.pipe()
    with (
        os.fdopen(read_descriptor, "rb") as replies,
        os.fdopen(write_descriptor, "wb") as write_end,
        program.write_data(task.data) as data_file,
        subprocess.Popen(
            [*command, "data", f"file={data_file.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            cwd=data_file.parent,
            env=os.environ | {"CROSSBAYES_REPLIES": str(write_descriptor)},
            pass_fds=[write_descriptor],
        ) as process,
    ):
        write_end.close()  # so that `replies` reaches EOF if the program exits
        assert process.stdin is not None
        try:
            yield process.stdin, replies
        finally:
            process.kill()


def _send_request(
    requests: IO[bytes], replies: IO[bytes], kind: int, reply_width: int, points: np.ndarray
) -> np.ndarray:
    requests.write(np.concatenate([[kind, *points.shape], points.ravel()], dtype=float).tobytes())
    requests.flush()
    reply = np.frombuffer(replies.read(8 * len(points) * reply_width))
    if reply.size < len(points) * reply_width:
        raise FitError("the Stan program gave no answer; the check needs CmdStan 2.35 or later")
    return reply.reshape(len(points), reply_width)
