"""A group term, such as `(1 + age | patient)`: coefficients that vary from group to group."""

from itertools import combinations

import numpy as np
import pandas as pd

from crossbayes.data.column_names import quote_name
from crossbayes.data.variables import format_level
from crossbayes.regression.formula.design_matrix import Design, Intervention
from crossbayes.regression.formula.expression import Values
from crossbayes.regression.formula.outliers import compute_column_scales
from crossbayes.regression.formula.parser import VaryingTermSpec
from crossbayes.utils.errors import UserError

MAX_COEFFICIENTS = 12  # per term: the number of correlations grows quadratically


class GroupTerm:
    """Each column of `design` has one sd, and one varying coefficient per group."""

    def __init__(self, spec: VaryingTermSpec, values: Values, index: pd.Index) -> None:
        row_count, self.text, self.columns = len(index), spec.text, spec.groups
        self.design = Design(spec.terms, values, row_count)
        self.design.check_rows(values, index)
        self.factors = self.design.factors
        self.groups = self._build_group_keys(values).unique().sort_values()
        self.name = ":".join(map(quote_name, spec.groups))
        labels = self.design.labels
        if not 1 <= len(labels) <= MAX_COEFFICIENTS:
            hint = f"Give it 1 to {MAX_COEFFICIENTS}."
            raise UserError(f"{self.text} has {len(labels)} coefficients per group.", hint)
        if len(self.groups) == 1:
            raise UserError(f"{self.text} has one group in the rows used.", "Remove the term.")
        if len(self.groups) == row_count:
            cause = f"{self.text} has a group for every row, so it is confounded with the residual."
            raise UserError(cause, "Remove the term.")
        self.sizes = [len(self.groups)] * len(labels)
        self.labels = [f"sd({label} | {self.name})" for label in labels]
        pairs = combinations(range(len(labels)), 2) if spec.correlated else ()
        self.pairs = {f"cor({labels[a]}, {labels[b]} | {self.name})": (a, b) for a, b in pairs}

    @property
    def group_names(self) -> list[str]:
        return [":".join(map(format_level, key)) for key in self.groups]

    def compute_scales(self, values: Values, row_count: int) -> np.ndarray:
        """Return the RMS residual of each of the term's columns on its other columns."""
        matrix = self.design.build_matrix(values, row_count)
        return compute_column_scales(self.design, values, matrix).partial_sds

    def build_entries(
        self, values: Values, row_count: int, intervention: Intervention
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's coefficient indices and multipliers, both of shape (row, column)."""
        keys = self._build_group_keys(values)
        group = self.groups.get_indexer(keys)
        if (group < 0).any():
            label = ":".join(map(format_level, keys[group < 0][0]))
            hint = "Predictions are for fitted groups only."
            raise UserError(f"{self.name} '{label}' is not a group of the fitted data.", hint)
        indices = group[:, None] + len(self.groups) * np.arange(len(self.sizes))
        return indices, self.design.build_matrix(values, row_count, intervention)

    def _build_group_keys(self, values: Values) -> pd.MultiIndex:
        columns = [values[name] for name in self.columns]
        return pd.MultiIndex.from_arrays([getattr(column, "real", column) for column in columns])
