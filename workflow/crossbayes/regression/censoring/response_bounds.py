"""Bounds on each row's latent value, from the response's cells and the censoring options."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crossbayes.data.cells import check_cells, has_value_labels, to_numbers
from crossbayes.data.tabular import find_column
from crossbayes.data.variables import format_level
from crossbayes.regression.censoring.response_data import EXACT, LEFT, RIGHT
from crossbayes.regression.formula.expression import Expression
from crossbayes.regression.options import Censoring
from crossbayes.utils.errors import UserError

SIGNS = {LEFT: r"(?:<=?|≤)\s*", RIGHT: r"(?:>=?|≥)\s*"}
NON_DETECT = r"(?i:<?\s*(?:n\.?d\.?|b[dl]l|blq|[mr]?dl|l?lo[dq]|non-?\s?detect|not detected))"
UNQUANTIFIED = r"(?i:.*q)"  # of the non-detects, those below a limit of quantification
SIDE_WORDS = {"left": LEFT, "<": LEFT, "right": RIGHT, ">": RIGHT, "none": EXACT, "=": EXACT}
BOOLEAN_WORDS = {"1": 1, "true": 1, "t": 1, "yes": 1, "y": 1} | dict.fromkeys(
    ("0", "false", "f", "no", "n"), 0
)


@dataclass(frozen=True)
class Bounds:
    """The latent value lies between `lower` and `upper`, which are NaN if the row is unusable.

    `lower_limit` and `upper_limit` are the row's censoring limits, or NaN where they are unknown.
    `unusable_rows` holds a row mask for each cause, and `notes` sentences for the report.
    """

    lower: np.ndarray
    upper: np.ndarray
    lower_limit: np.ndarray
    upper_limit: np.ndarray
    unusable_rows: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def select_rows(self, rows: np.ndarray) -> Bounds:
        limits = self.lower_limit[rows], self.upper_limit[rows]
        return Bounds(self.lower[rows], self.upper[rows], *limits, notes=self.notes)


def read_bounds(
    frame: pd.DataFrame, response: tuple[Expression, ...], options: Censoring
) -> Bounds:
    """Return the bounds in the file's units. `transform_bounds` applies the response transform."""
    columns = [find_column(frame, next(iter(end.uses))) for end in response]
    if len(columns) == 1:
        return _read_values(frame, columns[0], options)
    if keys := [key for key in Censoring.model_fields if getattr(options, key) is not None]:
        raise UserError("interval() specifies all the censoring.", f"Omit `{keys[0]}`.")
    lower, upper = (to_numbers(column, infinite=True) for column in columns)
    lower = np.where(np.isnan(lower), -np.inf, lower)
    upper = np.where(np.isnan(upper), np.inf, upper)
    is_reversed = (lower > upper) | np.isposinf(lower) | np.isneginf(upper)
    problem = f"is above its upper bound in '{columns[1].name}'."
    check_cells(columns[0], is_reversed, problem, "Swap or correct them.")
    unknown = np.full(len(frame), np.nan)
    open_rows = np.isinf(lower) & np.isinf(upper)
    return Bounds(lower, upper, unknown, unknown, {"both ends are open": open_rows})


def transform_values(expression: Expression, values: np.ndarray) -> np.ndarray:
    return expression({next(iter(expression.uses)): values})


def transform_bounds(
    bounds: Bounds, response: tuple[Expression, ...], cells: list[pd.Series]
) -> tuple[Bounds, bool]:
    """Return `bounds` on the response's scale, and whether the transform is decreasing."""
    expression = response[0]
    if expression.column:
        return bounds, False
    ends = np.array([bounds.lower, bounds.upper, bounds.lower_limit, bounds.upper_limit])
    transformed = transform_values(expression, ends)
    is_finite = np.isfinite(ends[:2]) & np.isfinite(transformed[:2])
    steps = np.diff(transformed[:2][is_finite][np.argsort(ends[:2][is_finite])])
    is_decreasing = bool((steps < 0).any())
    if is_decreasing and (steps > 0).any():
        hint = "Use a transform that preserves or reverses the order of values and limits."
        raise UserError(f"{expression.text} is not monotonic over the data.", hint)
    ends = np.where(np.isinf(ends), ends, -transformed if is_decreasing else transformed)
    # An interval may reach the edge of the transform's domain: (0, 2) under log is below log 2.
    invalid = np.isnan(ends[:2]) | np.array([np.isposinf(ends[0]), np.isneginf(ends[1])])
    if len(cells) == 1:
        invalid = [invalid.any(axis=0) | np.isinf(ends[:2]).all(axis=0)]
    hint = "Correct it, or set a limit within the transform's domain."
    for column, is_invalid in zip(cells, invalid, strict=True):
        check_cells(column, is_invalid, f"gives no finite value for {expression.text}.", hint)
    lower, upper, lower_limit, upper_limit = -ends[[1, 0, 3, 2]] if is_decreasing else ends
    return Bounds(lower, upper, lower_limit, upper_limit, notes=bounds.notes), is_decreasing


def _read_limits(frame: pd.DataFrame, options: Censoring) -> tuple[np.ndarray, np.ndarray]:
    limits = options.lower, options.upper
    columns = {name: find_column(frame, name) for name in limits if isinstance(name, str)}
    lower, upper = (
        to_numbers(columns[limit], infinite=True)
        if isinstance(limit, str)
        else np.full(len(frame), np.nan if limit is None else limit)
        for limit in limits
    )
    problem = "puts the lower limit at or above the upper limit."
    for column in columns.values():
        check_cells(column, lower >= upper, problem, "Correct one of them.")
    if (lower >= upper).any():
        raise UserError(f"lower ({lower[0]:g}) must be below upper ({upper[0]:g}).")
    return lower, upper


def find_boundary_ties(values: np.ndarray) -> dict[str, tuple[float, int]]:
    """Return the minimum ("lower") and maximum ("upper"), with counts, if they have excess ties."""
    distinct, counts = np.unique(values, return_counts=True)
    ties = {}
    for option, order in (("lower", 1), ("upper", -1)):
        count, *neighbor_counts = counts[::order][:6]
        expected = np.mean(neighbor_counts or [np.inf])
        if count >= max(3, 1.5 * expected + 2 * np.sqrt(expected) - 1):
            ties[option] = (float(distinct[::order][0]), int(count))
    return ties


def _read_values(frame: pd.DataFrame, column: pd.Series, options: Censoring) -> Bounds:
    value, side = _read_cells(column)
    lower_limit, upper_limit = _read_limits(frame, options)
    _reject_shared_detection_limit(column, np.isnan(value) & (side == LEFT), lower_limit)
    unusable_rows, notes = {}, []
    if (indicator := _find_indicator_column(frame, options)) is not None:
        flag = _read_flags(indicator, options)
        conflicts = (side != EXACT) & (flag != side) & ~np.isnan(flag)
        check_cells(column, conflicts, f"contradicts '{indicator.name}'.", "Correct one of them.")
        unusable_rows[f"'{indicator.name}' is missing"] = np.isnan(flag) & (side == EXACT)
        side = np.where(np.isnan(flag), side, flag)

    lower, upper = value.copy(), value.copy()
    row_limits = []
    for direction, limit, option in ((LEFT, lower_limit, "lower"), (RIGHT, upper_limit, "upper")):
        marked, beyond = side == direction, direction * value > direction * limit
        lacks_limit = marked & column.notna().to_numpy() & np.isnan(value) & ~np.isfinite(limit)
        check_cells(column, lacks_limit, "has no limit.", f"Write it as <0.5, or set `{option}`.")
        # Where rows are marked as censored, an unmarked value equal to its limit was detected.
        at_limit = (value == limit) & (side == EXACT)
        if marked.any() and at_limit.any():
            notes.append(
                f"Values equal to their {option} limit but not marked as censored are taken as "
                f"exact: {at_limit.sum():,} of them."
            )
        censored = marked | (beyond & (side == EXACT)) | (at_limit & ~marked.any())
        bound = np.where(beyond | np.isnan(value), limit, value)
        lower[censored] = -np.inf if direction == LEFT else bound[censored]
        upper[censored] = bound[censored] if direction == LEFT else np.inf
        row_limits.append(np.where(censored, bound, limit))
    missing_rows = {f"'{column.name}' is missing": ~(np.isfinite(lower) | np.isfinite(upper))}
    return Bounds(lower, upper, row_limits[0], row_limits[1], missing_rows | unusable_rows, notes)


def _reject_shared_detection_limit(
    column: pd.Series, is_non_detect: np.ndarray, limit: np.ndarray
) -> None:
    """A value below the limit of quantification need not be below the limit of detection."""
    if not is_non_detect.any():
        return
    unquantified = is_non_detect & column.astype("str").str.fullmatch(UNQUANTIFIED).to_numpy()
    if (undetected := is_non_detect & ~unquantified).any():
        problem = f"would get the same limit as '{column[undetected].iloc[0]}'."
        hint = "Give each its own, as in <0.5, or use one spelling if they share a limit."
        check_cells(column, unquantified & np.isin(limit, limit[undetected]), problem, hint)


def _read_cells(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's number, and the censoring side that its text marks."""
    side = np.full(len(column), EXACT)
    if pd.api.types.is_numeric_dtype(column):
        return to_numbers(column), side
    text = column.astype("str")
    non_detect = text.str.fullmatch(NON_DETECT).to_numpy()
    side[non_detect] = LEFT
    text = text.mask(non_detect)
    for direction, sign in SIGNS.items():
        marked = text.str.match(sign + r"[-+.\d]").to_numpy() & (side == EXACT)
        side[marked] = direction
        text = text.mask(marked, text.str.replace(f"^{sign}", "", regex=True))
    if has_value_labels(column) and (side == EXACT).all():
        return to_numbers(column), side
    return to_numbers(text), side


def _find_indicator_column(frame: pd.DataFrame, options: Censoring) -> pd.Series | None:
    name = options.censored or options.observed
    if name is None or (options.censored == "none" and "none" not in frame.columns):
        return None
    return find_column(frame, name)


def _read_flags(column: pd.Series, options: Censoring) -> np.ndarray:
    """Return each row's censoring side according to the indicator `column`, or NaN."""
    factor = pd.Categorical(column)
    words = [format_level(level).casefold() for level in factor.categories]
    option = "censored" if options.censored else "observed"
    is_binary = option == "observed" or sum(w in BOOLEAN_WORDS for w in words) > len(words) / 2
    codes = BOOLEAN_WORDS if is_binary else SIDE_WORDS
    flag = np.array([*(codes.get(word, np.nan) for word in words), np.nan])[factor.codes]
    hint = "Use 0 and 1, or TRUE and FALSE" + ", or left, right and none" * (option == "censored")
    is_invalid = np.isnan(flag) & (factor.codes >= 0)
    check_cells(column, is_invalid, f"is invalid for `{option}`.", f"{hint}.")
    if not is_binary:
        if options.side:
            raise UserError(f"Column '{column.name}' gives each row's side.", "Omit `side`.")
        # A column that marks only the censored rows leaves the others empty.
        return flag if (flag == EXACT).any() else np.nan_to_num(flag, nan=EXACT)
    if options.side is None:
        hint = (
            "Set `side` to left (the true value is below the one given) or right (it is above). "
            "`censored` takes 1 or TRUE as censored; if they mean observed, use `observed`."
        )
        raise UserError(f"Column '{column.name}' does not say which side is censored.", hint)
    if option == "censored" and not (flag == 0).any():
        flag = np.nan_to_num(flag)
    return SIDE_WORDS[options.side] * (flag if option == "censored" else 1 - flag)
