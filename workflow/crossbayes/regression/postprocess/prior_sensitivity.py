"""Power-scaling sensitivity of the posterior to the prior and the likelihood, by ArviZ."""

import warnings

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from crossbayes.model.posterior import Posterior
from crossbayes.regression.postprocess.linear_predictor import select_thinned_indices

POWERS = (0.99, 1.01)
SENSITIVITY_THRESHOLD = 0.05  # of Kallioinen, Paananen, Bürkner and Vehtari, as in ArviZ
TAIL_PROBABILITY = 0.05  # the quantile whose ESS sets how many weights are smoothed
MAX_DRAWS = 4_000
MAX_LIKELIHOOD_CELLS = 1e8  # rows × draws; beyond this the likelihood is not scaled


def compute_prior_sensitivity(
    posterior: Posterior, points: np.ndarray, seed: int, *, scale_likelihood: bool = True
) -> pd.DataFrame:
    """Return one row for each reported parameter."""
    points = points[select_thinned_indices(len(points), MAX_DRAWS, seed)]
    names, columns = posterior.with_derived(points)
    reported = [j for j, name in enumerate(names) if name not in posterior.hidden]
    table, columns = pd.DataFrame({"parameter": [names[j] for j in reported]}), columns[:, reported]
    # A hierarchical model's lower levels are part of the model, and are not scaled.
    log_prior = posterior.density.top_level_prior or posterior.density.log_prior
    prior_values = log_prior(posterior.unflatten(points), posterior.data)
    table["prior"], table["likelihood"] = _compute_sensitivity(columns, prior_values), np.nan
    if scale_likelihood and posterior.row_count * len(points) <= MAX_LIKELIHOOD_CELLS:
        table["likelihood"] = _compute_sensitivity(columns, posterior.log_likelihood(points))
    conditions = {
        "insensitive": table.prior < SENSITIVITY_THRESHOLD,
        "prior and data may conflict": table.likelihood >= SENSITIVITY_THRESHOLD,
        "the prior outweighs the data": table.likelihood < SENSITIVITY_THRESHOLD,
    }
    table["diagnosis"] = np.select([*conditions.values()], [*conditions], "sensitive to the prior")
    return table


def _compute_sensitivity(columns: np.ndarray, log_density: np.ndarray) -> list[float]:
    if np.ptp(log_density) == 0:
        return [0.0] * columns.shape[1]
    centred = (log_density - log_density.mean())[None]
    with warnings.catch_warnings(action="ignore"):
        log_weights = [
            array_stats.power_scale_lw(centred, power, axis=(0, 1), prob=TAIL_PROBABILITY)[0]
            for power in POWERS
        ]
        lower, upper = (np.exp(values) / np.exp(values).sum() for values in log_weights)
        compute_sense = array_stats.power_scale_sense
        return [float(compute_sense(column[None], lower, upper, *POWERS)) for column in columns.T]
