"""A family that the library does not declare, the logistic, against `scipy.stats`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from crossbayes.regression.censoring.response_data import classify_censoring
from crossbayes.regression.families.family import LATENT_MEAN, LIMIT_DEPENDENT_SCALES, Family
from crossbayes.regression.families.normal import NORMAL
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess import predictive_checks
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.effects import compute_average_effects
from crossbayes.regression.postprocess.heteroscedasticity import _compute_scores
from crossbayes.regression.postprocess.linear_predictor import Predictor
from crossbayes.regression.postprocess.loo import compute_loo
from crossbayes.regression.postprocess.predictions import build_predictions_table

COEFFICIENTS, SIGMA = np.array([0.5, 1.0, -0.7]), 0.8


def compute_truncated_moments(mean, sigma, lower, upper):
    """The antiderivative of z f(z) is minus the binary entropy of F(z)."""
    z = np.array([(lower - mean) / sigma, (upper - mean) / sigma])
    cdf = special.expit(z)
    entropy = special.entr(cdf) + special.entr(1 - cdf)
    return cdf[1] - cdf[0], mean + sigma * (entropy[0] - entropy[1]) / (cdf[1] - cdf[0])


def compute_derivatives(mean, sigma, lower, upper):
    probability, truncated_mean = compute_truncated_moments(mean, sigma, lower, upper)
    limits = np.clip([lower, upper], -1e9, 1e9)
    low, high = (stats.logistic.pdf(limit, mean, sigma) for limit in limits)
    shift = low * (limits[0] - truncated_mean) - high * (limits[1] - truncated_mean)
    return probability, 1 + shift / probability, low - high


LOGISTIC = Family(
    default_priors={"sigma": lambda _, latent_sd: {"df": 3.0, "scale": latent_sd}},
    logpdf=lambda z, log_scale: special.log_expit(z) + special.log_expit(-z) - log_scale,
    score=lambda z: np.tanh(z / 2),
    logcdf=special.log_expit,
    logsf=lambda z: special.log_expit(-z),
    cdf=special.expit,
    ppf=special.logit,
    sample=lambda rng, size: rng.logistic(size=size),
    log_interval_probability=lambda low, high, width: (
        special.log_expit(high) + special.log_expit(-low) + np.log(-np.expm1(-width))
    ),
    sample_truncated=lambda rng, low, high: special.logit(
        rng.uniform(special.expit(low), special.expit(high))
    ),
    truncated_moments=compute_truncated_moments,
    expectation_derivatives=compute_derivatives,
)


def simulate_regression(row_count, draw_count):
    """Return logistic data censored at -1 and 3, and a predictor at the true parameters."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=row_count), "d": np.arange(row_count) % 2})
    mean = COEFFICIENTS[0] + frame.to_numpy() @ COEFFICIENTS[1:]
    frame["y"] = rng.logistic(mean, SIGMA)
    regression = build_model_frame(frame, "y ~ x + d", Censoring(lower=-1, upper=3))
    coefficients, sigma = np.tile(COEFFICIENTS, (draw_count, 1)), np.full(draw_count, SIGMA)
    return regression, Predictor(regression.design, coefficients, sigma, LOGISTIC)


def build_analysis(regression, predictor):
    return Analysis(regression, {"fit": predictor}, "fit", study_seed=0)


def compute_reference_likelihood(distribution, lower, upper):
    with np.errstate(divide="ignore"):
        interval = np.log(distribution.cdf(upper) - distribution.cdf(lower))
    return np.where(lower == upper, distribution.logpdf(lower), interval)


def compute_reference_scales(mean, lower, upper):
    """Return the latent mean and `LIMIT_DEPENDENT_SCALES` of each row, by quadrature."""
    distribution = stats.logistic(mean, SIGMA)
    probability = distribution.cdf(upper) - distribution.cdf(lower)
    nodes, weights = special.roots_legendre(200)
    start, end = np.clip([lower, upper], -40, 40)
    y = start + (end - start) * (nodes[:, None] + 1) / 2
    integral = weights @ (y * distribution.pdf(y)) * (end - start) / 2
    censored_mean = integral + start * distribution.cdf(lower) + end * distribution.sf(upper)
    return np.array([mean, censored_mean, integral / probability, probability])


@pytest.mark.parametrize(
    ("family", "distribution"), [(LOGISTIC, stats.logistic), (NORMAL, stats.norm)]
)
def test_censored_likelihood_and_scores_match_scipy(family, distribution):
    lower, upper = np.array([[0.3, 0.3], [-np.inf, -1], [2, np.inf], [-0.5, 1.5]]).T
    mean, sigma = np.array([[0, 1, -1, 2], [2, -2, 0.5, 0]]), np.array([0.7, 2.0])

    def evaluate_reference(shift=0, log_factor=0):
        scale = sigma[:, None] * np.exp(log_factor)
        return compute_reference_likelihood(distribution(mean + shift * scale, scale), lower, upper)

    actual = family.log_likelihood(mean, sigma, lower, upper, classify_censoring(lower, upper))
    np.testing.assert_allclose(actual, evaluate_reference(), rtol=1e-10)
    scores = _compute_scores(family, *((bound - mean) / sigma[:, None] for bound in (lower, upper)))
    for score, step in zip(scores, 1e-4 * np.eye(2), strict=True):
        expected = (evaluate_reference(*step) - evaluate_reference(*-step)) / 2e-4
        np.testing.assert_allclose(score, expected, atol=1e-5)


@pytest.mark.parametrize("limits", [(0, np.inf), (-np.inf, 1), (-1, 3)])
def test_effects_match_finite_differences_of_scipy(limits):
    regression, predictor = simulate_regression(30, 1)
    row_limits = tuple(np.full(30, limit, float) for limit in limits)
    actual = compute_average_effects(predictor, regression, row_limits, seed=1)
    x, d = regression.values["x"], regression.values["d"]

    def evaluate_scales(x, d):
        mean = COEFFICIENTS[0] + COEFFICIENTS[1] * x + COEFFICIENTS[2] * d
        return compute_reference_scales(mean, *limits).mean(axis=1)

    expected = {
        "x": (evaluate_scales(x + 1e-4, d) - evaluate_scales(x - 1e-4, d)) / 2e-4,
        "d: 1 vs 0": evaluate_scales(x, 1) - evaluate_scales(x, 0),
    }
    for term, values in expected.items():
        effects = [actual[term, scale].item() for scale in (LATENT_MEAN, *LIMIT_DEPENDENT_SCALES)]
        np.testing.assert_allclose(effects, values, rtol=1e-6)


def test_predictions_match_scipy():
    regression, predictor = simulate_regression(30, 4_000)
    values, limits = {"x": np.ones(1), "d": np.zeros(1)}, (np.zeros(1), np.full(1, 3.0))
    analysis = build_analysis(regression, predictor)
    table = build_predictions_table(analysis, values, pd.RangeIndex(1), limits, seed=1)
    expected = compute_reference_scales(np.array([1.5]), 0, 3)[:, 0]
    np.testing.assert_allclose(table["mean"][:4], expected)
    latent_sd = table.set_index("scale").loc["latent_value", "sd"]
    assert latent_sd == pytest.approx(stats.logistic.std(scale=SIGMA), rel=0.05)


def test_loo_of_a_point_mass_posterior_is_the_log_likelihood():
    regression, predictor = simulate_regression(30, 10)
    distribution, bounds = (
        stats.logistic(regression.matrix @ COEFFICIENTS, SIGMA),
        regression.bounds,
    )
    expected = compute_reference_likelihood(distribution, bounds.lower, bounds.upper)
    np.testing.assert_allclose(
        compute_loo(build_analysis(regression, predictor), 1).elpd_i, expected
    )


def test_predictive_checks_accept_logistic_data_under_the_logistic_family_only():
    regression, predictor = simulate_regression(1_000, 100)

    def compute_min_p_values(family):
        analysis = build_analysis(regression, replace(predictor, family=family))
        tables = [
            predictive_checks.simulate_replicates(analysis, 1).to_table(),
            predictive_checks.check_residual_shapes(analysis, 1),
        ]
        return np.array([table["p_value"].min() for table in tables])

    assert (compute_min_p_values(LOGISTIC) > 0.02).all()
    assert (compute_min_p_values(NORMAL) < 0.02).all()
