import numpy as np
import pytest

from crossbayes.diagnostics.funnel import find_funnel_pairs
from crossbayes.results.draws import Draws


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("divergence_count", [3, 100])
def test_funnel_is_found_among_hundreds_of_parameters(seed, divergence_count):
    rng = np.random.default_rng(seed)
    shape = (4, 1000)
    mu, tau = rng.normal(8, 5, shape), rng.exponential(6, shape)
    variables = {
        "noise": rng.normal(size=(*shape, 200)),
        "rate": rng.exponential(size=(*shape, 20)),
        "mu": mu,
        "fixed": np.ones(shape),
        "tau": tau,
        "theta": mu[..., None] + tau[..., None] * rng.normal(size=(*shape, 8)),
    }
    diverging = np.zeros(shape, dtype=bool)
    diverging.flat[rng.choice(np.flatnonzero(tau < 1.5), divergence_count, replace=False)] = True
    pairs = find_funnel_pairs(Draws.from_variables(variables, {"diverging": diverging}), 3)
    assert [(name[:5], scale) for name, scale in pairs] == [("theta", "tau")] * 3


def test_parameter_is_not_paired_with_its_square():
    sd = np.random.default_rng(0).exponential(size=(2, 500))
    draws = Draws.from_variables({"sd": sd, "variance": sd**2}, {"diverging": sd < 0.01})
    assert find_funnel_pairs(draws, 3) == []
