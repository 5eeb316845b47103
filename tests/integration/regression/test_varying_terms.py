"""Group terms and smooths: invariance of the basis, and fits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crossbayes
from crossbayes.engines.density_check.check import DensityStatus, check_density
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.hook_loader import import_file
from crossbayes.model.loader import find_model
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.utils.errors import UserError
from tests.helpers.engine_cases import mark_engines
from tests.helpers.grouped_data import FRAME
from tests.helpers.studies import EXAMPLES, load_example

MODEL = find_model("multilevel")


def build_basis(frame):
    regression = build_model_frame(frame, "y ~ s(w)", Censoring())
    return MODEL.regress.build_dataset(regression, {}).data["Z_value"]


@given(st.integers(-6, 6), st.floats(-1e4, 1e4), st.permutations(range(120)))
def test_smooth_basis_is_invariant_to_units_and_row_order(power, shift, order):
    transformed = FRAME.assign(w=(FRAME.w + shift) * 10.0**power).iloc[order]
    reference, other = build_basis(FRAME), build_basis(transformed)
    np.testing.assert_allclose(other, reference[order], atol=1e-5)
    columns = np.column_stack([np.ones(120), FRAME.w - FRAME.w.mean(), reference])
    products = columns.T @ columns
    np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-6)


@pytest.mark.numpyro
@pytest.mark.filterwarnings("error::UserWarning")  # as `fit` warns of any divergence
def test_smooth_matches_mgcv_in_any_units():
    """From predict(gam(level ~ s(year), method = "REML"), se.fit = TRUE) in mgcv 1.9-4."""
    years = np.array([1825, 1860, 1900, 1925, 1960, 2000, 2024])
    mean = np.array([7.9908, 8.2667, 7.9496, 7.8697, 8.3666, 9.2776, 9.5428])
    se = np.array([0.0882, 0.0450, 0.0448, 0.0447, 0.0456, 0.0472, 0.0882])
    trend = pd.read_csv(EXAMPLES / "data" / "trend.csv")
    for unit, shift, time_unit in ((1, 0, 1), (1e-6, 0, 3e7), (1e3, 1e8, 1e-3)):
        frame = pd.DataFrame({"level": trend.level * unit + shift, "year": trend.year * time_unit})
        fitted = crossbayes.fit(frame, "level ~ s(year)", engine="numpyro")
        predictions = crossbayes.predict(fitted, pd.DataFrame({"year": years * time_unit}))
        predictions = predictions[predictions["scale"] == "latent_mean"]
        assert (np.abs((predictions["mean"] - shift) / unit - mean) < 0.25 * se).all()
        np.testing.assert_allclose(predictions["sd"] / unit, se, rtol=0.15)


@pytest.mark.numpyro
@pytest.mark.filterwarnings("error::UserWarning")
def test_fit_recovers_true_values_and_predict_rejects_new_group():
    """With many well-measured groups, only the prior separates their mean from the intercept."""
    settings = import_file(MODEL.directory / "settings.py").Simulate(groups=100, sigma=0.1)
    dataset = import_file(MODEL.directory / "simulate.py").simulate_dataset(
        settings.model_dump(), {}, 3
    )
    frame = dataset.table.rename(columns={"upper": "y"})
    fitted = crossbayes.fit(frame, "y ~ x + (x | group)", lower=0, engine="numpyro")
    names = ["Intercept", "x", "sigma", "sd(Intercept | group)", "sd(x | group)"]
    true_values = [1, 1, 0.1, 1, 0.5, 0.3]
    for name, truth in zip([*names, "cor(Intercept, x | group)"], true_values, strict=True):
        draws = fitted["posterior"][name]
        assert abs(draws.mean() - truth) < 4 * draws.std(), name
    assert len(crossbayes.predict(fitted, pd.DataFrame({"x": [1], "group": [100]})))
    with pytest.raises(UserError, match="group '101' is not a group of the fitted data"):
        crossbayes.predict(fitted, pd.DataFrame({"x": [1], "group": [101]}))


@pytest.mark.slow
@pytest.mark.parametrize("engine", mark_engines("stan", "pymc", "numpyro"))
def test_engine_density_matches_reference_for_all_term_and_censoring_types(engine):
    y, row = FRAME.y.round(1), FRAME.id
    frame = FRAME.assign(
        low=y.where(row % 7 > 0) - 0.2 * (row % 7 == 2), high=y.where(row % 7 != 1)
    )
    formula = "interval(low, high) ~ x + s(w) + (x + f | g) + (1 | h)"
    data = MODEL.regress.build_dataset(build_model_frame(frame, formula, Censoring()), {}).data
    assert set(data["side"]) == {-1, 0, 1, 2}
    sampling = {"iterations": 300, "burn_in": 150, "chains": 1}
    (plan,) = load_example("smooth", fits=[engine], sampling=sampling).fits
    check = check_density(run_fit(plan, MODEL, data, 1, probe=True))
    assert check.status == DensityStatus.MATCHES, check.detail
