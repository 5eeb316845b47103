"""An R process that stays alive between fits, because starting one takes longer than a small fit.

A request and its reply are JSON files in a temporary directory, with arrays as raw doubles.
"""

import atexit
import json
import os
import re
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from crossbayes.engines.shared.r.installation import find_program
from crossbayes.engines.shared.warning_capture import summarize_warnings
from crossbayes.utils.errors import FitError

SERVER = Path(__file__).with_name("worker.R")
BUGS_FILES = sorted(SERVER.parents[1].glob("bugs/*.R"))
END_MARKER = "crossbayes: done"
R_OPTIONS = ("--no-init-file", "--default-packages=stats,utils")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# worker.R prefixes R's conditions. NIMBLE's samplers and JAGS print theirs in several formats.
WARNING = re.compile(r"(?i)\s*(?:\[Message\]\s*)?(?:\[Warning\]|warning\b:?)\s*|\[Message\]\s*")
ROUTINE_MESSAGE = re.compile(
    r"\[Note\]|Defining model|Building model|Setting data|Compiling|Checking model|[Rr]unning "
)
# Keyed by process id too, since a forked child must not use its parent's worker.
_workers: dict[tuple[int, Path], subprocess.Popen[str]] = {}
_request_lock = threading.Lock()


def send_request(script: Path, request: dict[str, Any]) -> dict[str, Any]:
    """Return the reply of `sample_chains` in `script`, with `warnings`, or raise FitError."""
    with _request_lock, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        directory = Path(name)
        with (directory / "request.bin").open("wb") as request_arrays:

            def encode_array(array: Any) -> dict[str, Any]:
                request_arrays.write(np.asarray(array, dtype=float).tobytes(order="F"))
                return {".shape": np.shape(array)}

            (directory / "request.json").write_text(json.dumps(request, default=encode_array))
        try:
            warnings = extract_warnings(_wait_for_reply(script, directory))
        except BaseException:
            stop_worker(script)
            raise
        with (directory / "reply.bin").open("rb") as reply_arrays:

            def decode_array(entry: dict[str, Any]) -> Any:
                if ".shape" not in entry:
                    return entry
                values = np.fromfile(reply_arrays, float, int(np.prod(entry[".shape"])))
                return values.reshape(entry[".shape"], order="F")

            reply = json.loads((directory / "reply.json").read_bytes(), object_hook=decode_array)
    if reply.get("error") is not None or reply.get("needs_restart"):
        stop_worker(script)
    if "error" in reply:
        lines = [line.strip() for line in reply["error"].replace(name, "").splitlines()]
        lines += [f"Warning: {warning}" for warning in summarize_warnings(warnings)[:5]]
        raise FitError("\n".join(line for line in lines if line))
    return reply | {"warnings": warnings}


def extract_warnings(lines: list[str]) -> list[str]:
    """Return the distinct warnings, sorted because concurrent chains print in any order."""
    texts = {line[prefix.end() :].strip() for line in lines if (prefix := WARNING.match(line))}
    return sorted(text for text in texts if text and not ROUTINE_MESSAGE.match(text))


def stop_worker(script: Path) -> None:
    if worker := _workers.pop((os.getpid(), script), None):
        worker.kill()
        with suppress(BrokenPipeError):
            worker.communicate()


def _wait_for_reply(script: Path, directory: Path) -> list[str]:
    """Submit the request in `directory`, and return the lines that R prints until it replies."""
    key = (os.getpid(), script)
    if key in _workers and _workers[key].poll() is not None:
        stop_worker(script)
    if key not in _workers:
        _workers[key] = _start_worker(script, directory)
    worker = _workers[key]
    lines: list[str] = []
    assert worker.stdin and worker.stdout
    with suppress(BrokenPipeError):
        print(directory, file=worker.stdin, flush=True)
    for line in worker.stdout:
        if line.strip() == END_MARKER:
            return lines
        if line.strip():
            lines.append(line)
    raise FitError(f"R stopped with status {worker.wait()}.\n{''.join(lines[-10:])}".strip())


def _start_worker(script: Path, directory: Path) -> subprocess.Popen[str]:
    rscript = find_program("Rscript")
    if rscript is None:
        raise FitError("R is not installed: `Rscript` is not on PATH.")
    # A conda R finds its compilers on PATH. Its TMPDIR is removed with the first request.
    path = os.pathsep.join([str(rscript.parent), *os.get_exec_path()])
    atexit.register(stop_worker, script)
    return subprocess.Popen(
        [rscript, *R_OPTIONS, SERVER, script, END_MARKER, *BUGS_FILES],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=directory,
        env=os.environ | ONE_THREAD | {"PATH": path, "TMPDIR": str(directory), "LANGUAGE": "en"},
        text=True,
        errors="replace",
    )
