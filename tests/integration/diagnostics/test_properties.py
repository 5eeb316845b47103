"""Property-based tests of all public diagnostics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from crossbayes import diagnostics
from tests.helpers.diagnostic_cases import BY_PARAMETER, SCALE_INVARIANT, simulate_chains


@given(st.integers(0, 99), st.integers(-250, 250), st.floats(-1e4, 1e4))
def test_results_are_invariant_to_shift_and_scale(seed, power, shift):
    values = simulate_chains(seed=seed)
    rescaled = (values + np.array([shift, 0])) * [10.0**power, 1e-9]
    for function, columns in SCALE_INVARIANT.items():
        expected = function(values)[columns]
        assert expected.notna().all(axis=None)
        assert_allclose(function(rescaled)[columns], expected, rtol=1e-6, atol=1e-9)


@given(st.integers(0, 999), st.integers(1, 130), st.integers(1, 3), st.floats(0, 0.5))
@pytest.mark.filterwarnings("error")
def test_every_undefined_value_has_a_note(seed, draw_count, chain_count, probability):
    values = np.random.default_rng(seed).random((chain_count, draw_count, 2)) < probability
    for function, columns in BY_PARAMETER.items():
        settings = {"q": 0.4, "r": 0.2} if function is diagnostics.raftery_lewis else {}
        table = function(values, **settings)
        missing = ~np.isfinite(table[columns]).all(axis=1)
        assert (table.note[missing] != "").all()
        assert not table[missing].select_dtypes(bool).any(axis=None)
