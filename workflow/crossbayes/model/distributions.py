"""Normalized log densities, whose arguments broadcast. scipy.stats is slow to import."""

import numpy as np
from scipy.special import betaln, gammaln

type Floats = np.ndarray | float


def normal_logpdf(x: Floats, mean: Floats, sd: Floats) -> np.ndarray:
    """Return the normal log density at `x`, with `mean` and standard deviation `sd`."""
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)


def gamma_logpdf(x: Floats, shape: Floats, rate: Floats) -> np.ndarray:
    """Return the gamma log density at `x`, with `shape` and `rate` (1 / scale)."""
    return shape * np.log(rate) - gammaln(shape) + (shape - 1) * np.log(x) - rate * x


def student_t_logpdf(x: Floats, df: Floats, location: Floats, scale: Floats) -> np.ndarray:
    """Return the t log density at `x`, with `df` degrees of freedom, `location` and `scale`."""
    constant = -betaln(df / 2, 0.5) - 0.5 * np.log(df) - np.log(scale)
    return constant - (df + 1) / 2 * np.log1p(((x - location) / scale) ** 2 / df)


def half_t_logpdf(x: Floats, df: Floats, scale: Floats) -> np.ndarray:
    """Return the half-t log density at `x` >= 0, with `df` (1 for half-Cauchy) and `scale`."""
    return np.log(2) + student_t_logpdf(x, df, 0, scale)
