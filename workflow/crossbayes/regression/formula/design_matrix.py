"""The design matrix of a formula's terms, for the fitted rows or for any others."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from crossbayes.data.cells import FILE_NAME, check_cells
from crossbayes.data.variables import format_level
from crossbayes.regression.formula.expression import Expression, Values
from crossbayes.regression.formula.parser import Terms
from crossbayes.results.draws import ELEMENT_PATTERN, STORED_SLASH
from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.formatting import format_list

INTERCEPT = "Intercept"
MAX_COLUMNS = 500
MAX_CELLS = 100_000_000  # rows × coefficients
MODEL_NAMES = (INTERCEPT, "beta", "sigma", "sigma2", "tau", "z")
# Used by a model, an engine or ArviZ. A term with such a name keeps its backticks.
RESERVED_NAMES = (*MODEL_NAMES, "chain", "draw", "sample", "lp__")
COLLINEARITY_TOLERANCE = 1e-7  # relative to a column's norm, as in R's lm
COMPLEX_STEP = 1e-100


@dataclass(frozen=True)
class Intervention:
    """A counterfactual change to every row, which keeps its group memberships.

    It sets `name` (a column or an `Expression.comparison`) to `level`, or adds `step` to it.
    `held` fixes encoded factors, by index, at one level code or value.
    """

    name: str | None = None
    level: Any = None
    step: float = 0
    held: Mapping[int, float] = field(default_factory=dict)

    def apply_to_values(self, values: Values) -> Values:
        if self.name is None:
            return values
        row_count = len(next(iter(values.values())))
        column = values[self.name].copy() if self.name in values else np.empty(row_count)
        column[:] = column + self.step if self.level is None else self.level
        return {**values, self.name: column}


AS_OBSERVED = Intervention()


@dataclass(frozen=True)
class EncodedFactor:
    """An expression with its levels in the fitted rows, the reference level first."""

    expression: Expression
    levels: tuple[Any, ...] | None
    width: int

    @classmethod
    def from_values(cls, expression: Expression, values: Values) -> EncodedFactor:
        result = expression(values)
        if isinstance(result, pd.Categorical):
            levels = list(result.categories)
        elif expression.is_factor:
            levels = np.unique(result[np.isfinite(result)]).tolist()
        else:
            return cls(expression, None, result.shape[1] if result.ndim > 1 else 1)
        names = [format_level(level) for level in levels]
        if len(levels) < 2:
            raise UserError(f"'{expression.text}' has one level in the rows used.", "Remove it.")
        if expression.reference is not None:
            if (reference := format_level(expression.reference)) not in names:
                hint = suggest_choice(reference, names)
                raise UserError(f"'{expression.text}' has no level '{reference}'.", hint)
            levels.insert(0, levels.pop(names.index(reference)))
        return cls(expression, tuple(levels), len(levels))

    def evaluate_rows(self, values: Values) -> np.ndarray:
        """Return numbers of shape (rows, width), or level codes with -1 for an unknown level."""
        result = self.expression(values)
        if self.levels is None:
            return result.reshape(len(result), -1)
        if isinstance(result, pd.Categorical):
            return pd.Index(self.levels).get_indexer(result.categories)[result.codes]
        return pd.Index(self.levels).get_indexer(result.real)

    def format_label(self, part: int) -> str:
        text = self.expression.text
        if self.levels is not None:
            return f"{text}={format_level(self.levels[part])}"
        return f"{text}.{part + 1}" if self.expression.function == "poly" else text


class Design:
    """Each column is a product of parts: (index in `factors`, index of its level or column)."""

    def __init__(self, terms: Terms, values: Values, row_count: int) -> None:
        self.factors = [EncodedFactor.from_values(e, values) for e in terms.factors]
        blocks = self._build_full_rank_blocks(terms)
        width = sum(math.prod(map(len, block)) for block in blocks)
        if width > MAX_COLUMNS or width * row_count > MAX_CELLS:
            widest = max(self.factors, key=lambda factor: factor.width)
            raise UserError(
                f"The formula gives {width:,} coefficients for {row_count:,} rows. The limits are "
                f"{MAX_COLUMNS} coefficients, and {MAX_CELLS:,} for rows × coefficients.",
                f"The widest term is '{widest.expression.text}', with {widest.width:,}.",
            )
        self.columns = [parts[::-1] for block in blocks for parts in product(*block[::-1])]
        self.is_group_column = np.zeros(len(self.columns), dtype=bool)
        self.has_intercept = () in self.columns
        self.labels: list[str] = []
        for parts in self.columns:
            label = ":".join(self.factors[i].format_label(part) for i, part in parts)
            if label in RESERVED_NAMES or ELEMENT_PATTERN.fullmatch(label):
                label = f"`{label}`"
            label = label.replace(STORED_SLASH, "/") or INTERCEPT
            while label in self.labels:
                label += "'"
            self.labels.append(label)

    def build_matrix(
        self, values: Values, row_count: int, intervention: Intervention = AS_OBSERVED
    ) -> np.ndarray:
        values = intervention.apply_to_values(values)
        evaluated = [factor.evaluate_rows(values) for factor in self.factors]
        for index, code in intervention.held.items():
            evaluated[index] = np.full_like(evaluated[index], code)
        shape = row_count, len(self.columns)
        matrix = np.ones(shape, np.result_type(float, *evaluated), order="F")
        for j, parts in enumerate(self.columns):
            if parts:
                selected = (_select_part(evaluated[i], part) for i, part in parts)
                matrix[:, j] = reduce(np.multiply, selected)
        return matrix

    def check_rows(self, values: Values, index: pd.Index, file_name: str = "") -> None:
        """Raise `UserError` for a row outside the domain of a transform."""
        for factor in self.factors:
            result, name = factor.evaluate_rows(values), next(iter(factor.expression.uses))
            is_invalid = result < 0 if factor.levels else ~np.isfinite(result).all(axis=1)
            expected = "fitted level of" if factor.levels else "finite value for"
            problem = f"gives no {expected} {factor.expression.text}."
            column = pd.Series(values[name], index, name=name, copy=False)
            column.attrs[FILE_NAME] = file_name
            check_cells(column, is_invalid, problem, "Change the cell or the formula.")

    def _build_full_rank_blocks(self, terms: Terms) -> list[list[list[tuple[int, int]]]]:
        """Formulaic decides which factor of which term loses its reference level."""
        placeholders = {
            f"i{i}": pd.Categorical([0, 1]) if factor.levels else [0.0, 1.0]
            for i, factor in enumerate(self.factors)
        }
        names = [":".join(f"i{i}" for i in term) or "1" for term in terms.products]
        matrix = formulaic.Formula(names).get_model_matrix(pd.DataFrame(placeholders, index=[0, 1]))
        return [
            [
                [(i, part) for part in range(scoped_factor.reduced, self.factors[i].width)]
                for scoped_factor in scoped.factors
                for i in [int(scoped_factor.factor.expr[1:])]
            ]
            for term in matrix.model_spec.structure
            for scoped in term.scoped_terms
        ]


def _select_part(evaluated: np.ndarray, part: int) -> np.ndarray:
    return evaluated[:, part] if evaluated.ndim > 1 else evaluated == part


def check_full_rank(matrix: np.ndarray, labels: list[str]) -> None:
    """Raise `UserError` for too few rows, or for a constant or collinear column."""
    row_count, width = matrix.shape
    if row_count <= width:
        hint = "Add rows or remove terms."
        raise UserError(f"There are {row_count} rows for {width} coefficients and sigma.", hint)
    has_intercept = labels[0] == INTERCEPT
    centered = matrix - np.append(0, matrix[:, 1:].mean(axis=0)) if has_intercept else matrix
    is_constant = np.ptp(matrix, axis=0) == 0 if has_intercept else ~matrix.any(axis=0)
    is_constant[0] &= not has_intercept
    if is_constant.any():
        label = labels[int(np.argmax(is_constant))]
        raise UserError(f"'{label}' is the same in every row used.", "Remove it from the formula.")
    r = np.linalg.qr(centered, mode="r")
    r /= np.linalg.norm(r, axis=0)
    if (is_dependent := np.abs(np.diag(r)) < COLLINEARITY_TOLERANCE).any():
        index = int(np.argmax(is_dependent))
        weights = np.abs(np.linalg.solve(r[:index, :index], r[:index, index]))
        others = [f"'{labels[j]}'" for j in np.flatnonzero(weights > 1e-5 * weights.max())]
        hint = "Remove one, or use poly() or center() for powers of a large number."
        if {"<", ">"} & set(labels[index]):
            hint = "Remove one, or write a change of slope as one term: I((x > 5) * (x - 5))."
        raise UserError(f"'{labels[index]}' is collinear with {format_list(others)}.", hint)
