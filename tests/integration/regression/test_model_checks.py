import arviz_stats
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import crossbayes
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression.api import _restore_fit
from crossbayes.regression.postprocess import loo, predictive_checks
from crossbayes.regression.postprocess.prior_sensitivity import compute_prior_sensitivity
from crossbayes.regression.report.assessment import MISFIT_P_VALUE
from crossbayes.results.draws import Draws

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SAMPLING = {"iterations": 1_100, "burn_in": 100, "chains": 2}


def simulate_frame(noise, row_count=600):
    rng = np.random.default_rng(5)
    x = rng.normal(size=row_count)
    return pd.DataFrame({"x": x, "y": x + noise.rvs(row_count, random_state=rng)})


def fit_censored(frame, kind):
    if kind == "limits":
        return crossbayes.fit(frame, "y ~ x", lower=-0.5, upper=3, **SAMPLING)
    if kind == "unstated limits":
        limit = np.resize([-1.0, 0.0, 0.5], len(frame))
        frame = frame.assign(y=np.maximum(frame.y, limit), c=frame.y <= limit)
        return crossbayes.fit(frame, "y ~ x", censored="c", side="left", **SAMPLING)
    frame = frame.assign(a=np.floor(2 * frame.y) / 2).eval("b = a + 0.5")
    return crossbayes.fit(frame, "interval(a, b) ~ x", **SAMPLING)


@pytest.mark.parametrize("kind", ["limits", "unstated limits", "brackets"])
@pytest.mark.parametrize(
    ("noise", "is_well_specified"), [(stats.norm(), True), (stats.lognorm(1.2), False)]
)
def test_checks_fail_only_for_misspecified_noise(monkeypatch, kind, noise, is_well_specified):
    monkeypatch.setattr(predictive_checks, "CELL_BUDGET", 1)  # `MIN_REPLICATES` must suffice
    analysis = _restore_fit(fit_censored(simulate_frame(noise), kind))
    table = predictive_checks.simulate_replicates(analysis, seed=1).to_table()
    shapes = predictive_checks.check_residual_shapes(analysis, seed=1)
    assert (min(*table["p_value"], *shapes["p_value"]) >= MISFIT_P_VALUE) == is_well_specified
    assert table["observed"][:-1].sum() == pytest.approx((analysis.regression.side != 0).mean())


def test_checks_detect_zero_inflation_and_heteroscedasticity():
    frame = simulate_frame(stats.norm(), 2_000)
    zero_inflated = frame.assign(y=np.where(np.arange(2_000) % 2, 0, frame.y + 6))
    analysis = _restore_fit(crossbayes.fit(zero_inflated, "y ~ x", lower=0, **SAMPLING))
    table = predictive_checks.simulate_replicates(analysis, seed=1).to_table()
    assert list(table["check"][table["p_value"] < MISFIT_P_VALUE]) == [
        "share left-censored",
        predictive_checks.ECDF_CHECK,
    ]
    heteroscedastic = frame.assign(y=frame.x + (frame.y - frame.x) * np.exp(frame.x / 4))
    analysis = _restore_fit(fit_censored(heteroscedastic, "limits"))
    trend = predictive_checks.check_residual_variance(analysis, seed=1).iloc[0]
    assert trend["observed"] > trend["q97.5"]
    assert trend["p_value"] < MISFIT_P_VALUE


def test_imputed_residuals_are_normal_and_within_bounds():
    analysis = _restore_fit(fit_censored(simulate_frame(stats.norm(), 2_000), "limits"))
    fitted, residuals = predictive_checks.compute_residuals(analysis, seed=1)
    latent = fitted + np.median(analysis.predictor.sigma) * residuals
    assert (latent > analysis.regression.bounds.lower - 1e-9).all()
    assert (latent < analysis.regression.bounds.upper + 1e-9).all()
    assert stats.kstest(residuals, "norm").pvalue > 0.05


def test_loo_matches_arviz_with_and_without_subsampling(monkeypatch):
    fitted = fit_censored(simulate_frame(stats.norm(), 300), "limits")
    expected, actual = (
        arviz_stats.loo(fitted, reff=1.0),
        loo.compute_loo(_restore_fit(fitted), seed=1),
    )
    np.testing.assert_allclose(
        [actual.elpd, actual.se, actual.p_loo], [expected.elpd, expected.se, expected.p]
    )
    monkeypatch.setattr(loo, "MAX_ROWS", 100)
    subsampled = loo.compute_loo(_restore_fit(fitted), seed=1)
    assert abs(subsampled.elpd - actual.elpd) < 3 * subsampled.subsampling_se < 2
    assert subsampled.se == pytest.approx(actual.se, rel=0.02)


@pytest.mark.parametrize(
    ("priors", "diagnosis"),
    [
        ({}, "insensitive"),
        ({"terms": {"x": {"mean": 0, "sd": 0.1}}}, "prior and data may conflict"),
        ({"terms": {"x": {"mean": 1, "sd": 0.01}}}, "the prior outweighs the data"),
    ],
)
def test_sensitivity_matches_arviz_and_detects_strong_prior(priors, diagnosis):
    fitted = crossbayes.fit(
        simulate_frame(stats.norm(), 80), "y ~ x", lower=0, priors=priors, **SAMPLING
    )
    model, regression = find_model("tobit"), _restore_fit(fitted).regression
    posterior = Posterior.from_model(model, model.regress.build_dataset(regression, priors).data)
    points = np.hstack([Draws.from_tree(fitted, g).pooled for g in ("posterior", "auxiliary")])
    points = points[:, [0, 1, 3]]
    table = compute_prior_sensitivity(posterior, points, seed=1).set_index("parameter")
    assert table.loc["x", "diagnosis"] == diagnosis
    log_prior = posterior.log_prior(points).reshape(2, -1)
    fitted["log_prior"] = xr.Dataset({"all": (("chain", "draw"), log_prior)})
    expected = arviz_stats.psense(fitted, group="prior")
    assert table.loc["x", "prior"] == pytest.approx(expected["x"].item(), rel=0.02)
