import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.config.loader import read_study
from crossbayes.model.hooks import DensityHooks
from crossbayes.model.parameter import Parameter
from crossbayes.model.posterior import Posterior
from crossbayes.regression.families.normal import log_interval_probability
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import FitError
from crossbayes.utils.install_paths import DEFAULT_STUDY, ROOT_DIRECTORY

BOUNDED = {
    "unbounded": Parameter((2,)),
    "above": Parameter(lower=1),
    "below": Parameter(upper=-3),
    "between": Parameter(lower=2, upper=12),
}


@pytest.fixture(scope="module")
def tobit():
    study = check_study(read_study(DEFAULT_STUDY), ROOT_DIRECTORY)
    dataset = study.model.data.load(study.settings.data, study.settings.priors, 20)
    return Posterior.from_model(study.model, dataset.data)


def test_tobit_density_includes_normalizing_constants(tobit):
    points = np.array([[-2, 2, 1], [1, 1, 2], [30, 10, 4], [0, 0, -1]], float)
    expected = [-146.2497770906514, -235.91821620088373, -492422.22159826296, -np.inf]
    np.testing.assert_allclose(tobit.log_density(points), expected, rtol=1e-13)


def test_tobit_guess_whitens_posterior_at_mode(tobit):
    centre, scale = tobit.guess
    z = 0.01 * np.random.default_rng(1).normal(size=(20, 3))
    drop = tobit.log_density_unconstrained(centre + z @ scale.T) - tobit.log_density_unconstrained(
        centre[None]
    )
    np.testing.assert_allclose(drop, -(z**2).sum(axis=1) / 2, atol=2e-5)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (9, 10, -43.6282166323),
        (-10, -9, -43.6282166323),
        (40, 41, -804.608442),
        (6, np.inf, -20.73676895),
        (-np.inf, -40, -804.608442014),
    ],
)
def test_normal_interval_probability_is_accurate_in_tails(low, high, expected):
    assert log_interval_probability(np.array(low), np.array(high)) == pytest.approx(
        expected, rel=1e-9
    )


@given(st.lists(st.floats(-5, 5), min_size=5, max_size=5))
def test_transforms_invert_and_have_the_stated_jacobian(values):
    posterior = Posterior(DensityHooks(lambda data: BOUNDED, None, None), {})
    unconstrained = np.array([values])
    point = posterior.constrain(unconstrained)
    assert posterior.contains(point).all()
    np.testing.assert_allclose(posterior.unconstrain(point), unconstrained, atol=1e-9)
    derivatives = (
        posterior.constrain(unconstrained + 1e-5) - posterior.constrain(unconstrained - 1e-5)
    ) / 2e-5
    np.testing.assert_allclose(
        posterior.compute_constrain_derivative(unconstrained), derivatives, rtol=1e-6
    )
    np.testing.assert_allclose(
        posterior.log_jacobian(unconstrained), np.log(abs(derivatives)).sum(), atol=1e-6
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"log_prior": lambda v, d: v["x"].sum()}, "never over all axes"),
        ({"log_prior": lambda v, d: v["x"][:, 0] + v["x"][:, 1].sum()}, "never over all axes"),
        ({"log_likelihood": lambda v, d: v["x"] - v["x"].sum()}, "never over all axes"),
        ({"log_prior": lambda v, d: v["x"]}, r"log_prior gave the shape \(3, 2\)"),
        ({"log_likelihood": lambda v, d: v["x"].sum(axis=1)}, "Do not sum it"),
    ],
)
def test_density_with_wrong_shape_is_rejected(change, message):
    functions = {
        "parameters": lambda d: {"x": Parameter(shape=2)},
        "log_prior": lambda v, d: 0.0,
        "log_likelihood": lambda v, d: v["x"],
    } | change
    with pytest.raises(FitError, match=message):
        Posterior(DensityHooks(**functions), {}).log_density(np.ones((3, 2)))
