"""Numerically difficult censored datasets, and their exact posterior moments."""

from functools import cache

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression.censoring.response_data import build_response_data

TOBIT = find_model("tobit")
ROW = np.arange(1, 11)
LINE = np.column_stack([np.ones(10), ROW])
Y = np.array([0.5, 0.9, 0.5, 1.8, 1.6, 2.9, 2.7, 3.9, 3.6, 4.8])
BELOW = np.where(Y == 0.5, -np.inf, Y)


def build_tobit_data(design, lower, upper, unit=1.0, origin=0.0, **overrides):
    """Use the default study's priors, transformed with the response to origin + unit * y."""
    k = design.shape[1]
    bounds = np.sort([origin + unit * lower, origin + unit * upper], axis=0)
    priors = {
        "beta_mean": np.eye(k)[0] * origin,
        "beta_sd": np.full(k, 10 * abs(unit)),
        "prior_map": np.eye(k),
        "tau_shape": 1.0,
        "tau_rate": 0.1 * unit**2,
    }
    terms = [f"beta{j}" for j in range(k)]
    return build_response_data(*bounds) | {"k": k, "X": design, "terms": terms} | priors | overrides


def build_far_tail_data():
    """At the mode, the censored row is 17.8 sds from its mean."""
    y = ndtri((np.arange(400) + 0.5) / 400)
    return build_tobit_data(np.ones((401, 1)), np.append(y, 40), np.append(y, np.inf))


def build_centred_prior_data():
    """A prior on the mean at the average predictor, strong enough to move the posterior."""
    prior = {"beta_mean": np.array([2.0, 0.4]), "beta_sd": np.array([0.1, 0.05])}
    return build_tobit_data(LINE, BELOW, Y, prior_map=np.array([[1, 5.5], [0, 1]]), **prior)


CASES = {
    "base": build_tobit_data(LINE, BELOW, Y),
    "mirrored": build_tobit_data(LINE, BELOW, Y, unit=-1, origin=1000),
    "rescaled": build_tobit_data(LINE, BELOW, Y, unit=1000),
    "tiny": build_tobit_data(LINE, BELOW, Y, unit=1e-9),
    "shifted": build_tobit_data(LINE, BELOW, Y, origin=1e8),
    "centred_prior": build_centred_prior_data(),
    "none_censored": build_tobit_data(LINE, Y, Y),
    "one_censored": build_tobit_data(LINE, np.where(ROW == 1, -np.inf, Y), Y),
    "far_tail": build_far_tail_data(),
    "intervals": build_tobit_data(LINE, Y - 0.5 * (ROW == 3), Y + 0.001 * (ROW == 8)),
}


def compute_exact_moments(data):
    """Return the mean and sd of each parameter, by quadrature."""
    posterior = Posterior.from_model(TOBIT, data)
    reference = compute_exact_reference(posterior)
    assert reference.marginals, reference.reason
    return {n: (reference.marginals[n].mean, reference.marginals[n].sd) for n in posterior.names}


@cache
def compute_case_moments(case):
    return compute_exact_moments(CASES[case])


def assert_samples(draws, moments, min_ess=400):
    """Assert that each mean and sd is within 4.5 MCSEs of its value in `moments`."""
    for name, (mean, sd) in moments.items():
        z = (draws[name] - mean) / sd
        axes = {"chain_axis": 0, "draw_axis": 1}
        assert array_stats.ess(z, **axes) > min_ess, name
        assert abs(z.mean()) < 4.5 * array_stats.mcse(z, **axes), name
        assert abs(z.std() - 1) < 4.5 * array_stats.mcse(z, method="sd", **axes), name
