"""Which parameters the comparison's tables and figures show, and in what order."""

from collections.abc import Iterable, Sequence

import pandas as pd

from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.diagnostics.convergence import compute_severity

MAX_PLOTTED_PARAMETERS = 18  # a study of at most this many keeps the model's order
MIN_SELECTED_PARAMETERS = 6
MAX_ELEMENTS_PER_ARRAY = 3  # that disagree, and again that have not converged


def select_parameters(
    summary: pd.DataFrame, disagreeing: Sequence[str] = (), max_count: int = MAX_PLOTTED_PARAMETERS
) -> list[str]:
    """Return up to `max_count` names: of `disagreeing`, then scalars, then array elements.

    An array that does not fit whole is represented by its worst elements. For only a few names,
    slice the result: a small `max_count` prefers unconverged elements to scalars.
    """
    names = list(summary["parameter"].unique())
    if len(names) <= MAX_PLOTTED_PARAMETERS:
        return names[:max_count]
    arrays = group_array_elements(names)
    scalars = [name for name in names if "[" not in name]
    severity = compute_severity(summary[summary["rhat"].notna()])
    available = set(names)
    leading = _limit_elements([name for name in disagreeing if name in available])
    unconverged = _limit_elements(severity.index[severity > 1])[: max_count // 3]
    worst_mixing = unconverged or list(severity.index[:1])
    # Each array's first entry represents it.
    candidates = [*leading, *severity.index, *names]
    representatives = [name for name in _limit_elements(candidates, 1) if "[" in name]
    # The limits on `leading` and `unconverged` leave room for scalars.
    priority = [*leading[: max_count // 2], *worst_mixing, *scalars, *leading, *representatives]
    selected = set(list(dict.fromkeys(priority))[:max_count])
    for elements in sorted(arrays.values(), key=len):
        if len(extended := selected | elements) <= max_count:
            selected = extended
    # A model of one long array would otherwise show a single element.
    padding_count = max(0, min(MIN_SELECTED_PARAMETERS, max_count) - len(selected))
    selected.update([name for name in names if name not in selected][:padding_count])
    return [name for name in dict.fromkeys([*leading, *scalars, *names]) if name in selected]


def group_array_elements(names: Iterable[str]) -> dict[str, set[str]]:
    """Return `group_by_variable` without the scalars."""
    return group_by_variable(name for name in names if "[" in name)


def _limit_elements(names: Iterable[str], max_count: int = MAX_ELEMENTS_PER_ARRAY) -> list[str]:
    """Return the distinct `names` in order, with only the first `max_count` of each array."""
    distinct = pd.Series(list(dict.fromkeys(names)), dtype=str)
    return list(distinct.groupby(distinct.map(lambda name: name.partition("[")[0])).head(max_count))
