"""Formatting of numbers and lists for reports."""

import math
from collections.abc import Iterable

MISSING_TEXT = "–"


def format_number(value: float | None, digits: int = 3) -> str:
    """Format `value` to at least `digits` significant digits, with an exponent only if extreme."""
    if value is None or math.isnan(value):
        return MISSING_TEXT
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def format_estimate(value: float, spread: float) -> str:
    """Round `value` at the third digit of `spread`, so 100000002.36 ± 0.2 keeps its decimals."""
    if not (math.isfinite(value) and value != 0 and 0 < spread < math.inf):
        return format_number(value)
    decimals = 2 - math.floor(math.log10(spread))
    if 1e-4 <= spread < 1e9:
        return f"{value:,.{max(0, decimals)}f}"
    return format_number(value, min(16, max(1, decimals + 1 + math.floor(math.log10(abs(value))))))


def format_list(items: Iterable[str]) -> str:
    """Join `items` as in `a, b and c`."""
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def format_truncated_list(items: Iterable[str], max_count: int) -> str:
    """Return `format_list` of at most `max_count` items, the last of which may be "N more"."""
    names = list(items)
    if len(names) > max_count:
        names[max_count - 1 :] = [f"{len(names) - max_count + 1:,} more"]
    return format_list(names)
