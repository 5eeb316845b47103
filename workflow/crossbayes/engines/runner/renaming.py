"""A fit's `rename`: from the names in its file to the study's."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from crossbayes.model.parameter_selection import to_portable_name
from crossbayes.utils.errors import FitError, suggest_choice

INDEXED = re.compile(r"(.+)\[([ ]*\d+[ ]*(?:,[ ]*\d+[ ]*)*)\]")


def rename_element(name: str, rename: Mapping[str, str]) -> str:
    """Apply `rename` to `name`. An element's entry takes precedence over its array's.

    A key may have an underscore for a dot, as the report's names do.
    """
    array, bracket, index = name.partition("[")
    for key, suffix in ((name, ""), (array, bracket + index)):
        if new := rename.get(key) or rename.get(to_portable_name(key)):
            return new + suffix
    return name


def rename_parameters(names: Sequence[str], rename: Mapping[str, str]) -> tuple[str, ...]:
    """Apply `rename` to `names`. Raises FitError for an unknown key or a duplicate result."""
    known = dict.fromkeys([*(name.partition("[")[0] for name in names), *names])
    for old in rename:
        if old not in known and old not in map(to_portable_name, known):
            raise FitError(f"the fit has no '{old}'.", suggest_choice(old, known), key="rename")
    result = tuple(rename_element(name, rename) for name in names)
    [(duplicate, count)] = Counter(result).most_common(1)
    # A scalar and an array of one name would be one variable in later stages.
    arrays = {name.partition("[")[0] for name in result if "[" in name}
    conflicts = [new for new in rename.values() if new in arrays and new in result]
    if count > 1 or conflicts:
        cause = f"two parameters would be '{duplicate if count > 1 else conflicts[0]}'."
        raise FitError(cause, "Rename the other one too.", key="rename")
    return result


def shift_zero_based_indices(names: Sequence[str]) -> tuple[str, ...]:
    """Normalize element names: NIMBLE's `b[1, 2]` and Python's `b[0,1]` both become `b[1,2]`."""
    indexed = {
        name: (match[1], [int(i) for i in match[2].split(",")])
        for name in names
        if (match := INDEXED.fullmatch(name))
    }
    zero_based = {array for array, index in indexed.values() if 0 in index}
    normalized = {
        name: f"{array}[{','.join(str(i + (array in zero_based)) for i in index)}]"
        for name, (array, index) in indexed.items()
    }
    return tuple(normalized.get(name, name) for name in names)
