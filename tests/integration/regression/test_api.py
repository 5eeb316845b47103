import pickle

import arviz_stats
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import crossbayes
from crossbayes.regression import api
from crossbayes.regression.postprocess import pointwise_likelihood
from crossbayes.regression.postprocess.loo import compute_loo
from crossbayes.utils.errors import UserError

pytestmark = [pytest.mark.gibbs, pytest.mark.filterwarnings("ignore:Not converged")]
SHORT_SAMPLING = {"iterations": 300, "burn_in": 100, "chains": 2}


def simulate_frame(seed, rows=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "g": np.resize(["a", "b"], rows)})
    latent = 1 + frame.x + (frame.g == "b") + rng.normal(size=rows)
    limit = rng.choice([0.0, 1.0], rows)
    return frame.assign(y=np.maximum(latent, limit), below=latent <= limit, limit=limit)


@pytest.fixture(scope="module")
def fitted():
    return crossbayes.fit(simulate_frame(0), "y ~ x + g", lower="limit")


def test_result_supports_arviz_summary_and_loo(fitted):
    assert list(arviz_stats.summary(fitted).index) == ["Intercept", "x", "g=b", "sigma"]
    assert 2 < arviz_stats.loo(fitted).p < 6
    draw, frame = fitted.posterior.isel(chain=1, draw=7), simulate_frame(0)
    mean = (
        draw["Intercept"].item()
        + draw["x"].item() * frame.x
        + draw["g=b"].item() * (frame.g == "b")
    )
    normal = stats.norm(mean, draw["sigma"].item())
    expected = np.where(frame.below, normal.logcdf(frame.y), normal.logpdf(frame.y))
    np.testing.assert_allclose(fitted.log_likelihood["y"].isel(chain=1, draw=7), expected)


def test_result_round_trips_through_pickle_and_netcdf(tmp_path):
    fitted = crossbayes.fit(simulate_frame(0), "y ~ x + g", lower="limit", **SHORT_SAMPLING)
    pickled = pickle.loads(pickle.dumps(fitted))
    fitted.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    for restored in (pickled, xr.load_datatree(tmp_path / "fit.nc", engine="h5netcdf")):
        pd.testing.assert_frame_equal(crossbayes.effects(restored), crossbayes.effects(fitted))
        np.testing.assert_array_equal(restored.log_likelihood["y"], fitted.log_likelihood["y"])


def test_log_likelihood_is_thinned_or_omitted_above_max_cells(monkeypatch):
    monkeypatch.setattr(pointwise_likelihood, "MAX_CELLS", 60 * 1_000)
    thinned = crossbayes.fit(simulate_frame(0), "y ~ x", lower="limit")
    assert dict(thinned.log_likelihood.sizes) == {"chain": 4, "draw": 250, "row": 60}
    assert 1 < arviz_stats.loo(thinned).p < 5
    assert (
        "log_likelihood"
        not in crossbayes.fit(simulate_frame(0, 200), "y ~ x", lower="limit").children
    )


def test_predictions_match_simulated_rows(fitted):
    new = pd.DataFrame({"x": [-1.0], "g": ["b"], "limit": [0.5]}, index=["new"])
    predictions = crossbayes.predict(fitted, new, upper=2).set_index("scale")
    draws = {name: np.tile(x.values.ravel(), 20) for name, x in fitted.posterior.items()}
    mean = draws["Intercept"] - draws["x"] + draws["g=b"]
    latent = np.random.default_rng(0).normal(mean, draws["sigma"])
    is_uncensored = (latent > 0.5) & (latent < 2)
    expected = [
        latent.mean(),
        latent.clip(0.5, 2).mean(),
        latent[is_uncensored].mean(),
        is_uncensored.mean(),
    ]
    np.testing.assert_allclose(predictions["mean"][:4], expected, atol=0.015)
    interval = predictions.loc["latent_value", ["q2.5", "q97.5"]].astype(float)
    np.testing.assert_allclose(interval, np.quantile(latent, [0.025, 0.975]), atol=0.1)
    assert set(predictions["row"]) == {"new"}


def test_predict_reuses_fitted_scaling_and_log_response_gives_ratios():
    frame = simulate_frame(1).assign(y=lambda frame: np.exp(frame.y))
    fitted = crossbayes.fit(frame, "log(y) ~ scale(x)", lower=3, **SHORT_SAMPLING)
    slope = fitted.posterior["scale(x)"] / frame.x.std()
    ratio = crossbayes.effects(fitted).set_index("effect").loc["median_ratio", "mean"]
    assert ratio == pytest.approx(np.exp(slope).mean())
    predictions = crossbayes.predict(fitted, pd.DataFrame({"x": [frame.x.mean(), -50]}))
    means = predictions.set_index(["row", "scale"])["mean"]
    assert means[0, "latent_mean"] == pytest.approx(fitted.posterior["Intercept"].mean())
    assert means[1, "censored_mean"] == pytest.approx(np.log(3))


def test_user_prior_applies_to_reported_coefficient():
    priors = {"terms": {"Intercept": {"mean": 5, "sd": 1e-3}}, "tau": {"shape": 1e6, "rate": 4e6}}
    frame = simulate_frame(0).assign(x=lambda frame: frame.x + 10)
    posterior = crossbayes.fit(
        frame, "y ~ x", lower="limit", priors=priors, **SHORT_SAMPLING
    ).posterior
    assert posterior["Intercept"].mean() == pytest.approx(5, abs=0.01)
    assert posterior["sigma"].mean() == pytest.approx(2, abs=0.01)


def test_fit_warns_of_dropped_rows_separation_and_nonconvergence():
    frame = simulate_frame(0).assign(d=lambda frame: frame.below & (frame.x < 0))
    frame.loc[3, "x"] = np.nan
    with pytest.warns(UserWarning) as caught:
        crossbayes.fit(frame, "y ~ x + d", lower="limit", iterations=120, burn_in=0, chains=2)
    text = " ".join(str(warning.message) for warning in caught)
    for part in ("Dropped 1 row where 'x' is missing: 3", "do not bound d=True:", "Not converged"):
        assert part in text
    assert "`iterations`" in text


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"engine": "gibs"}, "Did you mean 'gibbs'"),
        ("y ~ x", {"chain": 2}, "Did you mean 'chains'"),
        ("y ~ x", {"side": "left"}, "`side` describes a column"),
        ("y ~ g", {"priors": {"terms": {"g": {"sd": 1}}}}, "no term 'g'"),
        ("y ~ x", {"priors": {"beta": {"mean": 1}}}, "priors.beta.sd: this is required"),
        ("y ~ x", {"engine": {}}, "this is required"),
        (
            "y ~ x",
            {"engine": {"engine": "gibbs", "sampling": {"chains": 2}}, "chains": 3},
            "`chains` is 3, and 2 in the engine's `sampling`",
        ),
        ("y ~ twin", {}, "fits y exactly"),
    ],
)
def test_invalid_argument_error_names_cause(formula, options, message):
    with pytest.raises(UserError, match=message):
        crossbayes.fit(simulate_frame(0).eval("twin = 3 * y"), formula, lower=0, **options)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"x": [1], "g": ["c"], "limit": [0]}, "Row 0, column 'g': 'c' is not a level"),
        ({"x": [np.nan], "g": ["a"], "limit": [0]}, "Row 0, column 'x': an empty cell"),
        ({"x": [1], "g": ["a"]}, "no column 'limit'"),
    ],
)
def test_invalid_new_row_error_names_cause(fitted, new, message):
    with pytest.raises(UserError, match=message):
        crossbayes.predict(fitted, pd.DataFrame(new))


def compute_estimates(frame, side="left"):
    """Return the mode, sds and effects at the mode, which have no Monte Carlo error."""
    options = {"censored": "below", "side": side, "engine": "laplace"}
    fitted = crossbayes.fit(frame, "y ~ x * g", **options)
    normal = fitted["normal"].to_dataset().to_dataframe()
    for name, mode in normal["mode"].items():
        group = "auxiliary" if name == "tau" else "posterior"
        fitted[group][name].values[:] = mode
    first_draws = fitted.isel(draw=slice(4), missing_dims="ignore")
    return normal, crossbayes.effects(first_draws).set_index(["term", "effect"])["mean"]


def assert_close(first, second, rtol=1e-4):
    np.testing.assert_allclose(first, second, rtol=rtol, atol=1e-5)


@pytest.mark.laplace
@settings(max_examples=6)
@given(st.integers(0, 999))
def test_estimates_are_invariant_to_row_order(seed):
    frame = simulate_frame(seed)
    for pair in zip(
        compute_estimates(frame),
        compute_estimates(frame.sample(frac=1, random_state=1)),
        strict=True,
    ):
        assert_close(*pair)


@pytest.mark.laplace
@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([1e-6, 1e3]), st.sampled_from([1e-3, 1e5]))
def test_estimates_are_equivariant_to_units(seed, y_unit, x_unit):
    frame = simulate_frame(seed)
    normal, effects = compute_estimates(frame)
    scaled, scaled_effects = compute_estimates(
        frame.assign(y=(frame.y + 1e4) * y_unit, x=frame.x * x_unit)
    )
    scaled.loc["Intercept", "mode"] -= 1e4 * y_unit
    units = [
        y_unit**-2 if n == "tau" else y_unit / (x_unit if "x" in n else 1) for n in normal.index
    ]
    assert_close(scaled.div(units, axis=0), normal)
    units = [
        (1 if "probability" in effect else y_unit) / (x_unit if term == "x" else 1)
        for term, effect in effects.index
    ]
    assert_close(scaled_effects / units, effects)


@pytest.mark.laplace
@settings(max_examples=6)
@given(st.integers(0, 999))
def test_estimates_are_equivariant_to_reflection(seed):
    frame = simulate_frame(seed)
    normal, effects = compute_estimates(frame)
    mirrored, mirrored_effects = compute_estimates(frame.assign(y=-frame.y), "right")
    assert_close(mirrored["sd"], normal["sd"])
    assert_close(
        mirrored["mode"], normal["mode"] * np.where(normal.index.isin(["tau", "sigma"]), 1, -1)
    )
    signs = [1 if "probability" in effect else -1 for _, effect in effects.index]
    assert_close(mirrored_effects, effects * signs)


def test_prior_conflict_warns_and_samples_dominant_mode():
    y = np.random.default_rng(0).normal(1000, 1, 40)
    priors = {"beta": {"mean": 0, "sd": 30}, "tau": {"shape": 1, "rate": 1}}
    with pytest.warns(UserWarning, match="prior for Intercept.* contradicts the data"):
        draws = crossbayes.fit({"y": y}, "y ~ 1", priors=priors).posterior["Intercept"]
    mu = np.linspace(-200, 1100, 200_000)  # with tau integrated out
    log_density = -21 * np.log(1 + 20 * (y.var() + (y.mean() - mu) ** 2)) - mu**2 / 1800
    exact = np.average(mu, weights=np.exp(log_density - log_density.max()))
    assert draws.mean() == pytest.approx(exact, abs=2)


def test_loo_is_reliable_for_rows_far_beyond_limit():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    fitted = crossbayes.fit({"x": x, "y": np.maximum(0, 30 * x + noise)}, "y ~ x", lower=0)
    result = compute_loo(api._restore_fit(fitted), seed=1)
    assert result.pareto_k[x < -0.2].max() < result.max_reliable_k
    assert arviz_stats.loo(fitted).elpd == pytest.approx(result.elpd, abs=0.3)


def test_predict_accepts_summary_row(fitted, tmp_path):
    (tmp_path / "new.csv").write_text("case,x,g\nlow,1,a\nhigh,3,a\naverage,2,a\n")
    assert crossbayes.predict(fitted, tmp_path / "new.csv", lower=0)["row"].nunique() == 3


def test_prior_sensitivity_is_a_warning_only_for_a_strong_prior(recwarn):
    crossbayes.fit(simulate_frame(0), "y ~ x + g", lower="limit")
    assert [str(warning.message) for warning in recwarn] == []
    priors = {"terms": {"x": {"mean": 0.5, "sd": 0.1}}}
    with pytest.warns(UserWarning, match=r"^prior matters: .* posterior of .*\bx\b"):
        crossbayes.fit(simulate_frame(0), "y ~ x + g", lower="limit", priors=priors)


def test_engine_warning_is_a_python_warning(tmp_path):
    path = tmp_path / "gibbs.py"
    path.write_text(
        "import warnings\n"
        "def chain(data, start, rng, sampling):\n"
        "    warnings.warn('proposal rejected')\n"
        "    draws = rng.gamma(9, 0.1, (sampling.kept, 3))\n"
        "    return {'beta': draws[:, :2], 'tau': draws[:, 2]}\n"
    )
    engine = {"engine": "gibbs", "model_file": str(path)}
    with pytest.warns(UserWarning) as caught:
        crossbayes.fit(simulate_frame(0), "y ~ x", lower=0, engine=engine, **SHORT_SAMPLING)
    assert "gibbs: proposal rejected" in [str(warning.message) for warning in caught]
