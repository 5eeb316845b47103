"""Textbook truncated-normal formulas, to be evaluated within `use_high_precision`."""

from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from functools import cache
from itertools import count

import numpy as np

DISTANCES = [0.0, 0.7, 3.0, 7.9, 8.1, 20.0, 40.0, 1e3, 1e5, 1e8]
WIDTHS = [1e-12, 3e-8, 1e-5, 1.9e-3, 0.02, 0.21, 0.3, 2.0, 50.0, np.inf]


def use_high_precision():
    return localcontext(prec=120, Emin=MIN_EMIN, Emax=MAX_EMAX)


@cache
def compute_root_two_pi():
    """Compute pi by the Gauss-Legendre iteration."""
    a, b, t = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
    for power in range(8):
        a, b, t = (a + b) / 2, (a * b).sqrt(), t - 2**power * ((a - b) / 2) ** 2
    return ((a + b) ** 2 / (2 * t)).sqrt()


def compute_density(z):
    return (-z * z / 2).exp() / compute_root_two_pi()


def compute_survival(z):
    """Evaluate Laplace's continued fraction beyond 10, and the Taylor series within it."""
    if z < 0:
        return 1 - compute_survival(-z)
    if z.is_infinite():
        return Decimal(0)
    if z > 10:
        denominator = z
        for numerator in range(int(4_000 / z) + 20, 0, -1):
            denominator = z + numerator / denominator
        return compute_density(z) / denominator
    total = term = z
    for odd in count(3, 2):
        term *= z * z / odd
        if total + term == total:
            break
        total += term
    return Decimal("0.5") - compute_density(z) * total


def compute_probability(low, high):
    if high < -low:
        low, high = -high, -low
    return compute_survival(low) - compute_survival(high)


def compute_expectations(mean, lower, upper):
    low, high = lower - mean, upper - mean
    probability = compute_probability(low, high)
    truncated_mean = mean + (compute_density(low) - compute_density(high)) / probability
    tails = [(lower, -low), (upper, high)]
    at_limits = sum(limit * compute_survival(z) for limit, z in tails if limit.is_finite())
    return np.array([probability * truncated_mean + at_limits, truncated_mean, probability])


def generate_cases(distance):
    """Yield (mean, lower, upper), with the mean `distance` sds to either side of a limit at 0."""
    for width in WIDTHS:
        for mean in {distance, -distance}:
            yield mean, 0.0, width
            yield mean, -width, 0.0
