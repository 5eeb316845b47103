"""Fits of the bundled models."""

import numpy as np
import pytest
from scipy import stats

from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import load_dataset, load_example, run_single_fit

SHORT_SAMPLING = {"iterations": 3_000, "burn_in": 500}


@pytest.mark.parametrize("engine", mark_engines("numpyro", "jags"))
def test_eight_schools_matches_posteriordb(engine):
    priors = {"mu": {"mean": 0, "sd": 5}, "tau": {"scale": 5}}
    draws = run_single_fit(load_example("eight_schools", priors=priors, fits=[engine])).draws
    # Four times the joint Monte Carlo error of posteriordb's draws and of these.
    assert draws["mu"].mean() == pytest.approx(4.4105, abs=0.16)
    assert draws["tau"].mean() == pytest.approx(3.6021, abs=0.16)


@pytest.mark.laplace
def test_the_predictive_draw_is_seeded_and_has_the_models_distribution():
    first, repeated, other = (
        run_single_fit(load_example("nb10", fits=["laplace"], seed=seed)).draws
        for seed in (1, 1, 2)
    )
    assert first.names == ("mu", "nu", "sigma", "y_new")
    assert np.array_equal(first["y_new"], repeated["y_new"])
    assert not np.isin(other["y_new"], first["y_new"]).any()
    probabilities = stats.t.cdf(first["y_new"], first["nu"], first["mu"], first["sigma"])
    assert stats.kstest(probabilities.ravel(), "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    ("name", "simulate"),
    [
        ("normal", {"n": 400, "mu": 2, "sigma": 0.5}),
        ("nb10", {"n": 400, "mu": 2, "sigma": 3}),
        ("eight_schools", {"se": [1] * 60, "tau": 3}),
    ],
)
@pytest.mark.laplace
def test_fit_recovers_true_values(name, simulate):
    study = load_example(
        name, data={"simulate": simulate}, fits=["laplace"], sampling=SHORT_SAMPLING
    )
    dataset = load_dataset(study)
    posterior = Posterior.from_model(study.model, dataset.data)
    assert np.array_equal(load_dataset(study).data["y"], dataset.data["y"])
    truth = posterior.flatten({key: [value] for key, value in dataset.truth.items()})
    points = posterior.extract_points(run_single_fit(study).all_draws)
    assert (np.abs(points.mean(axis=0) - truth) < 4 * points.std(axis=0)).all()


@pytest.mark.jags
def test_remedies_are_recorded_for_variant_but_not_model_file():
    model_file = str(find_model("hierarchical_normal").get_file_path("model.bug", "centred"))
    specs = [{"variant": "centred"}, {"model_file": model_file}, {}]
    fits = [
        run_single_fit(
            load_example(
                "eight_schools", fits=[{"engine": "jags", **spec}], sampling=SHORT_SAMPLING
            )
        )
        for spec in specs
    ]
    assert [list(fit.record.remedies) for fit in fits] == [["divergences"], [], []]
