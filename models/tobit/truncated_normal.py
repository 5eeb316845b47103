"""The standard normal between bounds, in Numba: exact draws, and log probabilities.

An interval is given by its midpoint and radius, so that a narrow one loses no precision.
"""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

# Without explicit flags, Numba compiles a function with those of its first caller.
FASTMATH = {"reassoc", "contract"}
LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
MAX_SERIES_SPAN = 1e-3  # the difference of two cdfs would cancel in a narrower interval

# Every rejection loop terminates on a NaN, which propagates to the draws.


@njit(error_model="numpy", inline="always")
def draw_below_bound(rng: Generator, bound: float) -> float:
    if bound > 0:
        while True:
            z = rng.standard_normal()
            if z < bound:
                return z
    # Robert's (1995) exponential proposal, whose acceptance rate rises further into the tail.
    scale = 2 / (math.sqrt(bound * bound + 4) - bound)
    while True:
        excess = scale * rng.standard_exponential()
        if not (excess - scale) ** 2 > 2 * rng.standard_exponential():
            return bound - excess


@njit(error_model="numpy", fastmath=FASTMATH)
def draw_within_interval(rng: Generator, midpoint: float, radius: float) -> float:
    sign, midpoint = math.copysign(1, -midpoint), -abs(midpoint)
    low, high = midpoint - radius, midpoint + radius
    mode = min(high, 0.0)
    is_nearly_uniform = (low - mode) * (low + mode) < 4
    while True:
        if is_nearly_uniform:
            z = midpoint + radius * (2 * rng.random() - 1)
            is_rejected = (z - mode) * (z + mode) > 2 * rng.standard_exponential()
        else:
            z = draw_below_bound(rng, high)
            is_rejected = z < low
        if not is_rejected:
            return sign * z


@njit(error_model="numpy", fastmath=FASTMATH)
def log_normal_cdf(bound: float) -> float:
    if bound > -30:
        return math.log(math.erfc(-bound / math.sqrt(2)) / 2)
    w = 1 / (bound * bound)
    series = 1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w)))
    return math.log(series / -bound) - bound * bound / 2 - LOG_ROOT_TWO_PI


@njit(error_model="numpy", fastmath=FASTMATH)
def log_interval_probability(midpoint: float, radius: float) -> float:
    if radius * (1 + abs(midpoint)) < MAX_SERIES_SPAN:
        correction = radius**2 * (midpoint**2 - 1) / 6
        return math.log(2 * radius) + correction - midpoint**2 / 2 - LOG_ROOT_TWO_PI
    near, far = log_normal_cdf(radius - abs(midpoint)), log_normal_cdf(-radius - abs(midpoint))
    # The log ratio is below -2 * radius * |midpoint|, which stays exact where far - near cancels.
    return near + math.log(-math.expm1(min(far - near, -2 * radius * abs(midpoint))))
