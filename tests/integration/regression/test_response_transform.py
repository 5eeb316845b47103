import arviz_stats
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crossbayes
from crossbayes.regression.api import _restore_fit
from crossbayes.regression.postprocess import loo

pytestmark = [pytest.mark.gibbs, pytest.mark.filterwarnings("ignore::UserWarning")]
SAMPLING = {"iterations": 600, "burn_in": 100, "chains": 2}
X, NOISE = np.random.default_rng(0).normal(size=(2, 150))
FRAME = pd.DataFrame({"x": X, "y": np.maximum(np.exp(3 + X / 2 + NOISE / 2), 12)})


def compute_loo(fitted):
    return loo.compute_loo(_restore_fit(fitted), seed=1)


@pytest.mark.parametrize(
    ("response", "transform"),
    [
        ("log(y)", np.log),
        ("log10(y)", np.log10),
        ("sqrt(y)", np.sqrt),
        ("I(1 / y)", np.reciprocal),
        ("I(y / 1000)", lambda y: y / 1000),
    ],
)
def test_log_likelihood_is_the_derivative_of_the_cdf_in_file_units(response, transform):
    fitted = crossbayes.fit(FRAME, f"{response} ~ x", lower=12, **SAMPLING)
    draw = {name: values.item() for name, values in fitted.posterior.isel(chain=1, draw=7).items()}
    normal = stats.norm(draw["Intercept"] + draw["x"] * X, draw["sigma"])
    cdf = normal.cdf if transform(2.0) > transform(1.0) else normal.sf
    density = (cdf(transform(FRAME.y + 1e-3)) - cdf(transform(FRAME.y - 1e-3))) / 2e-3
    expected = np.log(np.where(FRAME.y == 12, cdf(transform(12.0)), density))
    np.testing.assert_allclose(fitted.log_likelihood["y"][1, 7], expected, atol=1e-3)
    np.testing.assert_allclose(fitted.log_likelihood["y"][1, 7, 5], expected[5], atol=1e-3)


def test_report_loo_of_a_transformed_response_matches_arviz(monkeypatch):
    fitted = crossbayes.fit(FRAME, "log(y) ~ x", lower=12, **SAMPLING)
    expected, result = arviz_stats.loo(fitted, reff=1.0, pointwise=True), compute_loo(fitted)
    np.testing.assert_allclose(result.elpd_i, expected.elpd_i)
    np.testing.assert_allclose([result.elpd, result.se], [expected.elpd, expected.se])
    assert result.elpd < -3 * (FRAME.y > 12).sum()  # each exact row's log Jacobian is about -3
    monkeypatch.setattr(loo, "MAX_ROWS", 50)
    subsampled = compute_loo(fitted)
    assert abs(subsampled.elpd - result.elpd) < 3 * subsampled.subsampling_se < 3
    assert subsampled.se == pytest.approx(result.se, rel=0.02)


def test_undefined_jacobian_keeps_the_likelihood_out_of_comparisons():
    with pytest.warns(UserWarning, match=r"derivative of sqrt\(y - 12\) is zero or infinite"):
        fitted = crossbayes.fit(FRAME, "sqrt(y - 12) ~ x", censored="none", **SAMPLING)
    assert "log_likelihood" not in fitted.children
    assert np.isfinite(fitted["response_log_likelihood"]["y"]).all()
    assert not compute_loo(fitted).is_in_file_units


def test_undefined_mean_of_a_ratio_or_a_median_is_empty():
    """With five rows the slope is near a Student t, whose exponential has no mean."""
    frame = {"x": [0, 0.1, 0.2, 0.3, 0.4], "y": [1, 9, 2, 20, 5]}
    fitted = crossbayes.fit(frame, "log(y) ~ x")
    effects = crossbayes.effects(fitted).set_index("effect")
    predictions = crossbayes.predict(fitted, {"x": [1]}).set_index("scale")
    for table, scale in ((effects, "median_ratio"), (predictions, "median")):
        assert table.loc[scale, ["mean", "sd"]].isna().all()
        assert 0 < table.loc[scale, "q2.5"] < table.loc[scale, "q97.5"] < np.inf
        assert np.isfinite(table.loc["latent_mean", "mean"])
