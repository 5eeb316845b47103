"""The statistics that fits are compared on, each with its error."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossbayes.comparison.verdict.monte_carlo_error import estimate_means
from crossbayes.results.reference import QUANTILES, Marginal, Reference, compute_robust_sd

LOG_LIKELIHOOD = "log-likelihood"
LEVELS = np.array(list(QUANTILES.values()))
# A statistic's Monte Carlo error exists if the tail's Pareto shape is below 1/2 for a mean, and
# below 1/4 for an sd. The mean's limit allows for the estimation error of that shape.
MAX_TAIL_SHAPE_FOR_MEAN, MAX_TAIL_SHAPE_FOR_SD = 0.4, 0.25
# A quantile's error is measured this many standard errors away, near the test's critical value.
QUANTILE_ERROR_MULTIPLE = 4.0
CONSTANT_TOLERANCE = 1e-5  # relative, which allows for output with six significant digits


class Estimate(NamedTuple):
    parameter: str
    statistic: str
    value: float  # for the statistic `sd`, its logarithm
    lower_error: float  # the standard error towards lower values
    upper_error: float
    df: float  # the degrees of freedom of both errors
    scale: float  # the unit of a shift; NaN for a constant
    tolerance: float = 0  # a deterministic error
    rounding_bias: float = 0  # cancels between two fits with the same rounding


def build_estimate_table(rows: list[Estimate]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=Estimate._fields)
    return table.set_index(["parameter", "statistic"]).astype(float)


def estimate_from_reference(reference: Reference) -> pd.DataFrame:
    rows = []
    log_likelihood = {LOG_LIKELIHOOD: reference.log_likelihood or Marginal()}
    for name, exact in (reference.marginals | log_likelihood).items():
        quantiles = exact.quantiles
        scale = exact.sd or (quantiles and compute_robust_sd(quantiles["q25"], quantiles["q75"]))
        values = {"mean": exact.mean, "sd": exact.sd and np.log(exact.sd), **quantiles}
        for statistic, value in values.items():
            if scale and value is not None:
                tolerance = (reference.error or 0) * (1 if statistic == "sd" else scale)
                rows.append(Estimate(name, statistic, value, 0, 0, np.inf, scale, tolerance))
    return build_estimate_table(rows)


def estimate_from_draws(name: str, draws: np.ndarray, bias_sd: float = 0) -> list[Estimate]:
    """`draws` holds one quantity's concatenated chains. `bias_sd` adds to each rounding bias."""
    ordered = np.sort(draws)
    quantiles = _compute_quantiles(ordered, LEVELS)
    centred = draws - quantiles[2]
    shift, sd = centred.mean(), centred.std()
    if not sd > 0:
        return []
    robust_sd = compute_robust_sd(quantiles[1], quantiles[3])
    tail_shape = _estimate_tail_shape(centred)
    scale = robust_sd if robust_sd and tail_shape >= MAX_TAIL_SHAPE_FOR_MEAN else sd
    z = (centred - shift) / sd
    _, errors, df = estimate_means(np.vstack([z, z**2 / 2, draws <= quantiles[:, None]]))
    steps, step = _detect_rounding_steps(ordered, quantiles)
    # Rounding adds step² / 12 to the variance, and moves the mean by less than that fraction.
    bias = (step / scale) ** 2 / 12 + bias_sd
    rows = []
    if tail_shape < MAX_TAIL_SHAPE_FOR_MEAN:
        mean, error = quantiles[2] + shift, errors[0] * sd
        rows.append(Estimate(name, "mean", mean, error, error, df[0], scale, 0, bias * scale))
    if tail_shape < MAX_TAIL_SHAPE_FOR_SD:
        rows.append(Estimate(name, "sd", np.log(sd), errors[1], errors[1], df[1], scale, 0, bias))
    # Woodruff's interval, on the arcsine scale, which stabilizes the variance of a proportion.
    half_width = QUANTILE_ERROR_MULTIPLE * errors[2:] / (2 * np.sqrt(LEVELS * (1 - LEVELS)))
    signs = np.array([[-1], [1]])
    angles = np.arcsin(np.sqrt(LEVELS)) + signs * half_width
    limits = _compute_quantiles(ordered, np.sin(angles) ** 2)
    limits = np.where((angles > 0) & (angles < np.pi / 2), limits, signs * np.inf)
    lower, upper = signs * (limits - quantiles) / QUANTILE_ERROR_MULTIPLE
    for i, key in enumerate(QUANTILES):
        row = Estimate(name, key, quantiles[i], lower[i], upper[i], df[2 + i], scale, steps[i])
        rows.append(row._replace(rounding_bias=bias_sd * scale))
    return rows


def estimate_from_constant(name: str, value: float) -> list[Estimate]:
    """Two constants are compared on the statistic `constant`, and one with draws on the others."""
    tolerance = CONSTANT_TOLERANCE * abs(value)
    statistics = ["constant", "mean", *QUANTILES]
    return [Estimate(name, key, value, 0, 0, np.inf, np.nan, tolerance) for key in statistics]


def estimate_rank_correlations(names: Sequence[str], pooled: np.ndarray) -> list[Estimate]:
    """Return Spearman's correlations, which test the dependence if there is no log-likelihood."""
    ranks = pd.DataFrame(pooled).rank(pct=True).to_numpy().T
    ranks = (ranks - ranks.mean(axis=1, keepdims=True)) / ranks.std(axis=1, keepdims=True)
    rows = []
    for i, j in combinations(range(len(names)), 2):
        sign = np.copysign(1, ranks[i] @ ranks[j])
        # In this form the error tends to 0 as the absolute correlation tends to 1.
        terms = sign * (1 - (ranks[[i]] - sign * ranks[[j]]) ** 2 / 2)
        [value], [error], [df] = estimate_means(terms)
        tie_tolerance = 1 / min(len(np.unique(ranks[i])), len(np.unique(ranks[j])))
        pair = f"{names[i]} and {names[j]}"
        rows.append(Estimate(pair, "correlation", value, error, error, df, 1, tie_tolerance))
    return rows


def detect_rounding_step(draws: np.ndarray) -> float:
    """Return the unit that `draws` were rounded to, which is negligible for unrounded draws."""
    ordered = np.sort(draws)
    return _detect_rounding_steps(ordered, _compute_quantiles(ordered, LEVELS))[1]


def _compute_quantiles(ordered: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.interp(levels * (len(ordered) - 1), np.arange(len(ordered)), ordered)


def _detect_rounding_steps(ordered: np.ndarray, quantiles: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the rounding unit at each quantile, and the largest that is not due to a sparse tail.

    The unit is the smallest gap between nearby distinct draws. Rounding to significant digits
    makes it ten times as large above a power of ten, so a coarser grid on one side takes priority.
    """
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    gaps = np.diff(distinct)
    min_gaps, grid_steps = np.zeros((2, len(quantiles)))
    for j, i in enumerate(np.searchsorted(distinct, quantiles)):
        sides = [side for side in (gaps[max(0, i - 50) : i], gaps[i : i + 50]) if len(side)]
        min_gaps[j] = min((side.min() for side in sides), default=0)
        regular = [side for side in sides if np.isclose(side, side.min(), 1e-6, 0).sum() > 1]
        grid_steps[j] = max((side.min() for side in regular), default=0)
    return np.maximum(min_gaps, grid_steps), float(max(min_gaps[1:4].max(), grid_steps.max()))


def _estimate_tail_shape(centred: np.ndarray) -> float:
    """Return Hill's estimate, from the draws farthest from the median."""
    count = max(1, int(min(len(centred) / 10, 3 * np.sqrt(len(centred)))))
    tail = np.partition(np.abs(centred), -count - 1)[-count - 1 :]
    return float(np.log(tail[1:] / tail[0]).mean()) if tail[0] else 0.0
