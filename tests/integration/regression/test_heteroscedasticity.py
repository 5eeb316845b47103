from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crossbayes
from crossbayes.regression.families.normal import NORMAL
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.linear_predictor import Predictor
from crossbayes.regression.postprocess.predictive_checks import check_residual_variance
from crossbayes.regression.report import assessment

pytestmark = pytest.mark.filterwarnings("ignore:Not converged")
SAMPLING = {"iterations": 600, "burn_in": 100, "chains": 2}


def simulate_frame(sd_expression, row_count=600):
    """Only `x` moves the mean, so the fitted mean reveals nothing about the other columns."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=["x", "w"])
    frame = frame.assign(g=rng.integers(2, size=row_count), site=rng.choice([*"abcd"], row_count))
    noise = rng.normal(size=row_count) * frame.eval(sd_expression)
    return frame.assign(y=np.maximum(0, 0.5 + frame.x + noise))


@pytest.mark.parametrize(
    ("sd_expression", "name"),
    [
        ("1 + g", "g"),
        ("exp(w / 3)", "w"),
        ("0.5 + abs(w)", "w"),
        ("1 + (site == 'b')", "site"),
    ],
)
def test_misfit_warning_names_the_predictor_of_the_variance(sd_expression, name):
    with pytest.warns(UserWarning, match=f"^misfit: The residual sd depends on {name}\\."):
        crossbayes.fit(simulate_frame(sd_expression), "y ~ x + w + g + site", lower=0, **SAMPLING)


def test_variance_that_a_coefficient_absorbs_is_detected():
    """The likelihood ratio for sigma by `g` is 37, yet imputed residuals give p = 0.08."""
    path = Path(__file__).with_name("heteroscedastic.csv")
    with pytest.warns(UserWarning, match=r"^misfit: The residual sd depends on g\."):
        crossbayes.fit(path, "y ~ x + g", lower=0)


def test_row_subsample_detects_misfit_and_tolerates_an_absent_level(monkeypatch):
    monkeypatch.setattr(assessment, "QUICK_ROW_COUNT", 500)
    frame = simulate_frame("1 + g", 5_000).assign(rare=0)
    frame.loc[frame.y.idxmax(), "rare"] = 1
    with pytest.warns(UserWarning, match="^misfit: The residual sd depends on g\\."):
        crossbayes.fit(frame, "y ~ x + g + C(rare)", lower=0, **SAMPLING)


def test_familywise_error_rate_does_not_grow_with_the_predictors():
    """At the true parameters, as at a posterior draw, the adjusted p-value is uniform."""
    rng, row_count, dataset_count = np.random.default_rng(0), 100, 200
    frame = pd.DataFrame(rng.normal(size=(row_count, 6)), columns=[*"abcdef"])
    frame["site"] = rng.choice([*"pqrs"], row_count)
    rejection_count = 0
    for seed in range(1, dataset_count + 1):
        frame["y"] = frame.a + rng.normal(size=row_count)
        regression = build_model_frame(frame, "y ~ .", Censoring(lower=0))
        coefficients = np.array([[label == "a" for label in regression.design.labels]], float)
        predictor = Predictor(regression.design, coefficients, np.ones(1), NORMAL)
        checks = check_residual_variance(Analysis(regression, {"a": predictor}, "a", 0), seed, 200)
        rejection_count += checks["p_value"].min() < 0.05
    assert len(checks) == 8
    assert stats.binomtest(rejection_count, dataset_count, 0.05).pvalue > 0.01
