"""A fitted regression, from which the report and the Python functions compute their tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crossbayes.regression.censoring.scheme import CensoringScheme, infer_censoring_scheme
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.linear_predictor import Predictor
from crossbayes.utils.seeds import derive_seed


@dataclass
class Analysis:
    """`predictors` has each fit's draws, and `fit` names the one that the report shows."""

    regression: ModelFrame
    predictors: dict[str, Predictor]
    fit: str
    study_seed: int

    @property
    def predictor(self) -> Predictor:
        return self.predictors[self.fit]

    @cached_property
    def matrix(self) -> np.ndarray:
        regression, design = self.regression, self.predictor.design
        if design is regression.design:
            return regression.matrix
        return design.build_matrix(regression.values, regression.row_count)

    @cached_property
    def scheme(self) -> CensoringScheme:
        regression = self.regression
        return infer_censoring_scheme(regression.bounds, regression.side, regression.matrix)

    def derive_seed(self, *names: str) -> int:
        return derive_seed(self.study_seed, *names)

    def sample_rows(self, max_count: int, rng: np.random.Generator) -> Analysis:
        """Return the analysis of at most `max_count` rows, in random order."""
        regression, row_count = self.regression, self.regression.row_count
        rows = rng.choice(row_count, min(row_count, max_count), replace=False)
        values = {name: column[rows] for name, column in regression.values.items()}
        bounds, index = regression.bounds.select_rows(rows), regression.index[rows]
        sample = replace(self, regression=ModelFrame(regression.formula, values, bounds, index))
        # A sample could lack a level or a limit, so these two come from all the rows.
        sample.matrix, sample.scheme = self.matrix[rows], self.scheme.select_rows(rows)
        return sample
