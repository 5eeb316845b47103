"""The variables that the names of scalar draws belong to."""

from collections.abc import Iterable


def group_by_variable(names: Iterable[str]) -> dict[str, set[str]]:
    """Map each variable to its element names, such as `x` to `x[1]` and `x[2]`."""
    grouped: dict[str, set[str]] = {}
    for name in names:
        grouped.setdefault(name.partition("[")[0], set()).add(name)
    return grouped
