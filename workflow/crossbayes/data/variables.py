"""Conversion of a table's column to a model variable: floats or a factor."""

from enum import StrEnum, auto
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.cells import MERGED_VALUES, make_cell_error, make_column_error, to_numbers
from crossbayes.data.column_names import quote_name
from crossbayes.data.number_formats import LOCALE_NUMBER_PATTERN
from crossbayes.utils.errors import suggest_choice

# "$12", "12 kg", "5%", dates and times, which are quantities more often than level names.
QUANTITY = (
    r"[^\w\s]?\s*[-+]?\d[\d., ]*\s*[^\d_+-]{0,8}|(?:\d+[-/.]\d+[-/.]|(?:\d+ days?,? )?\d+:\d)\d.*"
)
MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES.split()) + "|sept)"
# 03-Jan-20, 3jan2020, January 3, 2020 and Jan-20, whose sort order is not chronological.
NAMED_MONTH_DATE = rf"(?i:(?:\d+\W*)?{MONTH}\W*\d[\d\W]*|\d+\W*{MONTH})"


class VariableUse(StrEnum):
    """How a model uses a column. Of two uses of one column, the later member takes precedence."""

    EITHER = auto()  # numeric or a factor, according to its cells
    LABEL = auto()  # a group label, or compared with a string
    FACTOR = auto()
    NUMBER = auto()


def format_level(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return str(float(value) + 0.0).removesuffix(".0")
    return str(value)


def read_variable(column: pd.Series, use: VariableUse, *, in_formula: bool = True) -> Any:
    """Return floats or a `Categorical`. Errors suggest `C(name)` only if `in_formula` is set."""
    factor_call = f"C({quote_name(str(column.name))})"
    factor_hint = f" If it is a factor, write {factor_call}." * in_formula
    if use in (VariableUse.NUMBER, VariableUse.EITHER):
        if column.dtype.kind in "mM":
            hint = f"Convert them to numbers.{factor_hint}"
            raise make_column_error(column, f"Column '{column.name}' holds dates.", hint)
    elif pair := column.attrs.get(MERGED_VALUES, {}).get(column.name):
        cause = f"Column '{column.name}': levels '{pair[0]}' and '{pair[1]}' parse to one number."
        hint = "Use one spelling or, if they differ, prefix each level with a letter."
        raise make_column_error(column, cause, hint)
    if use == VariableUse.NUMBER or _is_numeric_variable(column, use):
        return to_numbers(column)
    factor = pd.Categorical(column)
    # A Stata variable with labels for only some of its values has mixed levels.
    is_declared = column.dtype == "category" and "mixed" not in factor.categories.inferred_type
    levels = pd.Series(factor.categories.map(str), dtype="str")
    if use == VariableUse.EITHER and not is_declared:
        is_quantity = levels.str.fullmatch(QUANTITY) | levels.str.fullmatch(NAMED_MONTH_DATE)
        if levels.str.fullmatch(LOCALE_NUMBER_PATTERN).any() or is_quantity.mean() > 0.5:
            to_numbers(column.astype("str"), extra_hint=factor_hint)  # raises on a non-numeric cell
        _reject_similar_levels(column, levels, f"write {factor_call}" * in_formula or "rename one")
    elif use == VariableUse.LABEL and not is_declared:
        _reject_similar_levels(column, levels, "rename one")
    return _format_categories(column, factor)


def read_new_column(column: pd.Series, fitted: Any) -> Any:
    """Convert a column of new data to the type and levels of the variable `fitted`."""
    if not isinstance(fitted, pd.Categorical):
        return to_numbers(column, missing=False)
    if list(fitted.categories) == ["False", "True"] and column.isin([0, 1]).all():
        column = column.astype(bool)
    factor = _format_categories(column, pd.Categorical(column)).set_categories(fitted.categories)
    if (is_unknown := factor.isna()).any():
        hint = suggest_choice(str(column[is_unknown].iloc[0]), fitted.categories)
        raise make_cell_error(column, is_unknown, "is not a level of the fitted data.", hint)
    return factor


def _is_numeric_variable(column: pd.Series, use: VariableUse) -> bool:
    """TRUE and FALSE are levels, as in R. So are integer identifiers beyond float precision."""
    if column.dtype.kind in "iu" and use != VariableUse.EITHER:
        return not (column.abs() > 2**53).any()
    return column.dtype.kind in "iuf"


def _format_categories(column: pd.Series, factor: pd.Categorical) -> pd.Categorical:
    names = pd.Index([format_level(level) for level in factor.categories], dtype="str")
    if names.has_duplicates:
        cause = f"Column '{column.name}' has two levels named '{names[names.duplicated()][0]}'."
        raise make_column_error(column, cause, "Rename one.")
    return pd.Categorical.from_codes(factor.codes, names)


def _reject_similar_levels(column: pd.Series, levels: pd.Series, alternative: str) -> None:
    keys = levels.str.normalize("NFKC").str.casefold().str.rstrip(".")
    keys = keys.str.replace(r"[\x00-\x20]", "", regex=True)  # spaces and control characters
    if keys.duplicated().any():
        similar = levels[keys == keys[keys.duplicated()].iloc[0]]
        text = column.astype("str")
        common, *_, rare = text[text.isin(similar)].value_counts().index
        hint = f"Use one spelling or, if they differ, {alternative}."
        raise make_cell_error(column, text.eq(rare).to_numpy(), f"is nearly '{common}'.", hint)
