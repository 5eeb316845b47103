"""Default priors, pilot fits and effects when some rows have an extreme predictor value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr

import crossbayes
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.varying_design import VaryingDesign
from crossbayes.utils.errors import UserError

DATA = Path(__file__).with_name("data")
MISSING_CODE = pd.read_csv(DATA / "missing_code_in_x.csv")
ORDINARY = MISSING_CODE.drop(1).reset_index(drop=True)
ORDINARY = ORDINARY.assign(f=np.resize(["a", "b"], 199), g=np.resize(list("pqrstuv"), 199))
FORMULAS = ["y ~ x", "y ~ 0 + x", "y ~ x * f", "y ~ x + (x | g)"]
SCALES = ("beta_sd", "tau_rate", "sigma_scale", "sd_scale")


def build_dataset(frame, formula, **limits):
    regression = build_model_frame(frame, formula, Censoring(**(limits or {"lower": 0})))
    model = find_model("multilevel" if regression.formula.varying_terms else "tobit")
    return model.regress.build_dataset(regression, {})


def append_rows(x, y, row_count=1):
    return pd.concat([ORDINARY, ORDINARY.iloc[1 : 1 + row_count].assign(x=x, y=y)]).reset_index()


def get_prior_scales(dataset):
    return np.hstack([dataset.data[name] for name in SCALES if name in dataset.data])


def check_estimate(draws, estimate, standard_error):
    assert float(draws.mean()) == pytest.approx(estimate, abs=standard_error / 2)
    assert float(draws.std()) == pytest.approx(standard_error, rel=0.1)


@pytest.mark.filterwarnings("error:Not converged")
@pytest.mark.parametrize("engine", ["gibbs", "jags", pytest.param("stan", marks=pytest.mark.slow)])
class TestKnownEstimates:
    def test_missing_code(self, engine):
        posterior = crossbayes.fit(MISSING_CODE, "y ~ x", lower=0, engine=engine).posterior
        check_estimate(posterior["x"], 2.144, 0.101)
        check_estimate(posterior["sigma"], 1.025, 0.064)

    def test_extreme_wealth(self, engine):
        fit = crossbayes.fit(DATA / "extreme_wealth.csv", "aid ~ wealth", lower=0, engine=engine)
        check_estimate(fit.posterior["wealth"], -0.049703, 0.00098)
        effects = crossbayes.effects(fit).set_index("effect")["mean"]
        assert effects["mean_if_uncensored"] == pytest.approx(-0.0356, abs=2e-4)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("x", "row_count"), [(-999999, 1), (-1e12, 1), (-999999, 150)])
def test_rows_without_information_leave_priors_unchanged(formula, x, row_count):
    expected = build_dataset(ORDINARY, formula)
    actual = build_dataset(append_rows(x, 0, row_count), formula)
    np.testing.assert_allclose(get_prior_scales(actual), get_prior_scales(expected), rtol=0.01)
    np.testing.assert_allclose(actual.data["prior_map"], expected.data["prior_map"], atol=1e-3)
    assert actual.metadata["unbounded"] == []


@pytest.mark.parametrize("formula", [*FORMULAS, "y ~ x + I(x^2)"])
@pytest.mark.parametrize(("x", "y"), [(999999, 0), (999999, 3), (-999999, 3), (1e6, 2e6)])
@pytest.mark.parametrize("row_count", [1, 5])
def test_informative_rows_do_not_narrow_priors(formula, x, y, row_count):
    expected = get_prior_scales(build_dataset(ORDINARY, formula))
    actual = get_prior_scales(build_dataset(append_rows(x, y, row_count), formula))
    assert (actual > 0.7 * expected).all()


def test_extreme_limit_leaves_priors_unchanged():
    frame = append_rows(0.0, 1e12).assign(limit=[*np.zeros(len(ORDINARY)), 1e12])
    actual = get_prior_scales(build_dataset(frame, "y ~ x", lower="limit"))
    expected = get_prior_scales(build_dataset(ORDINARY, "y ~ x"))
    np.testing.assert_allclose(actual, expected, rtol=0.01)


@pytest.mark.parametrize("x", [-999999, 999999, 40])
def test_priors_are_equivariant(x):
    frame = append_rows(x, 0)
    original = build_dataset(frame, "y ~ x").data
    transformed = frame.assign(x=2000 - frame.x / 100, y=50 - 7 * frame.y)
    actual = build_dataset(transformed, "y ~ x", upper=50).data
    np.testing.assert_allclose(actual["beta_sd"], original["beta_sd"] * [7, 700], rtol=1e-3)
    assert actual["tau_rate"] == pytest.approx(49 * original["tau_rate"], rel=1e-3)
    assert actual["beta_mean"][0] == pytest.approx(50 - 7 * original["beta_mean"][0], rel=1e-3)
    assert actual["prior_map"][0, 1] == pytest.approx(2000 - original["prior_map"][0, 1] / 100)


def test_ordinary_rows_have_equal_weights():
    frame = ORDINARY.assign(year=2000 + ORDINARY.x, f=np.arange(199) % 10 > 0)
    data = build_dataset(frame, "y ~ year * f").data
    np.testing.assert_allclose(data["prior_map"][0], data["X"].mean(axis=0))


def test_row_that_bounds_the_slope_gives_the_grid_posterior():
    """A censored row at x = +999999 allows no positive slope, whatever the other rows say."""
    frame = append_rows(999999, 0)
    slope, intercept, sigma = np.meshgrid(
        np.linspace(-0.2, 0, 40, endpoint=False) + 0.0025,
        np.linspace(0.2, 1.9, 15),
        np.linspace(1.8, 3.2, 15),
        indexing="ij",
    )
    log_density = -np.log(sigma)
    for x, y in zip(frame.x, frame.y, strict=True):
        z = (y - intercept - slope * x) / sigma
        log_density += log_ndtr(z) if y == 0 else -(z**2) / 2 - np.log(sigma)
    weights = np.exp(log_density - log_density.max())
    mean = np.average(slope, weights=weights)
    sd = np.sqrt(np.average((slope - mean) ** 2, weights=weights))
    posterior = crossbayes.fit(frame, "y ~ x", lower=0, iterations=30_000).posterior
    check_estimate(posterior["x"], mean, sd)


def test_multilevel_whitening_ignores_a_row_without_information():
    model, prepared = find_model("multilevel"), []
    for frame in (ORDINARY, append_rows(-999999, 0)):
        data = build_dataset(frame, "y ~ x + (x | g)").data
        prepared.append(model.prepare.prepare(data, Posterior.from_model(model, data)))
    expected, actual = prepared
    for name in ("beta_centre", "sigma_unit", "sd_unit", "information", "z_centre"):
        np.testing.assert_allclose(actual[name], expected[name], rtol=0.02, atol=0.02, err_msg=name)


def test_smooth_represents_a_curve_beside_a_missing_code():
    regression = build_model_frame(append_rows(-999999, 0), "y ~ s(x)", Censoring(lower=0))
    basis = VaryingDesign(regression).build_matrix(regression.values, regression.row_count)[:-1]
    curve = np.sin(2 * ORDINARY.x)
    assert np.std(curve - basis @ np.linalg.lstsq(basis, curve)[0]) < 0.05


def test_smooth_rejects_a_value_that_destroys_its_basis():
    with pytest.raises(UserError, match=r"s\(x\): the value -1e\+09 is too far from the median"):
        build_dataset(append_rows(-1e9, 0), "y ~ s(x)")
