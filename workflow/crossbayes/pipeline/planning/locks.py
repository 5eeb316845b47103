"""Snakemake's locks, which a killed run leaves behind."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from crossbayes.results.layout import Layout

SNAKEMAKE_DIRECTORY = Path(".snakemake")


def clear_stale_locks(layout: Layout) -> None:
    """Remove this study's locks if no run is active in this directory.

    Each run holds a shared kernel lock, which ends with its process however that dies. Where the
    file system has no such locks, Snakemake's stay, and it advises `--unlock`.
    """
    descriptor = _open_lock_file()
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for lock in SNAKEMAKE_DIRECTORY.glob("locks/*.lock"):
            if f"{layout.results}/" in lock.read_text(encoding="utf-8"):
                lock.unlink()
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_SH)


def is_run_active() -> bool:
    """Return whether a workflow is running in the working directory."""
    descriptor = _open_lock_file()
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def _open_lock_file() -> int:
    SNAKEMAKE_DIRECTORY.mkdir(exist_ok=True)
    return os.open(SNAKEMAKE_DIRECTORY / "crossbayes.alive", os.O_RDWR | os.O_CREAT, 0o666)
