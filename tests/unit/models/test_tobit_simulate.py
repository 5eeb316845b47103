import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import ndtr
from scipy.stats import gamma, kstest, norm

from crossbayes.model.hook_loader import import_file
from crossbayes.model.loader import find_model
from crossbayes.utils.errors import UserError

TOBIT = find_model("tobit")
PRIORS = {"beta": {"mean": 1, "sd": 10}, "tau": {"shape": 2, "rate": 0.1}}


def simulate_dataset(seed, **settings):
    block = TOBIT.settings.Data(simulate=settings).model_dump(mode="json")
    return TOBIT.data.load(block, PRIORS, seed)


@given(st.floats(0.001, 0.999), st.floats(-20, 20), st.floats(0.2, 50))
def test_latent_quantile_matches_quadrature(proportion, slope, sigma):
    limit = import_file(TOBIT.directory / "simulate.py").compute_latent_quantile(
        proportion, (3.0, slope), (1.5, 3.0), sigma
    )
    actual = quad(lambda x: ndtr((limit - 3 - slope * x) / sigma), 1.5, 3)[0] / 1.5
    assert actual == pytest.approx(proportion, abs=1e-7)


@pytest.mark.parametrize(
    ("coefficients", "precision"), [([5], 1), ([1e8, 2, -7, 0], 4), ([0, 1], 1e14)]
)
def test_censored_proportion_matches_setting(coefficients, precision):
    data = simulate_dataset(
        1, n=200_000, censoring=0.3, coefficients=coefficients, precision=precision
    ).data
    assert data["censored"].mean() == pytest.approx(0.3, abs=0.004)


def test_true_values_follow_prior_with_fixed_censored_proportion():
    datasets = [
        simulate_dataset(seed, n=20, from_prior=True, censoring=0.3) for seed in range(1000)
    ]
    assert {dataset.data["censored"].sum() for dataset in datasets} == {6}
    beta, tau = (np.ravel([d.truth[name] for d in datasets]) for name in ("beta", "tau"))
    assert kstest(beta, norm(1, 10).cdf).pvalue > 0.001
    assert kstest(tau, gamma(2, scale=10).cdf).pvalue > 0.001
    # The limit is an observed value, so it adds no information on the true values.
    assert all(d.data["y"].min() == d.data["y"][d.data["censored"] == 0].min() for d in datasets)


def test_fully_censored_datasets_are_redrawn_and_counted():
    datasets = [simulate_dataset(seed, from_prior=True) for seed in range(200)]
    assert not any(dataset.data["censored"].all() for dataset in datasets)
    assert 0.3 < np.mean([dataset.metadata["redrawn"] for dataset in datasets]) < 1
    with pytest.raises(UserError, match="wholly censored"):
        simulate_dataset(1, from_prior=True, limit=1e6)


def test_shortcuts_return_exact_rows():
    data = simulate_dataset(1, censoring=0.4).data
    is_observed, shortcuts = data["censored"] == 0, TOBIT.shortcuts.SHORTCUTS
    for name, rows in (("drop_censored", is_observed), ("limit_as_value", slice(None))):
        changed = shortcuts[name](data)
        assert not changed["side"].any()
        assert changed["n"] == len(data["y"][rows])
        assert (changed["X"] == data["X"][rows]).all()
        assert (changed["lower"] == data["y"][rows]).all()
