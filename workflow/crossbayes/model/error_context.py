"""The file and line of an exception in a model's Python code."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossbayes.utils.errors import FitError, UserError


@contextmanager
def add_error_context(*paths: Path) -> Iterator[None]:
    """Convert an exception raised in one of `paths`, files or directories, to a FitError."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            file = Path(frame.filename)
            if file in paths or file.parent in paths:
                location = f"{file.name}, line {frame.lineno}"
                raise FitError(f"{type(error).__name__}: {error}", file=location) from error
        raise
