"""Quoting of column names in formulas and error messages."""

import re

BARE_NAME = r"[^\W\d][\w.]*(?: +\w[\w.]*)*"


def quote_name(name: str) -> str:
    """Return `name` in formula syntax: in backticks, unless it is a valid bare name."""
    return name if re.fullmatch(BARE_NAME, name) else f"`{name}`"
