"""Which of a fit's quantities are reported and compared."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING

from crossbayes.utils.errors import FitError, suggest_choice

if TYPE_CHECKING:
    import numpy as np

    from crossbayes.results.draws import Draws

ROUNDING_TOLERANCE = 1e-14
# The suffixes of the components of a tuple or a complex number, as a regular expression.
COMPONENT_SUFFIX = r"(_\d+)*(_real|_imag)?"


def to_portable_name(name: str) -> str:
    """Convert BUGS's `sigma.y` to `sigma_y`, since the other languages allow no dot."""
    return name.replace(".", "_")


def get_variable_name(name: str) -> str:
    """Return the portable name of the variable that has the element `name`."""
    return to_portable_name(name.partition("[")[0])


def is_excluded(name: str, exclude: Collection[str]) -> bool:
    """Return whether `exclude` has the element `name` or its variable."""
    return to_portable_name(name) in exclude or get_variable_name(name) in exclude


def select_variables(
    variables: Mapping[str, np.ndarray], requested: Sequence[str]
) -> dict[str, np.ndarray]:
    """Return the `requested` variables in that order, or all if it is empty."""
    available: dict[str, dict[str, np.ndarray]] = {}
    for name, draws in variables.items():
        portable = name if to_portable_name(name) in variables else to_portable_name(name)
        if draws.size:
            available.setdefault(portable.partition("[")[0], {})[portable] = draws
    requested = expand_components(requested, available)
    _require_names(requested, available, "parameters")
    return {
        name: draws
        for base in dict.fromkeys(requested or available)
        for name, draws in available[base].items()
    }


def find_listed_names(
    names: Sequence[str], requested: Sequence[str], labels: Mapping[str, list[str]], key: str
) -> list[str]:
    """Return the `names` that `requested`, the study's `key`, has by label or by array."""
    arrays = {label: name for name, array_labels in labels.items() for label in array_labels}
    aliases = {
        name: {to_portable_name(name), get_variable_name(arrays.get(name, name))} for name in names
    }
    available = sorted(set().union(*aliases.values()))
    requested = expand_components(requested, available)
    _require_names(requested, available, key)
    return [name for name in names if not aliases[name].isdisjoint(requested)]


def expand_components(requested: Sequence[str], available: Collection[str]) -> list[str]:
    """Replace the name of a tuple or complex variable with the names of its components."""
    expanded = []
    for name in requested:
        pattern = re.compile(re.escape(name) + COMPONENT_SUFFIX)
        components = [] if name in available else list(filter(pattern.fullmatch, available))
        expanded += components or [name]
    return expanded


def _require_names(requested: Sequence[str], available: Collection[str], key: str) -> None:
    if missing := [name for name in requested if name not in available]:
        raise FitError(
            f"The fit has no {', '.join(map(repr, missing))}, which `{key}` names.",
            suggest_choice(missing[0], available),
        )


def find_constant_names(draws: Draws) -> set[str]:
    """Return the columns of `draws` that have one value in all chains, up to rounding."""
    low, high = draws.pooled.min(axis=0), draws.pooled.max(axis=0)
    return set(compress(draws.names, high - low <= ROUNDING_TOLERANCE * abs(high)))


def find_constant_elements(draws: Draws) -> list[str]:
    """Return the constant elements of arrays that vary, such as a correlation matrix's diagonal.

    They would fail every convergence check. A wholly constant variable may be a stuck sampler.
    """
    constants = find_constant_names(draws)
    varying = {name.partition("[")[0] for name in draws.names if name not in constants}
    return [name for name in draws.names if name in constants and name.partition("[")[0] in varying]
