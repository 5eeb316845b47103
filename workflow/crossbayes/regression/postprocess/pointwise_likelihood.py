"""ArviZ's `log_likelihood` group, computed only when something reads it."""

from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from crossbayes.model.posterior import Posterior
from crossbayes.results.draws import Draws

MAX_CELLS = 100_000_000  # draws × rows: 800 MB, once it is read
MIN_DRAWS = 400


class _LazyLogLikelihood(BackendArray):
    def __init__(self, posterior: Posterior, points: np.ndarray, log_jacobian: np.ndarray) -> None:
        self.posterior, self.points, self.log_jacobian = posterior, points, log_jacobian
        self.shape, self.dtype = (*points.shape[:2], posterior.row_count), np.dtype(float)

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._compute_slice)

    def __deepcopy__(self, memo: Any) -> _LazyLogLikelihood:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The model's module cannot be pickled, so the values are computed and pickled.
        return indexing.NumpyIndexingAdapter, (self._compute_slice((slice(None),) * 3),)

    def _compute_slice(self, key: tuple[Any, ...]) -> np.ndarray:
        points, rows = self.points[key[:2]], np.arange(self.shape[2])[key[2]]
        flat = points.reshape(-1, points.shape[-1])
        result, start = np.empty((len(flat), *rows.shape)), 0
        for block in self.posterior.iter_pointwise_log_likelihood(flat):
            result[start : start + len(block)] = block[:, key[2]] + self.log_jacobian[key[2]]
            start += len(block)
        return result.reshape((*points.shape[:-1], *rows.shape))


def build_log_likelihood_group(
    posterior: Posterior, draws: Draws, rows: np.ndarray, log_jacobian: np.ndarray
) -> xr.Dataset | None:
    """Return the group, thinned to `MAX_CELLS`, or None if that leaves under `MIN_DRAWS` draws.

    `log_jacobian` is added to each row's log-likelihood.
    """
    points = draws.select(posterior.names).values
    step = -(-points.shape[0] * points.shape[1] * len(rows) // MAX_CELLS)
    if MIN_DRAWS * len(rows) > MAX_CELLS:
        return None
    array = _LazyLogLikelihood(posterior, points[:, ::step], log_jacobian)
    cached = indexing.MemoryCachedArray(indexing.LazilyIndexedArray(array))
    coords = {"chain": np.arange(len(points)), "draw": np.arange(points.shape[1])[::step]}
    return xr.Dataset({"y": xr.Variable(("chain", "draw", "row"), cached)}, coords | {"row": rows})
