"""The design of a formula with group terms or smooths: the fixed columns, then the varying ones.

The varying coefficients `u` come in batches, each with its own sd. They are ordered by term, then
by batch, then by member.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from crossbayes.regression.formula.design_matrix import AS_OBSERVED, MAX_CELLS, Design, Intervention
from crossbayes.regression.formula.expression import Values
from crossbayes.regression.formula.groups import GroupTerm
from crossbayes.regression.formula.smooths import Smooth
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.utils.errors import UserError

MAX_VARYING_COEFFICIENTS = 5_000


class VaryingDesign:
    """The design of `regression`. `starts` has each term's first index in `u`."""

    def __init__(self, regression: ModelFrame) -> None:
        self.fixed = regression.design
        self.terms = [
            (GroupTerm if term.groups else Smooth)(term, regression.values, regression.index)
            for term in regression.formula.varying_terms
        ]
        self.labels = [label for term in self.terms for label in term.labels]
        self.sizes = [size for term in self.terms for size in term.sizes]
        self.starts = np.cumsum([0, *(sum(term.sizes) for term in self.terms)])[:-1]
        self.width = len(self.fixed.labels) + sum(self.sizes)
        is_group = [np.full(sum(term.sizes), isinstance(term, GroupTerm)) for term in self.terms]
        self.is_group_column = np.concatenate([self.fixed.is_group_column, *is_group])
        self.factors = list(self.fixed.factors)
        for factor in (f for term in self.terms for f in term.factors):
            if factor.expression.text not in [f.expression.text for f in self.factors]:
                self.factors.append(factor)
        self._validate_terms(regression.row_count)

    def build_entries(
        self, values: Values, row_count: int, intervention: Intervention = AS_OBSERVED
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's indices in `u` and their multipliers, both (row_count, width)."""
        entries = [
            term.build_entries(values, row_count, self._translate_intervention(term, intervention))
            for term in self.terms
        ]
        indices = [start + entry[0] for start, entry in zip(self.starts, entries, strict=True)]
        return np.hstack(indices), np.hstack([multipliers for _, multipliers in entries])

    def build_matrix(
        self, values: Values, row_count: int, intervention: Intervention = AS_OBSERVED
    ) -> np.ndarray:
        fixed_intervention = self._translate_intervention(self.fixed, intervention)
        fixed = self.fixed.build_matrix(values, row_count, fixed_intervention)
        indices, multipliers = self.build_entries(values, row_count, intervention)
        matrix = np.zeros((row_count, self.width), np.result_type(fixed, multipliers))
        matrix[:, : fixed.shape[1]] = fixed
        np.put_along_axis(matrix, fixed.shape[1] + indices, multipliers, axis=1)
        return matrix

    def _translate_intervention(
        self, term: Design | GroupTerm | Smooth, intervention: Intervention
    ) -> Intervention:
        """Return `intervention` with the factor indices and level codes of `term`."""
        codes = {}
        for index, code in intervention.held.items():
            factor = self.factors[index]
            for i, term_factor in enumerate(term.factors):
                if term_factor.expression.text == factor.expression.text:
                    codes[i] = code
                    if term_factor.levels and factor.levels:
                        codes[i] = term_factor.levels.index(factor.levels[int(code)])
        return replace(intervention, held=codes)

    def _validate_terms(self, row_count: int) -> None:
        for term in self.terms:
            if isinstance(term, Smooth):
                term.find_linear_column(self.fixed)
        [(label, count)] = Counter(self.labels).most_common(1)
        if count > 1:
            hint = "Remove one, or write (0 + x | group) for a slope without an intercept."
            raise UserError(f"Two terms give {label}.", hint)
        if sum(self.sizes) > MAX_VARYING_COEFFICIENTS or self.width * row_count > MAX_CELLS:
            raise UserError(
                f"The formula gives {sum(self.sizes):,} varying coefficients for {row_count:,} "
                f"rows. The limits are {MAX_VARYING_COEFFICIENTS:,}, and {MAX_CELLS:,} for rows × "
                "coefficients."
            )
