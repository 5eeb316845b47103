"""Draws of a linear predictor and of the noise around it, for any model that has both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from crossbayes.regression.families.family import Family
from crossbayes.regression.formula.design_matrix import Design
from crossbayes.regression.formula.expression import Values

if TYPE_CHECKING:
    from crossbayes.regression.varying_design import VaryingDesign

type AnyDesign = Design | VaryingDesign
CELLS_PER_CHUNK = 250_000  # of a rows × draws matrix


@dataclass(frozen=True)
class Predictor:
    """Draws of `y = design.build_matrix(...) @ coefficients.T + sigma * Z`, with Z in `family`."""

    design: AnyDesign
    coefficients: np.ndarray
    sigma: np.ndarray
    family: Family

    def __len__(self) -> int:
        return len(self.sigma)

    def select_draws(self, indices: np.ndarray) -> Predictor:
        return replace(self, coefficients=self.coefficients[indices], sigma=self.sigma[indices])

    def thin_draws(self, max_count: float, seed: int) -> Predictor:
        return self.select_draws(select_thinned_indices(len(self), max_count, seed))

    def iter_chunks(self, values: Values, row_count: int) -> Iterator[tuple[slice, Values, int]]:
        """Yield the row slice, the values and the row count of each chunk."""
        step = max(1, CELLS_PER_CHUNK // max(len(self), self.coefficients.shape[1]))
        for start in range(0, row_count, step):
            rows = slice(start, min(start + step, row_count))
            yield rows, {name: column[rows] for name, column in values.items()}, rows.stop - start


def select_thinned_indices(total: int, max_count: float, seed: int) -> np.ndarray:
    """Return at most `max_count` indices below `total`, evenly spaced from a seeded offset."""
    count = min(total, int(max_count))
    return ((np.arange(count) + np.random.default_rng(seed).random()) * total / count).astype(int)
