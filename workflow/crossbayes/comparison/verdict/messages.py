"""Text for the `reason` column of agreement.csv."""

import math
from collections.abc import Iterable

from crossbayes.comparison.verdict.compared_statistics import LOG_LIKELIHOOD
from crossbayes.comparison.verdict.multiple_testing import Comparison
from crossbayes.utils.formatting import format_number, format_truncated_list

MAX_LIST_LENGTH = 6


def describe_comparison(comparison: Comparison, target: str) -> str:
    """Return a sentence without its full stop. `target` names what the fit was compared with."""
    shift, statistic, name = comparison.shift_sd, comparison.statistic, comparison.parameter
    subject = f"the {name}" if name == LOG_LIKELIHOOD else name
    size, side = format_number(abs(shift), 2), "above" if shift > 0 else "below"
    z = f"(z = {comparison.z:.1f})"
    if statistic == "constant":
        return f"The constant {name} is {side} that of {target}"
    if statistic == "sd":
        return f"The sd of {subject} is {format_number(1 + shift)} times that of {target} {z}"
    if statistic == "correlation":
        return f"The rank correlation of {name} is {size} {side} that of {target} {z}"
    if statistic == "conditional spread":
        width = "wide" if shift > 0 else "narrow"
        return f"Given other parameters, its draws of {name} are too {width} for {target} {z}"
    if statistic.endswith("location"):
        prefix = "Its" if statistic == "location" else "Given other parameters, its"
        return f"{prefix} draws of {name} lie about {size} sd {side} where {target} puts them {z}"
    measure = {"mean": "mean", "q50": "median"}.get(statistic, f"{statistic[1:]}% quantile")
    return f"The {measure} of {subject} is {size} sd {side} that of {target} {z}"


def format_rounded_up(shift: float) -> str:
    """Round up to two significant digits, so that the precision is never overstated."""
    unit = 10.0 ** (math.floor(math.log10(shift)) - 1)
    return format_number(math.ceil(shift / unit) * unit, 2)


def format_names(names: Iterable[str]) -> str:
    return format_truncated_list(names, MAX_LIST_LENGTH)
