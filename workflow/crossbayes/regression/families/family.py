"""The `Family` contract, and the censored likelihood and expectations written once over it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbayes.regression.censoring.response_data import INTERVAL, LEFT, RIGHT

type Array = np.ndarray
LATENT_MEAN = "latent_mean"
# In the order of the arrays that `Family.compute_expectations` returns.
LIMIT_DEPENDENT_SCALES = ("censored_mean", "mean_if_uncensored", "probability_uncensored")


@dataclass(frozen=True, kw_only=True)
class Family:
    """The distribution of Z in `y = mean + sigma * Z`. Functions apply elementwise.

    Z has no shape parameter and is symmetric about 0: predictions use antithetic draws, and take
    `mean` as the median. `posterior_mode` and the pilot fit in `priors` are normal-only.
    """

    # By parameter name, its prior as a function of the pilot fit's (sigma, latent_sd).
    default_priors: Mapping[str, Callable[[float, float], dict[str, float]]]
    logpdf: Callable[[Array, Array], Array]  # (z, log_scale) -> log f(z) - log_scale
    score: Callable[[Array], Array]  # -d log f(z) / dz
    logcdf: Callable[[Array], Array]
    logsf: Callable[[Array], Array]
    cdf: Callable[[Array], Array]
    ppf: Callable[[Array], Array]
    sample: Callable[[np.random.Generator, Any], Array]  # (rng, size)
    # (low, high, width) -> log P(low < Z < high), where `width` is `high - low` to more digits.
    log_interval_probability: Callable[[Array, Array, Array], Array]
    sample_truncated: Callable[[np.random.Generator, Array, Array], Array]  # (rng, low, high)
    # (mean, sigma, lower, upper) -> P(lower < y < upper) and E(y | lower < y < upper).
    truncated_moments: Callable[[Array, Array, Array, Array], tuple[Array, Array]]
    # The same arguments -> the derivative in `mean` of each of `LIMIT_DEPENDENT_SCALES`.
    expectation_derivatives: Callable[[Array, Array, Array, Array], tuple[Array, ...]]

    def log_likelihood(
        self, mean: Array, sigma: Array, lower: Array, upper: Array, side: Array
    ) -> Array:
        """Return the pointwise log-likelihood, in the shape (points, rows) of `mean`.

        `sigma` is (points,). The bounds `lower` and `upper` and the codes `side` are (rows,).
        """
        sigma = sigma[:, None]
        z = (np.where(side == LEFT, upper, lower) - mean) / sigma
        result = self.logpdf(z, np.log(sigma))
        left, right, interval = (np.flatnonzero(side == kind) for kind in (LEFT, RIGHT, INTERVAL))
        result[:, left], result[:, right] = self.logcdf(z[:, left]), self.logsf(z[:, right])
        if interval.size:
            high = (upper[interval] - mean[:, interval]) / sigma
            width = (upper[interval] - lower[interval]) / sigma
            result[:, interval] = self.log_interval_probability(z[:, interval], high, width)
        return result

    def compute_expectations(
        self, mean: Array, sigma: Array, lower: Array, upper: Array
    ) -> tuple[Array, ...]:
        """Return the `LIMIT_DEPENDENT_SCALES` of y, censored at `lower` and `upper`."""
        probability, truncated_mean = self.truncated_moments(mean, sigma, lower, upper)
        censored_mean = probability * truncated_mean
        for sign, limit in ((1, lower), (-1, upper)):
            if (finite_limit := np.nan_to_num(limit, posinf=0, neginf=0)).any():
                censored_mean += self.cdf(sign * (limit - mean) / sigma) * finite_limit
        return censored_mean, truncated_mean, probability
