"""Newton's method by finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.model.optimization import MAX_PARAMETERS, find_mode
from crossbayes.utils.errors import FitError


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_find_mode_recovers_normal_moments_in_any_units(seed, size):
    rng = np.random.default_rng(seed)
    units = 10 ** rng.uniform(-4, 4, size)
    root = units[:, None] * (np.eye(size) + np.tril(rng.normal(size=(size, size)), -1))
    mean = units * rng.normal(0, 10, size)

    def log_density(points):
        return -0.5 * (np.linalg.solve(root, (points - mean).T) ** 2).sum(axis=0)

    mode, scale = find_mode(log_density, np.zeros(size), np.eye(size))
    whitened = np.linalg.solve(root, scale)
    np.testing.assert_allclose(np.linalg.solve(root, mode - mean), 0, atol=1e-5)
    np.testing.assert_allclose(whitened @ whitened.T, np.eye(size), atol=1e-5)


@pytest.mark.parametrize(
    "log_density",
    [
        lambda p: -((p[:, 0] + p[:, 1]) ** 2),
        lambda p: p[:, 0] ** 2 - p[:, 1] ** 2,
        lambda p: p[:, 0] - p[:, 1] ** 2,
    ],
    ids=["ridge", "saddle", "slope"],
)
def test_find_mode_raises_without_a_mode(log_density):
    with pytest.raises(FitError, match="Hessian"):
        find_mode(log_density, np.zeros(2), np.eye(2))


def test_find_mode_rejects_too_many_parameters():
    size = MAX_PARAMETERS + 1
    with pytest.raises(FitError, match="up to 600 parameters"):
        find_mode(lambda p: -(p**2).sum(axis=1), np.zeros(size), np.eye(size))
