"""Locale-specific number formats: decimal commas and thousands separators."""

import re

import pandas as pd

# An optional censoring operator, as in "<0.5", and an optional sign.
NUMBER_PREFIX = r"(?:[<>≤≥]=? *)?[-+−]?"
GROUP_SPACE = rf"[' \xa0{chr(0x202F)}]"
# Replaces the point of an ambiguous 1.234. It looks the same but does not parse, so the column
# raises an error only if a model uses it.
AMBIGUOUS_POINT = "\N{ONE DOT LEADER}"
LOCALE_NUMBER_PATTERN = (
    rf"{NUMBER_PREFIX}[.,]?\d(?:[\d.,{AMBIGUOUS_POINT}]|{GROUP_SPACE})*(?:[eE][-+]?\d+)?"
)
CODE_PATTERN = r"[1-9][.,][1-9]"  # may be an item number, or a list of two answers

# By decimal mark, the fraction of cells that parse only with it and do not match CODE_PATTERN.
type DecimalMarkShares = dict[str, float]


def is_number_text(cell: str) -> bool:
    return re.fullmatch(LOCALE_NUMBER_PATTERN, cell.strip()) is not None


def find_ambiguous_mark(cell: str) -> str | None:
    """Return "comma" or "point" if `normalize_number_formats` left it unresolved in `cell`."""
    for mark, name in ((",", "comma"), (AMBIGUOUS_POINT, "point")):
        if re.fullmatch(_build_ambiguous_pattern(mark), cell):
            return name
    return None


def normalize_number_formats(
    columns: dict[str, pd.Series], expected: str | None
) -> tuple[dict[str, pd.Series], str]:
    """Return `columns` with decimal points and no thousands separators, and their decimal mark.

    `expected` is the mark that the file's separator suggests. Unchanged columns may be omitted.
    """
    if expected != "," and not any(map(_has_locale_numbers, columns.values())):
        return {}, "."
    column_shares = {name: _measure_decimal_marks(column) for name, column in columns.items()}
    table_shares: DecimalMarkShares = {}
    for shares in column_shares.values():
        table_shares |= {mark: max(s, table_shares.get(mark, 0)) for mark, s in shares.items()}
    normalized = {}
    for name, column in columns.items():
        shares = column_shares[name] or table_shares
        mark = _resolve_decimal_mark(shares, expected)
        mark = mark or _resolve_decimal_mark(table_shares, expected)
        is_point_ambiguous = "," in shares or (expected == "," and not shares.get("."))
        normalized[name] = _normalize_column(column, mark, is_point_ambiguous)
    return normalized, "," if "," in table_shares else "."


def _has_locale_numbers(text: pd.Series) -> bool:
    candidates = text[text.str.contains(rf"\d(?:,|{GROUP_SPACE}|\.\d+\.)\d")]
    return bool(candidates.str.fullmatch(LOCALE_NUMBER_PATTERN).any())


def _build_ambiguous_pattern(mark: str) -> str:
    """Match numbers such as 1,234, where `mark` may be a decimal mark or a thousands separator."""
    return rf"{NUMBER_PREFIX}[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def _build_decimal_pattern(mark: str) -> str:
    """Match numbers with the decimal mark `mark`."""
    separator = rf"(?:[{',' if mark == '.' else '.'}]|{GROUP_SPACE})"
    integer_part = rf"(?:\d*|[1-9]\d{{0,2}}(?:{separator}\d{{3}})+)"
    return rf"{NUMBER_PREFIX}{integer_part}(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"


def _measure_decimal_marks(text: pd.Series) -> DecimalMarkShares:
    point, comma = (text.str.fullmatch(_build_decimal_pattern(mark)) for mark in ".,")
    if 2 * (point | comma).sum() <= text.count():
        return {}
    masks = {".": point & ~comma, ",": comma & ~point}
    is_code = text.str.fullmatch(CODE_PATTERN)
    return {mark: (m & ~is_code).sum() / text.count() for mark, m in masks.items() if m.any()}


def _resolve_decimal_mark(shares: DecimalMarkShares, expected: str | None) -> str | None:
    """Return the only mark in `shares`, if it is `expected` or too frequent to be a typo."""
    if len(shares) != 1:
        return None
    [(mark, share)] = shares.items()
    return mark if mark == expected or (share > 0.5 and expected != ",") else None


def _normalize_column(text: pd.Series, mark: str | None, is_point_ambiguous: bool) -> pd.Series:
    point, comma = (text.str.fullmatch(_build_decimal_pattern(mark)) for mark in ".,")
    if mark == ",":
        point &= ~comma
    elif mark is None:
        ambiguous = text.str.fullmatch(_build_ambiguous_pattern("," + "." * is_point_ambiguous))
        point, comma = point & ~ambiguous, comma & ~ambiguous
        text = text.mask(ambiguous, text.str.replace(".", AMBIGUOUS_POINT))
    unspaced = text.str.replace(GROUP_SPACE, "", regex=True)
    from_comma = unspaced.str.replace(".", "").str.replace(",", ".")
    return text.mask(comma, from_comma).mask(point, unspaced.str.replace(",", ""))
