"""The censoring limits at which effects and predictions are computed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.cells import to_numbers
from crossbayes.data.tabular import find_column
from crossbayes.regression.censoring.response_bounds import transform_values
from crossbayes.regression.censoring.scheme import Limits
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.response_transform import find_order_violations
from crossbayes.utils.errors import UserError

type Limit = float | str | None
OPEN_LIMITS = {"lower": -np.inf, "upper": np.inf}
OPEN_HINTS = {"lower": "lower=-math.inf for none.", "upper": "upper=math.inf for none."}


def resolve_effect_limits(analysis: Analysis, lower: Limit, upper: Limit) -> Limits | None:
    """Return the fitted rows' limits, with `lower` and `upper` replacing those of their side."""
    if lower is None and upper is None:
        return analysis.scheme.limits
    if isinstance(lower, str) or isinstance(upper, str):
        raise UserError("Here `lower` and `upper` are numbers.", "Give columns to `fit`.")
    regression, limits = analysis.regression, _get_fitted_limits(analysis)
    frame, arguments = pd.DataFrame(index=regression.index), {"lower": lower, "upper": upper}
    for side in limits:
        if arguments[side] is not None:
            limits[side] = _read_argument(regression, frame, side, arguments[side])
    return _check_order(limits, arguments)


def resolve_prediction_limits(
    analysis: Analysis, frame: pd.DataFrame, lower: Limit, upper: Limit
) -> Limits | None:
    """Return the limits of the new rows in `frame`.

    Each side takes its argument, else the fit's option, else the limit common to all fitted rows.
    If a side has none of these, return None without arguments, and raise UserError with one.
    """
    regression, arguments = analysis.regression, {"lower": lower, "upper": upper}
    omitted_sides = [side for side, limit in arguments.items() if limit is None]
    option_limits = read_option_limits(regression, frame, omitted_sides)
    has_argument = lower is not None or upper is not None
    if analysis.scheme.limits is None and not has_argument and not option_limits:
        return None
    limits = _get_fitted_limits(analysis)
    for side, fitted_limit in limits.items():
        if arguments[side] is not None:
            limits[side] = _read_argument(regression, frame, side, arguments[side])
        elif side in option_limits:
            limits[side] = option_limits[side]
        elif (fitted_limit == fitted_limit[0]).all():
            limits[side] = np.full(len(frame), fitted_limit[0])
        elif has_argument:
            raise UserError(
                f"The fitted rows have different {side} limits, so new rows have no default for "
                f"`{side}`. Pass it too: a number, a column, or {OPEN_HINTS[side]}"
            )
        else:
            return None
    return _check_order(limits, arguments)


def read_option_limits(
    regression: ModelFrame, frame: pd.DataFrame, sides: Iterable[str] = ("lower", "upper")
) -> dict[str, np.ndarray]:
    """Return the limits that the fit's own options give to `frame`, on the response's scale."""
    options = regression.metadata.censoring.model_dump()
    return {
        side: _transform_limit(regression, side, _read_raw_limit(frame, side, options[side]))
        for side in sides
        if options.get(side) is not None
    }


def _get_fitted_limits(analysis: Analysis) -> dict[str, np.ndarray]:
    """Return the limits in ascending order on the response's scale, keyed by side in the file."""
    regression, scheme = analysis.regression, analysis.scheme
    sides = ("upper", "lower") if regression.metadata.is_decreasing else ("lower", "upper")
    limits = scheme.limits or [np.full(regression.row_count, end) for end in OPEN_LIMITS.values()]
    return dict(zip(sides, limits, strict=True))


def _read_argument(
    regression: ModelFrame, frame: pd.DataFrame, side: str, limit: Any
) -> np.ndarray:
    """Return a caller's limit on the response's scale, which must be in the transform's domain."""
    raw_limit = _read_raw_limit(frame, side, limit)
    is_undefined = np.isnan(transform_values(regression.formula.response[0], raw_limit))
    # A lower limit below the domain, such as -1 for log(y), censors nothing.
    is_allowed = side == "lower" and not regression.metadata.is_decreasing
    is_violation = find_order_violations(regression, raw_limit)
    is_invalid = np.where(is_undefined, not is_allowed, is_violation) & np.isfinite(raw_limit)
    if is_invalid.any():
        raise UserError(
            f"`{side}` is {raw_limit[is_invalid][0]:g}, outside the range on which "
            f"{regression.response_name} is defined and monotonic. Pass a limit within that "
            f"range, or {OPEN_HINTS[side]}"
        )
    return _transform_limit(regression, side, raw_limit)


def _read_raw_limit(frame: pd.DataFrame, side: str, limit: Any) -> np.ndarray:
    """Return one limit for each row of `frame`, in the file's units."""
    if isinstance(limit, str):
        raw_limit = to_numbers(find_column(frame, limit), missing=False, infinite=True)
    else:
        try:
            raw_limit = np.full(len(frame), limit, dtype=float)
        except TypeError, ValueError:
            raise UserError(f"`{side}` must be a number, not {type(limit).__name__}.") from None
    if (is_invalid := np.isnan(raw_limit) | (raw_limit == -OPEN_LIMITS[side])).any():
        hint = f"Pass a finite limit, or {OPEN_HINTS[side]}"
        raise UserError(f"`{side}` cannot be {raw_limit[is_invalid][0]}.", hint)
    return raw_limit


def _transform_limit(regression: ModelFrame, side: str, raw_limit: np.ndarray) -> np.ndarray:
    transformed = transform_values(regression.formula.response[0], raw_limit)
    open_limit = -OPEN_LIMITS[side] if regression.metadata.is_decreasing else OPEN_LIMITS[side]
    return np.where(np.isinf(raw_limit) | np.isnan(transformed), open_limit, transformed)


def _check_order(limits: dict[str, np.ndarray], arguments: dict[str, Any]) -> Limits:
    lower_limit, upper_limit = limits.values()
    if not (crossed_count := (lower_limit >= upper_limit).sum()):
        return lower_limit, upper_limit
    rows_text = f"in {crossed_count:,} of {len(lower_limit):,} rows"
    omitted = [side for side, limit in arguments.items() if limit is None]
    if len(omitted) != 1:
        raise UserError(f"`lower` must be below `upper`, and is not {rows_text}.")
    [side] = omitted
    relation = "`lower` is at or above" if side == "upper" else "`upper` is at or below"
    hint = f"Pass `{side}` too: a number, or {OPEN_HINTS[side]}"
    raise UserError(f"{relation} the fit's {side} limit {rows_text}.", hint)
