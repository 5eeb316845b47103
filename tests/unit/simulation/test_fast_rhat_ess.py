import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from crossbayes.diagnostics.rhat_ess import compute_mixing_statistics
from crossbayes.diagnostics.tables.summary import QUANTILES, compute_estimates
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.simulation.fast_rhat_ess import compute_fast_mixing_statistics


@st.composite
def generate_chains(draw):
    shape = draw(st.integers(1, 4)), draw(st.integers(8, 50) | st.integers(900, 1100))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    autocorrelation = draw(st.sampled_from([-0.9, 0, 0.5, 0.99, 1]))
    values = lfilter([1], [1, -autocorrelation], rng.normal(size=shape))
    return (3 * values).round() if draw(st.booleans()) else values


@settings(max_examples=200)
@given(generate_chains())
def test_statistics_match_arviz(values):
    expected = compute_mixing_statistics(values[:, :, None])
    for name, actual in compute_fast_mixing_statistics(values[:, :, None]).items():
        assert actual.item() == pytest.approx(expected[name].item(), rel=1e-9, nan_ok=True), name


@pytest.mark.parametrize("invalid_value", [np.nan, np.inf])
@pytest.mark.parametrize("compute", [compute_mixing_statistics, compute_fast_mixing_statistics])
def test_invalid_or_constant_parameter_gives_nan_only_for_itself(invalid_value, compute):
    values = np.random.default_rng(1).normal(size=(2, 100, 3))
    values[1, 7, 0], values[:, :, 1] = invalid_value, 4
    for statistics in compute(values).values():
        assert np.isnan(statistics).tolist() == [True, True, False]


@given(generate_chains())
def test_quantiles_match_numpy_without_mutating_draws(values):
    before = values.copy()
    actual = compute_estimates(Fit("f", Record(engine="e"), Draws(("a",), values[:, :, None])))
    for name, level in QUANTILES.items():
        assert actual[name].item() == pytest.approx(np.quantile(before, level), abs=1e-12)
    assert (values == before).all()
