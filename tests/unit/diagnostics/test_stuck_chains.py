import numpy as np
import pytest

from crossbayes.diagnostics.convergence import assess_convergence
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record


def generate_noise():
    return np.random.default_rng(0).normal(size=(4, 1000, 3))


def assess_draws(values, **settings):
    fit = Fit("f", Record(engine="e", settings=settings), Draws(("a", "b", "c"), values))
    return assess_convergence(fit, build_summary_table([fit]))


@pytest.mark.parametrize("settings", [{}, {"iterations": 2000, "burn_in": 1000}])
@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (np.s_[2], "chain 3 is stuck in every parameter;"),
        (np.s_[1, :, 1], "chain 2 is stuck in b;"),
        (np.s_[1:3, :, :2], "chains 2 and 3 are stuck in a and b;"),
        (np.s_[0, 200:600, 2], "chain 1 is stuck in c from iteration 201 to 600"),
    ],
)
def test_advice_names_stuck_chain_and_does_not_lengthen_run(selection, expected, settings):
    values = generate_noise()
    values[selection] = 0.3
    result = assess_draws(values, **settings)
    assert not result.converged
    assert expected in result.advice
    assert "sampling.iterations" not in result.advice
    assert "times as long" not in result.advice


def test_stuck_interval_fails_although_rhat_and_ess_pass():
    values = generate_noise()
    values[0, 300:400, 0] = 0.67
    assert assess_draws(values).problems == ("chain 1 is stuck in a from iteration 301 to 400",)


def test_chain_with_collapsed_step_size_is_stuck():
    values = generate_noise()
    values[3] = 0.5 + 1e-7 * values[3].cumsum(axis=0)
    assert "chain 4 is stuck in every parameter" in assess_draws(values).advice


def test_chains_constant_at_different_values_are_stuck():
    values = generate_noise()
    values[:, :, 0] = values[:, :1, 0]
    assert assess_draws(values).problems == ("chains 1, 2, 3 and 4 are stuck in a",)


@pytest.mark.parametrize("transform", [np.round, lambda x: np.round(x, 2)])
def test_stuck_chain_is_found_in_discrete_or_rounded_parameter(transform):
    values = transform(generate_noise())
    values[1, :, 0] = 1
    assert "chain 2 is stuck in a;" in assess_draws(values).advice


@pytest.mark.parametrize("probability", [0.0005, 0.003, 0.02, 0.5])
def test_discrete_and_spike_and_slab_parameters_are_not_stuck(probability):
    rng, values = np.random.default_rng(1), generate_noise()
    values[:, :, 0] = rng.random((4, 1000)) < probability
    values[:, :, 1] *= rng.random((4, 1000)) < probability
    values[:, :, 2] = rng.poisson(probability, (4, 1000)) / 10
    assert "stuck" not in assess_draws(values).advice


def test_metropolis_rejections_are_not_stuck():
    is_accepted = np.random.default_rng(2).random(1000) < 0.1
    assert "stuck" not in assess_draws(generate_noise()[:, is_accepted.cumsum()]).advice


def test_advice_names_chains_in_separate_modes():
    values = generate_noise()
    values[:, :, 1] = 0.04 * values[:, :, 1] + np.array([[3], [-3], [3], [3]])
    advice = assess_draws(values).advice
    assert "separate modes of b (chain 2 near -" in advice
    assert "chains 1, 3 and 4 near " in advice
    assert "times as long" not in advice


def test_random_walk_advice_suggests_longer_run():
    advice = assess_draws(generate_noise().cumsum(axis=1)).advice
    assert "times as long" in advice
    assert "modes" not in advice
    assert "stuck" not in advice
