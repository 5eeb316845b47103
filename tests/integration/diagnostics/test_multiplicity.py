import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from crossbayes.diagnostics.convergence import assess_convergence
from crossbayes.results.draws import Draws, build_element_names
from crossbayes.results.fit import Fit, Record
from crossbayes.simulation.fast_rhat_ess import compute_fast_mixing_statistics


@pytest.fixture(scope="module")
def white_noise():
    values = np.random.default_rng(0).normal(size=(10_000, 4, 250)).transpose(1, 2, 0)
    return values, pd.DataFrame(compute_fast_mixing_statistics(values))


def assess_draws(values, statistics):
    names = build_element_names("x", (values.shape[2],))
    fit = Fit("f", Record(engine="e"), Draws(tuple(names), values))
    return assess_convergence(fit, statistics.assign(parameter=names))


def test_white_noise_in_10000_parameters_converges(white_noise):
    assert white_noise[1]["rhat"].max() > 1.01
    result = assess_draws(*white_noise)
    assert result.converged
    assert "of 10,000 parameters with R-hat above 1.01" in result.advice


@pytest.mark.parametrize(
    "add_fault",
    [
        lambda x: x + np.array([[0.7], [0], [0], [0]]),
        lambda x: x * np.array([[2.5], [1], [1], [1]]),
        lambda x: x + np.linspace(0, 1.2, 250),
        lambda x: lfilter([1], [1, -0.6], x),
    ],
    ids=["shift", "scale", "drift", "autocorrelation"],
)
def test_one_faulty_parameter_in_10000_is_the_only_one_reported(white_noise, add_fault):
    values, statistics = white_noise[0].copy(order="K"), white_noise[1].copy()
    values[:, :, 76] = add_fault(values[:, :, 76])
    statistics.iloc[76] = pd.DataFrame(compute_fast_mixing_statistics(values[:, :, [76]])).iloc[0]
    result = assess_draws(values, statistics)
    assert not result.converged
    assert all("for x[77]" in problem and "one of" not in problem for problem in result.problems)


@pytest.mark.parametrize(("parameter_count", "failure_count"), [(19, 1), (100, 6)])
def test_limits_are_exact_for_few_parameters_or_many_failures(
    white_noise, parameter_count, failure_count
):
    values, statistics = white_noise
    indices = [
        *statistics.query("rhat > 1.01").index[:failure_count],
        *statistics.query("rhat < 1.005").index[: parameter_count - failure_count],
    ]
    assert not assess_draws(values[:, :, indices], statistics.iloc[indices]).converged
