"""A check of the exact reference against modes that a fit found and the mode search did not."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from crossbayes.results.reference import Reference

# The reference puts a probability of about 1e-4 beyond each end of a marginal's grid.
MIN_MISSED_PROBABILITY = 0.005
MIN_DRAW_COUNT = 20
IMPORTANCE_SAMPLE_SIZE = 200


def validate_reference(
    reference: Reference, fits: Sequence[Fit], posterior: Posterior | None
) -> Reference:
    """Return `reference`, or an empty one if the density has mass that it omits.

    The draws only locate that mass. The density measures it, so an incorrect fit cannot
    invalidate a correct reference.
    """
    if posterior is None or reference.log_evidence is None:
        return reference
    for fit in fits:
        points = posterior.extract_points(fit.all_draws)
        points = points[posterior.contains(points)]
        for index, name in enumerate(posterior.names):
            if name not in reference.marginals or not (grid := reference.marginals[name].grid):
                continue
            for sign, limit in ((-1, grid[0]), (1, grid[-1])):
                outlying = points[sign * points[:, index] > sign * limit]
                if len(outlying) < max(MIN_DRAW_COUNT, MIN_MISSED_PROBABILITY * len(points)):
                    continue
                sample, log_weights = _draw_importance_sample(posterior, outlying)
                is_outlying = sign * sample[:, index] > sign * limit
                log_mass = logsumexp(log_weights[is_outlying]) - np.log(IMPORTANCE_SAMPLE_SIZE)
                if log_mass - reference.log_evidence > np.log(MIN_MISSED_PROBABILITY):
                    return Reference(
                        reason=f"There is no exact reference, because {fit.name} found a mode "
                        f"near {name} = {np.median(outlying[:, index]):.4g} that quadrature missed."
                    )
    return reference


def _draw_importance_sample(
    posterior: Posterior, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return points and log weights, from a normal fitted to the unconstrained `points`."""
    unconstrained = posterior.unconstrain(points)
    try:
        scale = np.linalg.cholesky(np.atleast_2d(np.cov(unconstrained.T)))
    except np.linalg.LinAlgError:  # the draws of a stuck chain
        return points[:0], np.empty(0)
    z = np.random.default_rng(0).standard_normal((IMPORTANCE_SAMPLE_SIZE, posterior.size))
    sample = unconstrained.mean(axis=0) + z @ scale.T
    log_proposal = -(z**2 + np.log(2 * np.pi)).sum(axis=1) / 2 - np.log(np.diag(scale)).sum()
    return posterior.constrain(sample), posterior.log_density_unconstrained(sample) - log_proposal
