"""Draws on one unit-free scale, for diagnostics that compare chains or parameters."""

from collections.abc import Iterator

import numpy as np

from crossbayes.diagnostics.series import (
    CONSTANT_NOTE,
    MIN_SERIES_LENGTH,
    describe_invalid_series,
    describe_too_short,
)


class RescaledDraws:
    """(chain, draw, parameter) values. `notes` gives the reason that a parameter is unusable."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        low, high = values.min(axis=1), values.max(axis=1)
        self.notes = describe_invalid_series(low.min(axis=0), high.max(axis=0))
        if values.shape[1] < MIN_SERIES_LENGTH:
            self.notes[:] = describe_too_short(values.shape[1], MIN_SERIES_LENGTH)
        self.usable = self.notes == ""
        is_constant = describe_invalid_series(low, high) == CONSTANT_NOTE
        self.constant_within_chains = is_constant.all(axis=0)
        self.origin = np.where(self.usable, values[0, -1], 0)
        self.scale = np.ones(len(self.notes))
        self.scale[self.usable] = high[:, self.usable].max(axis=0) - low[:, self.usable].min(axis=0)

    def iter_centred_chains(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each chain's means and centred draws. Those of unusable parameters are 0."""
        for chain in self.values:
            draws = chain - self.origin
            draws[:, ~self.usable] = 0
            draws /= self.scale
            mean = draws.mean(axis=0)
            draws -= mean
            yield mean, draws

    def compute_scatter(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (chain, parameter) means and the within-chain scatter matrix."""
        means, total = [], np.zeros((len(self.notes), len(self.notes)))
        for mean, draws in self.iter_centred_chains():
            means.append(mean)
            total += draws.T @ draws
        return np.array(means), total
