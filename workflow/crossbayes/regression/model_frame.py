"""The design and the response's bounds that a table, a formula and censoring options give."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.cells import FILE_NAME, check_cells
from crossbayes.data.tabular import find_column
from crossbayes.data.variables import read_variable
from crossbayes.regression.censoring import response_bounds
from crossbayes.regression.censoring.response_bounds import Bounds
from crossbayes.regression.censoring.response_data import EXACT, LEFT, RIGHT, classify_censoring
from crossbayes.regression.formula.design_matrix import Design
from crossbayes.regression.formula.marginality import check_marginality
from crossbayes.regression.formula.parser import Formula, expand_legacy_terms, parse_formula
from crossbayes.regression.formula.term_algebra import expand_terms
from crossbayes.regression.metadata import ColumnMetadata, DroppedRows, FrameMetadata
from crossbayes.regression.options import Censoring
from crossbayes.utils.errors import UserError

MAX_ROWS = 5_000_000
# The field of `Bounds` that each stored array holds.
STORED_BOUNDS = {
    "lower": "lower",
    "upper": "upper",
    "floor": "lower_limit",
    "ceiling": "upper_limit",
}
RAW_BOUND_KEYS = [f"raw_{key}" for key in STORED_BOUNDS]


@dataclass(frozen=True)
class ModelFrame:
    """The rows that a formula is fitted to, as `build_model_frame` returns them.

    `values` has every column of the right-hand side, including those of group terms. `bounds` are
    on the response's scale, and `index` has each row's label in the table.
    """

    formula: Formula
    values: dict[str, Any]
    bounds: Bounds
    index: pd.Index
    metadata: FrameMetadata = field(default_factory=FrameMetadata)
    # `STORED_BOUNDS` in the file's units, of shape (4, rows). None if the response is a column.
    raw_bounds: np.ndarray | None = None

    @property
    def row_count(self) -> int:
        return len(self.index)

    @cached_property
    def design(self) -> Design:
        """The design of the fixed terms."""
        return Design(self.formula.fixed, self.values, self.row_count)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.design.build_matrix(self.values, self.row_count)

    @cached_property
    def side(self) -> np.ndarray:
        return classify_censoring(self.bounds.lower, self.bounds.upper)

    @property
    def response_name(self) -> str:
        text = ", ".join(end.text for end in self.formula.response)
        return text if len(self.formula.response) == 1 else f"interval({text})"

    def to_stored(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the arrays and the JSON that `from_stored` takes."""
        arrays = {key: getattr(self.bounds, name) for key, name in STORED_BOUNDS.items()}
        if self.raw_bounds is not None:
            arrays |= dict(zip(RAW_BOUND_KEYS, self.raw_bounds, strict=True))
        labels = self.index if self.index.dtype.kind in "iu" else list(map(str, self.index))
        arrays["row"], levels = np.asarray(labels), {}
        for position, (name, column) in enumerate(self.values.items()):
            if isinstance(column, pd.Categorical):
                levels[name], column = column.categories.tolist(), column.codes
            arrays[f"variable_{position}"] = column
        columns = ColumnMetadata(self.formula.text, list(self.values), levels)
        return arrays, self.metadata.to_json() | columns.to_json()

    @classmethod
    def from_stored(cls, arrays: dict[str, Any], stored: dict[str, Any]) -> ModelFrame:
        metadata, columns = FrameMetadata.from_json(stored), ColumnMetadata.from_json(stored)
        values = {name: arrays[f"variable_{i}"] for i, name in enumerate(columns.variables)}
        for name, levels in columns.levels.items():
            values[name] = pd.Categorical.from_codes(values[name], pd.Index(levels))
        bounds = Bounds(**{name: arrays[key] for key, name in STORED_BOUNDS.items()})
        # The stored coefficients belong to the columns that the formula gave when it was fitted.
        expand = expand_terms if metadata.term_rules == "R" else expand_legacy_terms
        formula, raw_bounds = parse_formula(columns.formula, expand=expand), None
        if "raw_lower" in arrays:
            raw_bounds = np.array([arrays[key] for key in RAW_BOUND_KEYS])
        return cls(formula, values, bounds, pd.Index(arrays["row"]), metadata, raw_bounds)

    def to_table(self) -> pd.DataFrame:
        """Return the data as fitted. An added column gets a suffix if a predictor has its name."""
        kinds = pd.Categorical.from_codes(self.side + 1, ["left", "none", "right", "interval"])
        added: dict[str, Any] = {"row": np.asarray(self.index), "censored": kinds}
        for name, bound in (("lower", self.bounds.lower), ("upper", self.bounds.upper)):
            added[name] = np.where(np.isinf(bound), np.nan, bound)
        columns = {}
        for name, column in added.items():
            while name in self.values:
                name += "_"
            columns[name] = column
        return pd.DataFrame(columns | self.values, copy=False)


def build_model_frame(frame: pd.DataFrame, formula_text: str, options: Censoring) -> ModelFrame:
    """Evaluate a formula on a table, and drop the rows that lack a value.

    Args:
        frame: The table, from `read_tabular` or `clean_frame`.
        formula_text: The formula, such as `log(y) ~ x + (1 | group)`.
        options: The limits or the indicator column that censor the response.
    """
    if not 0 < len(frame) <= MAX_ROWS:
        raise UserError(f"The data have {len(frame):,} rows, and need 1 to {MAX_ROWS:,}.")
    reserved = {name.casefold() for name in options.columns}
    formula = parse_formula(formula_text, [c for c in frame if c.casefold() not in reserved])
    columns = _find_columns(frame, formula.referenced_columns)
    bounds = response_bounds.read_bounds(frame, formula.response, options)
    values = {name: read_variable(columns[name], use) for name, use in formula.predictors.items()}
    for terms in (formula.fixed, *(term.terms for term in formula.varying_terms if term.groups)):
        check_marginality(terms, values)
    missing = {f"'{name}' is missing": pd.isna(column) for name, column in values.items()}
    is_kept, dropped = _find_usable_rows(frame.index, bounds.unusable_rows | missing)

    raw, raw_bounds = bounds.select_rows(is_kept), None
    cells = [find_column(frame, next(iter(end.uses)))[is_kept] for end in formula.response]
    notes = raw.notes + _check_censoring(raw, cells, options)
    bounds, is_decreasing = response_bounds.transform_bounds(raw, formula.response, cells)
    problem = f"leaves {formula.response[0].text} open at both ends."
    is_unbounded = np.isinf(bounds.lower) & np.isinf(bounds.upper)
    check_cells(cells[0], is_unbounded, problem, "Delete the row.")
    if not formula.response[0].column:
        raw_bounds = np.array([getattr(raw, name) for name in STORED_BOUNDS.values()])
    decimal = frame.attrs.get("decimal")
    metadata = FrameMetadata(options, dropped, notes, decimal, is_decreasing, term_rules="R")
    values = {name: _select_rows(column, is_kept) for name, column in values.items()}
    regression = ModelFrame(formula, values, bounds, frame.index[is_kept], metadata, raw_bounds)
    regression.design.check_rows(values, regression.index, frame.attrs.get(FILE_NAME, ""))
    return regression


def _find_usable_rows(
    index: pd.Index, masks: dict[str, np.ndarray]
) -> tuple[np.ndarray, list[DroppedRows]]:
    """`masks` marks the unusable rows by cause. A dropped row counts under its first cause."""
    is_kept, dropped = np.ones(len(index), dtype=bool), []
    for cause, mask in masks.items():
        if len(labels := index[mask & is_kept]):
            dropped.append(DroppedRows(cause, len(labels), list(map(str, labels[:5]))))
            is_kept &= ~mask
    if not is_kept.any():
        cause = max(masks, key=lambda cause: masks[cause].sum())
        raise UserError(f"No row can be used: in {masks[cause].sum():,} of them, {cause}.")
    return is_kept, dropped


def _find_columns(frame: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
    """Reject two spellings of one column, which the formula would treat as two variables."""
    columns = {name: find_column(frame, name) for name in names}
    for name, column in columns.items():
        if name != column.name and sum(c.name == column.name for c in columns.values()) > 1:
            raise UserError(
                f"The formula spells one column two ways. For '{name}' write '{column.name}'."
            )
    return columns


def _select_rows(column: Any, is_kept: np.ndarray) -> Any:
    if isinstance(column, pd.Categorical):
        return column[is_kept].remove_unused_categories()
    return column if is_kept.all() else column[is_kept]


def _check_censoring(raw: Bounds, cells: list[pd.Series], options: Censoring) -> list[str]:
    """Raise UserError if the mean or the sd is unidentified. Return notes on doubtful censoring."""
    side, name = classify_censoring(raw.lower, raw.upper), cells[0].name
    for kind, direction in ((LEFT, "left"), (RIGHT, "right")):
        if (side == kind).all():
            raise UserError(
                f"Every row is {direction}-censored, so nothing bounds the mean from the "
                f"{direction}. Check the limits and their side."
            )
    ends = np.concatenate([raw.lower, raw.upper])
    if np.ptp(ends[np.isfinite(ends)]) == 0:
        raise UserError(
            f"Every value and limit of '{name}' is the same, so its sd cannot be estimated."
        )
    if len(cells) == 2 or not (side == EXACT).any():
        return []
    notes, ties = [], response_bounds.find_boundary_ties(raw.lower[side == EXACT])
    for option, (value, count) in ties.items():
        extreme, kind = ("minimum", LEFT) if option == "lower" else ("maximum", RIGHT)
        text = f"{count:,} values of '{name}' equal its {extreme}, {value:.15g}."
        if options == Censoring() and (side == EXACT).all():
            raise UserError(
                f"{text} Are they censored? If so, set `{option}` to {value:.15g} "
                f"(--{option} {value:.15g}). If they are exact, set `censored` to none "
                "(--censored none)."
            )
        if options.censored != "none" and not (side == kind).any():
            notes.append(f"{text} They are taken as exact. If they are censored, set `{option}`.")
    for option, kind in (("lower", LEFT), ("upper", RIGHT)):
        if getattr(options, option) is not None and not (side == kind).any():
            notes.append(f"No value reaches the {option} limit, so it censors no row.")
    return notes
