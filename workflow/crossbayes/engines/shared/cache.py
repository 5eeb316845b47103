"""A content-addressed cache of compiled models, safe under concurrent jobs."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from crossbayes.utils import files


def get_or_build_cached(
    kind: str, key: tuple[object, ...], build: Callable[[Path], object]
) -> Path:
    """Return the cached file, which is built under a lock if it is missing or fails its checksum.

    Args:
        kind: The subdirectory of the cache.
        key: Every value that determines the file's content.
        build: Writes the file at the path that it receives.
    """
    path = files.get_cache_directory(kind) / files.hash_text(*key)
    checksum_file = path.with_suffix(".sha256")
    if not _is_intact(path, checksum_file):
        with FileLock(path.with_suffix(".lock")):
            if not _is_intact(path, checksum_file):
                with files.write_atomically(path) as temporary_path:
                    build(temporary_path)
                files.write_text(checksum_file, _compute_checksum(path))
    return path


def _is_intact(path: Path, checksum_file: Path) -> bool:
    try:
        return checksum_file.read_bytes() == _compute_checksum(path).encode()
    except OSError:
        return False


def _compute_checksum(path: Path) -> str:
    """Include the execute permission, which a restore from a backup may drop."""
    return f"{files.hash_file(path)} executable={os.access(path, os.X_OK)}"
