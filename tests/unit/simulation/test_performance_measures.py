import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.simulation.performance_measures import (
    compute_performance,
    compute_relative_precision,
    compute_required_replicates,
)
from crossbayes.simulation.tables import build_failure_rows, build_performance_rows

ESTIMATE = np.array([0.62, 0.31, 0.95, 0.48, 0.12, 0.71, 0.55, 1.20])
SE = np.array([0.20, 0.25, 0.21, 0.30, 0.18, 0.22, 0.29, 0.24])
OTHER = np.array([0.70, 0.15, 1.10, 0.60, 0.05, 0.55, 0.80, 1.45])
# Computed in base R, by the formulas of Morris, White and Crowther, for a truth of 0.5.
EXPECTED = {
    "bias": (0.1175000000, 0.1212987752),
    "empirical_se": (0.3430847459, 0.0916932553),
    "model_se": (0.2395568826, 0.0152443988),
    "relative_error_model_se": (-0.3017559496, 0.1918305147),
    "mse": (0.1168000000, 0.0592032637),
    "rmse": (0.3417601498, 0.0866152237),
    "coverage": (0.6250000000, 0.1711632992),
    "bias_eliminated_coverage": (0.7500000000, 0.1530931089),
    "interval_width": (0.9261000000, 0.0587708261),
    "power": (0.5000000000, 0.1767766953),
}
RELATIVE_PRECISION = (0.8022938285, 0.4075409171)


def compute_measures(truth, estimate, se):
    return compute_performance(truth, estimate, se, estimate - 1.96 * se, estimate + 1.96 * se)


def test_measures_match_r():
    actual = compute_measures(np.full(8, 0.5), ESTIMATE, SE)
    assert actual.keys() == EXPECTED.keys()
    for name, expected in EXPECTED.items():
        assert actual[name] == pytest.approx((*expected, 8), abs=1e-9), name
    assert compute_relative_precision(ESTIMATE, OTHER) == pytest.approx((*RELATIVE_PRECISION, 8))


def test_mcse_matches_sd_over_repeated_studies():
    rng = np.random.default_rng(1)
    studies = []
    for _ in range(1500):
        se = rng.uniform(0.7, 0.9, 300)
        error, other = rng.multivariate_normal([0.2, 0], [[1, 0.6], [0.6, 1.5]], 300).T
        actual = compute_measures(np.ones(300), 1 + error, se)
        studies.append(actual | {"relative_precision": compute_relative_precision(error, other)})
    for name in studies[0]:
        values, errors, _ = np.array([study[name] for study in studies]).T
        assert errors.mean() == pytest.approx(values.std(), rel=0.07), name


@given(st.lists(st.floats(-1e3, 1e3), min_size=8, max_size=8))
def test_a_truth_that_varies_changes_only_power(shifts):
    actual = compute_measures(0.5 + np.array(shifts), ESTIMATE + shifts, SE)
    for name in EXPECTED.keys() - {"power"}:
        assert actual[name][:2] == pytest.approx(EXPECTED[name], abs=1e-9)


def test_one_replicate_has_undefined_sd():
    actual = compute_measures(np.zeros(1), np.ones(1), np.ones(1))
    assert actual["bias"].value == 1
    assert np.isnan([actual["bias"].mcse, actual["empirical_se"].value]).all()


def test_required_replicates_for_coverage():
    assert compute_required_replicates(np.sqrt(0.95 * 0.05), 0.005) == 1900


def make_replicate_frame(estimate, failed=()):
    rows = pd.DataFrame({"replicate": range(1, 9), "seed": 5, "parameter": "a", "truth": 0.5})
    rows = rows.assign(mean=estimate, sd=SE, seconds=2.0, redrawn=np.nan, failure=None)
    rows = rows.assign(**{"q2.5": estimate - 1, "q97.5": estimate + 1})
    rows["converged"] = pd.Series([False, False, *[True] * 6], dtype=object)
    is_failed = rows["replicate"].isin(failed)
    rows.loc[is_failed, rows.columns[2:]] = None
    rows.loc[is_failed, "failure"] = "It crashed."
    return rows


def test_failures_are_counted_and_unconverged_replicates_kept():
    _, reference = build_performance_rows(make_replicate_frame(OTHER, failed=[3]), None)
    rows, _ = build_performance_rows(make_replicate_frame(ESTIMATE, failed=[7, 8]), reference)
    actual = {row["measure"]: (row["value"], row["replicates"]) for row in rows}
    assert actual["failure"] == (2 / 8, 8)
    assert actual["non_convergence"] == (2 / 6, 6)
    assert actual["bias"] == pytest.approx((ESTIMATE[:6].mean() - 0.5, 6))
    shared = [0, 1, 3, 4, 5]
    gain = OTHER[shared].var() / ESTIMATE[shared].var() - 1
    assert actual["relative_precision"] == pytest.approx((gain, 5))
    assert build_failure_rows(make_replicate_frame(OTHER, [3])) == [
        {"replicate": 3, "seed": 5, "cause": "It crashed."}
    ]
