"""Parsing of machine-written numeric text files, with line numbers in errors."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path

import numpy as np

from crossbayes.utils.errors import UserError

# Limits on the lines parsed at once. After a parse error, they are parsed one by one.
MAX_BATCH_LINES, MAX_BATCH_VALUES = 5_000, 10**6

Line = tuple[int, str]


def iter_numbered_lines(path: Path) -> Iterator[Line]:
    """Yield the number and text of each non-blank line, including its line ending."""
    try:
        with path.open(encoding="utf-8-sig") as stream:
            yield from (line for line in enumerate(stream, 1) if not line[1].isspace())
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text.", "Save it as UTF-8.") from None


def make_line_error(path: Path, line_number: int, cause: str, hint: str) -> UserError:
    return UserError(f"{path.name}, line {line_number}: {cause}", hint)


def parse_lines(path: Path, lines: Iterable[Line], width: int, separator: str | None) -> np.ndarray:
    """Return an array of shape (line, `width`). NA, as R and JAGS write it, becomes NaN."""
    batches = batched(lines, max(1, min(MAX_BATCH_LINES, MAX_BATCH_VALUES // width)), strict=False)
    parts = [_parse_batch(path, batch, width, separator) for batch in batches]
    return np.vstack([np.empty((0, width)), *parts])


def _parse_batch(path: Path, lines: Sequence[Line], width: int, sep: str | None) -> np.ndarray:
    texts = [text.replace("NA", "nan") for _, text in lines]
    with suppress(ValueError):
        rows = np.loadtxt(texts, comments=None, delimiter=sep, ndmin=2)
        if rows.shape == (len(lines), width):
            return rows
    if len(lines) > 1:
        return np.vstack([_parse_batch(path, [line], width, sep) for line in lines])
    [(line_number, text)] = lines
    cause = f"{text.strip()[:60]!r} has a value that is not a number."
    if (value_count := len(text.strip().split(sep))) != width:
        cause = f"expected {width} values, got {value_count}. The line is truncated or damaged."
    raise make_line_error(path, line_number, cause, "Export the file again, or correct that line.")
