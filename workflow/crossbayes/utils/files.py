"""Atomic writes, content hashes, and the cache directory of compiled models."""

import errno
import hashlib
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from crossbayes.utils.errors import UserError


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield temporary
        if temporary.is_dir() and path.is_dir():
            shutil.rmtree(path)
        temporary.replace(path)
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


@contextmanager
def read_stored(path: Path) -> Iterator[None]:
    """Turn a failure to parse the stored result `path` into an error that names the remedy."""
    try:
        yield
    except UserError, FileNotFoundError, PermissionError:
        raise
    except (OSError, EOFError, ValueError, KeyError, RecursionError, zipfile.BadZipFile) as error:
        hint = "Delete it, and run the study again."
        raise UserError(f"{path} is truncated or damaged.", hint) from error


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def hash_text(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:20]


def get_cache_directory(*parts: str) -> Path:
    """Create and return the subdirectory `parts` of the user's cache, which all studies share."""
    directory = Path(os.environ.get("CROSSBAYES_CACHE") or user_cache_path("crossbayes"), *parts)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not os.access(directory, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    except OSError as error:
        raise UserError(
            f"Cannot write to the cache directory {directory}: {error.strerror}.",
            "Set CROSSBAYES_CACHE to a writable directory.",
        ) from None
    return directory.absolute()
