import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import binom

from crossbayes.simulation.rank_uniformity import (
    classify_miscalibration,
    compute_ecdf_positions,
    compute_p_value,
    compute_simultaneous_band,
    count_ranks_below,
)


def test_p_values_match_exhaustive_enumeration():
    total, draws = 6, 3
    outcomes = np.array(list(itertools.product(range(draws + 1), repeat=total)))
    counts = np.array([count_ranks_below(ranks, draws) for ranks in outcomes])
    positions = compute_ecdf_positions(draws)
    tails = np.minimum(
        binom.cdf(counts, total, positions), binom.sf(counts - 1, total, positions)
    ).min(1)
    for i in np.unique(tails, return_index=True)[1]:
        assert compute_p_value(outcomes[i], draws) == pytest.approx(
            (tails <= tails[i] * 1.000001).mean()
        )


@pytest.mark.parametrize("total", [200, 100_000])
def test_uniform_ranks_cross_band_at_rate_alpha(total):
    counts = np.random.default_rng(2).multinomial(total, [0.01] * 100, 20_000).cumsum(1)[:, :-1]
    low, high = compute_simultaneous_band(total, 99, 0.05)
    assert ((counts < low) | (counts > high)).any(axis=1).mean() == pytest.approx(0.05, abs=0.005)


@given(st.integers(0, 1000), st.floats(0, 0.6))
def test_band_crossing_is_equivalent_to_p_value_below_alpha(seed, shift):
    ranks = (100 * ndtr(np.random.default_rng(seed).normal(shift, 1, 150))).astype(int)
    counts, (low, high) = count_ranks_below(ranks, 99), compute_simultaneous_band(150, 99, 0.0025)
    assert ((counts < low) | (counts > high)).any() == (compute_p_value(ranks, 99) < 0.0025)


@pytest.mark.parametrize(
    ("mean", "sd", "expected"),
    [(1, 1, "too high"), (-1, 1, "too low"), (0, 0.4, "too narrow"), (0, 2.5, "too wide")],
)
def test_miscalibration_is_detected_and_classified(mean, sd, expected):
    rng = np.random.default_rng(3)
    ranks = (rng.normal(mean, sd, (200, 99)) < rng.normal(size=(200, 1))).sum(axis=1)
    assert compute_p_value(ranks, 99) < 1e-5
    assert classify_miscalibration(ranks, 99) == expected
