"""The bundled models' reference densities, data and simulators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crossbayes.model.hook_loader import import_file
from crossbayes.model.loader import find_model, list_bundled_models
from crossbayes.model.posterior import Posterior
from crossbayes.regression.censoring.response_data import build_response_data
from crossbayes.utils.errors import UserError
from tests.helpers.studies import load_dataset, load_example


def find_names_without_moment(posterior, order):
    return [name for name, index in posterior.get_tail_indices().items() if index <= order]


def build_posterior(study):
    return Posterior.from_model(study.model, load_dataset(study).data)


def test_normal_density_matches_scipy():
    posterior = build_posterior(load_example("normal"))
    prior = stats.norm.logpdf(-1.2, 1, 2) + stats.gamma.logpdf(0.7, 1, scale=1 / 2)
    expected = prior + stats.norm.logpdf(posterior.data["y"], -1.2, 0.7).sum()
    assert posterior.log_density(np.array([[-1.2, 0.7]])) == pytest.approx(expected)


@given(st.floats(390, 420), st.floats(0.5, 20), st.floats(2.01, 11.99))
def test_student_t_density_matches_scipy(mu, sigma, nu):
    posterior = build_posterior(load_example("nb10"))
    prior = stats.norm.logpdf(mu, 0, 1000) + stats.gamma.logpdf(sigma**-2, 0.001, scale=1000)
    expected = prior - np.log(10) + stats.t.logpdf(posterior.data["y"], nu, mu, sigma).sum()
    assert posterior.log_density(np.array([[mu, sigma**-2, nu]])) == pytest.approx(expected)


def test_hierarchical_density_matches_scipy():
    priors = {"mu": {"mean": 1, "sd": 5}, "tau": {"scale": 4}}
    posterior, theta = build_posterior(load_example("three_schools", priors=priors)), [9, 4, -2]
    expected = stats.norm.logpdf(3, 1, 5) + stats.halfcauchy.logpdf(7, scale=4)
    expected += stats.norm.logpdf(theta, 3, 7).sum()
    expected += stats.norm.logpdf([28, 8, -3], theta, [15, 10, 16]).sum()
    assert posterior.log_density(np.array([[3, 7, *theta]])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "quantiles", "power"),
    [
        ("eight_schools", (0.2426969, 5.238515, 20.75246), 7),
        ("three_schools", (0.9556162, 23.04855, 571.2468), 2),
    ],
)
def test_tau_marginal_matches_reference_quantiles(name, quantiles, power):
    study = load_example(name)
    marginal, data = import_file(study.model.directory / "marginal.py"), load_dataset(study).data
    assert marginal.compute_tau_quantiles(data, [0.025, 0.5, 0.975]) == pytest.approx(
        quantiles, rel=1e-3
    )
    assert marginal.compute_tau_tail_power(data) == power


@pytest.mark.parametrize(
    ("studies", "priors", "no_mean", "no_sd"),
    [
        (3, {}, ["mu", "tau"], ["mu", "tau"]),
        (4, {}, [], ["mu", "tau"]),
        (5, {}, [], []),
        (3, {"mu": {"mean": 0, "sd": 5}}, [], ["tau"]),
        (3, {"tau": {"scale": 5}}, [], []),
    ],
)
def test_few_studies_leave_moments_undefined(studies, priors, no_mean, no_sd):
    data = {"simulate": {"se": [10] * studies}}
    posterior = build_posterior(load_example("three_schools", data=data, priors=priors))
    assert find_names_without_moment(posterior, 1) == no_mean
    assert find_names_without_moment(posterior, 2) == no_sd


@pytest.mark.parametrize(("lower", "expected"), [(1, [1, 2]), (1.5, [2]), (2, [2]), (2.5, [])])
def test_predictive_moments_exist_only_below_nu_lower_bound(lower, expected):
    priors = load_example("nb10").settings.priors | {"nu": {"lower": lower, "upper": 12}}
    posterior = build_posterior(load_example("nb10", priors=priors))
    assert [order for order in (1, 2) if find_names_without_moment(posterior, order)] == expected


@pytest.mark.parametrize(
    ("exact_rows", "no_mean", "no_sd"),
    [(0, ["sigma2"], ["sigma", "sigma2"]), (1, [], ["sigma2"]), (2, [], ["sigma2"]), (3, [], [])],
)
def test_few_exact_rows_leave_tobits_variance_without_moments(exact_rows, no_mean, no_sd):
    study = load_example("common_mistakes", fits=["laplace"])
    data = load_dataset(study).data
    lower = np.where(np.arange(100) < exact_rows, data["upper"], -np.inf)
    posterior = Posterior.from_model(study.model, data | build_response_data(lower, data["upper"]))
    assert find_names_without_moment(posterior, 1) == no_mean
    assert find_names_without_moment(posterior, 2) == no_sd


@pytest.mark.parametrize("name", list_bundled_models())
def test_each_model_has_readme_simulator_and_implementations(name):
    files = ["README.md", "simulate.py", "model.stan", "pymc_model.py", "numpyro_model.py"]
    assert [file for file in files if not find_model(name).get_file_path(file).is_file()] == []


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("nb10", {"fits": ["gibbs"]}, "gibbs cannot fit .* nu has no standard"),
        ("kidney", {"fits": ["laplace"]}, "laplace cannot fit .* no mode"),
        ("kidney", {"fits": ["jags"]}, "has no model.bug"),
        ("normal", {"priors": {}}, r"priors.mu: this is required"),
        ("normal", {"data": {}}, "exactly one of `values`, `file`, `simulate`"),
        ("normal", {"data": {"values": [1, 1]}}, "two distinct values"),
        ("normal", {"data": {"file": "data/kidney.csv"}}, "Name the column"),
        ("eight_schools", {"data": {"simulate": {"se": [1, 2]}}}, "there is no posterior"),
        ("eight_schools", {"data": {"file": "data/eight_schools.csv", "se": "y"}}, "Row 4.*'-3'"),
    ],
)
def test_invalid_study_error_names_cause(name, changes, message):
    with pytest.raises(UserError, match=message):
        load_dataset(load_example(name, **changes))


@pytest.mark.parametrize("label", ["Total (95% CI)", "Overall", "RE Model", "Random effects model"])
def test_pooled_estimate_row_is_rejected(tmp_path, label):
    rows = ["trial,y,se", "Oslo,1,2", "Total Care trial,2,1", "Lima,0,1", f"{label},1.1,0.7"]
    (tmp_path / "d.csv").write_text("\n".join(rows))
    with pytest.raises(UserError, match=r"Row 5.*pooled result"):
        load_dataset(load_example("eight_schools", data={"file": str(tmp_path / "d.csv")}))
