import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.comparison.tables import build_efficiency_table
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

RANDOM_WALK = np.random.default_rng(5).normal(size=(2, 400, 1)).cumsum(axis=1)


def build_fit(values, name="f", seconds=1.0):
    return Fit(name, Record(engine="e", sampling_seconds=seconds), Draws(("a",), values))


@given(st.integers(-30, 30))
def test_mixing_statistics_are_scale_equivariant(power):
    unscaled, scaled = (
        build_summary_table([build_fit(v)]).iloc[0]
        for v in (RANDOM_WALK, RANDOM_WALK * 10.0**power)
    )
    assert scaled["mcse_mean"] == pytest.approx(
        unscaled["mcse_mean"] * 10.0**power, rel=1e-9, abs=0
    )
    for column in ("ess_bulk", "ess_tail", "rhat"):
        assert scaled[column] == pytest.approx(unscaled[column], rel=1e-4)


def test_one_drifting_chain_has_a_large_rhat():
    assert build_summary_table([build_fit(RANDOM_WALK[:1])])["rhat"].item() > 1.1


def test_stuck_chains_have_no_ess():
    stuck = np.broadcast_to([[[1.0]], [[2.0]]], (2, 100, 1))
    assert build_summary_table([build_fit(stuck)])[["ess_bulk", "rhat"]].isna().all(axis=None)


def test_efficiency_ranks_only_fits_that_agree():
    fits = [
        build_fit(RANDOM_WALK, name, s)
        for name, s in [("wrong", 0.1), ("slow", 4.0), ("fast", 2.0)]
    ]
    verdicts = {"fit": ["wrong", "slow", "fast"], "verdict": ["differs", "agrees", "agrees"]}
    table = build_efficiency_table(fits, build_summary_table(fits), pd.DataFrame(verdicts))
    assert table["rank"].tolist() == [pd.NA, 2, 1]
    assert table["ess_per_second"][1] == table["min_ess_bulk"][1] / 4
