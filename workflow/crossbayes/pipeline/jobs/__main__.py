"""Run one job: `python -P -m crossbayes.pipeline.jobs SNAPSHOT JOB_NAME LOG [KEY=VALUE ...]`."""

import gc
import importlib
import inspect
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.25


def main(snapshot_path: Path, job_name: str, log_path: Path, options: Sequence[str]) -> int:
    # Python drops a KeyboardInterrupt that is raised in a fork handler or a finaliser.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if not snapshot_path.exists():
        return 1
    threading.Thread(target=_wait_for_end_of_run, args=[snapshot_path], daemon=True).start()
    # The imports make millions of lasting objects, which the collector would scan again and again.
    gc.set_threshold(100_000)
    with log_path.open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())

    from crossbayes.utils.errors import UserError
    from crossbayes.utils.files import write_text

    error_path = snapshot_path.parents[1] / "errors" / log_path.stem
    error_path.unlink(missing_ok=True)
    try:
        _run_job(snapshot_path, job_name, dict(option.split("=", 1) for option in options))
    except Exception as error:
        traceback.print_exc()
        text = str(error) if isinstance(error, UserError) else f"{error!r:.500}. See {log_path}."
        write_text(error_path, f"Error: {text}")
        return 1
    return 0


def _run_job(snapshot_path: Path, job_name: str, options: dict[str, Any]) -> None:
    from pydantic import ConfigDict, validate_call

    from crossbayes.pipeline.jobs.context import JobContext
    from crossbayes.results.provenance.snapshot import Snapshot
    from crossbayes.utils.environment import build_job_environment

    os.environ.update(build_job_environment())
    context = JobContext(Snapshot.load_snapshot(snapshot_path), job_name)
    with context.record_job():
        run = importlib.import_module(f"crossbayes.pipeline.jobs.{context.job.kind}").run_job
        if "context" in inspect.signature(run).parameters:
            options["context"] = context
        config = ConfigDict(arbitrary_types_allowed=True)
        validate_call(config=config)(run)(**context.job.arguments, **options)


def _wait_for_end_of_run(snapshot_path: Path) -> None:
    """An interrupted or killed run must leave no job behind."""
    while True:
        time.sleep(POLL_SECONDS)
        try:
            snapshot_path.stat()
        except FileNotFoundError:
            from crossbayes.utils.child_process import kill_tree

            kill_tree(os.getpid())
        except OSError:  # a shared file system may be out of reach for a while
            continue


if __name__ == "__main__":
    status = main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), sys.argv[4:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # every output is closed, and tearing down the libraries takes 0.3 s
