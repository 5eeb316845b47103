"""The interface of a log density, whichever language implements it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

# Maps an array of shape (points, size) to one of shape (points,).
type LogDensityFunction = Callable[[np.ndarray], np.ndarray]


class LogDensity(Protocol):
    """A log posterior density on one dataset, up to a constant, in unconstrained coordinates."""

    @property
    def size(self) -> int:
        """The number of unconstrained coordinates."""

    @property
    def log_density_unconstrained(self) -> LogDensityFunction:
        """Includes the log Jacobian. It is not finite where the evaluation fails."""
