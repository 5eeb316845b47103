"""Truncated-normal formulas against their textbook forms in 120-digit decimal arithmetic."""

from decimal import Decimal

import numpy as np
import pytest

from crossbayes.regression.censoring.response_data import classify_censoring
from crossbayes.regression.families.normal import NORMAL, compute_truncated_quantiles
from crossbayes.regression.posterior_mode import _compute_row_derivatives
from tests.helpers.normal_oracle import (
    DISTANCES,
    compute_expectations,
    compute_probability,
    compute_survival,
    generate_cases,
    use_high_precision,
)

STEP = Decimal("1e-25")  # of central differences


@pytest.fixture(autouse=True)
def high_precision():
    with use_high_precision():
        yield


def to_arrays(*values):
    return [np.array([value], dtype=float) for value in values]


def test_oracle_matches_published_log_probabilities():
    expected = {6: -20.73676895, 15: -116.131384846, 40: -804.608442014}
    for z, value in expected.items():
        assert float(compute_survival(Decimal(z)).ln()) == pytest.approx(value, abs=1e-8)
    assert float(compute_survival(Decimal(1))) == pytest.approx(0.15865525393145705, rel=1e-15)


@pytest.mark.parametrize("distance", DISTANCES)
def test_expectations_and_derivatives_match_oracle(distance):
    for case in generate_cases(distance):
        mean, lower, upper = map(Decimal, case)
        above, below = (compute_expectations(mean + step, lower, upper) for step in (STEP, -STEP))
        # A sigma that is a power of 2 changes no digit.
        inputs = [4 * value for value in to_arrays(case[0], 1, *case[1:])]
        units = np.array([4, 4, 1])
        actual = np.ravel(NORMAL.compute_expectations(*inputs)) / units
        expected = ((above + below) / 2).astype(float)
        np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-45, err_msg=str(case))
        actual = np.ravel(NORMAL.expectation_derivatives(*inputs)) * 4 / units
        expected = ((above - below) / (2 * STEP)).astype(float)
        np.testing.assert_allclose(actual, expected, rtol=1e-8, atol=1e-45, err_msg=str(case))


def test_rows_with_different_limits_match_separate_calls():
    cases = [case for distance in DISTANCES for case in generate_cases(distance)]
    mean, lower, upper = np.array([*cases, (3, -np.inf, np.inf)]).T[:, :, None]
    sigma = np.array([1.0, 2.0])
    mean = mean * np.ones(2)
    for function in (NORMAL.compute_expectations, NORMAL.expectation_derivatives):
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            actual = np.array(function(mean, sigma, lower, upper))
        for row in range(len(mean)):
            expected = function(mean[row], sigma, lower[row], upper[row])
            np.testing.assert_allclose(actual[:, row], expected, rtol=1e-12, equal_nan=False)


@pytest.mark.parametrize("distance", DISTANCES)
def test_log_likelihood_matches_oracle(distance):
    for mean, lower, upper in generate_cases(distance):
        low, high = (Decimal(limit) - Decimal(mean) for limit in (lower, upper))
        expected = pytest.approx(float(compute_probability(low, high).ln()), rel=1e-12, abs=1e-11)
        bounds = to_arrays(lower, upper)
        inputs = np.array([[mean]]), np.ones(1), *bounds, classify_censoring(*bounds)
        assert NORMAL.log_likelihood(*inputs).item() == expected


@pytest.mark.parametrize("distance", DISTANCES)
def test_newton_derivatives_match_oracle(distance):
    for case in generate_cases(distance):
        mean, lower, upper = map(Decimal, case)
        # The log probability on a 3 x 3 grid of steps in the mean and in log sigma.
        steps = [-STEP, Decimal(0), STEP]
        bounds = np.array([lower - mean, upper - mean])
        grid = np.array(
            [[compute_probability(*(bounds - m) / s.exp()).ln() for s in steps] for m in steps]
        )
        identity = np.array([0, 1, 0], dtype=object)
        first = np.array([-1, 0, 1], dtype=object) / (2 * STEP)
        second = np.array([1, -2, 1], dtype=object) / STEP**2
        stencils = [(first, identity), (identity, first), (second, identity), (first, first)]
        expected = [float(a @ grid @ b) for a, b in [*stencils, (identity, second)]]
        actual = _compute_row_derivatives(*to_arrays(*bounds, upper - lower), np.array([False]))[1]
        np.testing.assert_allclose(actual[:, 0], expected, rtol=1e-9, atol=1e-12, err_msg=str(case))


@pytest.mark.parametrize("distance", DISTANCES)
def test_quantiles_match_oracle(distance):
    for mean, lower, upper in generate_cases(distance):
        low, high = lower - mean, upper - mean
        for uniform in (1e-9, 0.3, 0.999) if low < high else ():
            z = compute_truncated_quantiles(*to_arrays(uniform, low, high)).item()
            assert low <= z <= high
            # The probability is measured from the bound that is farther from 0.
            sign, start = (-1, -high) if low > -high else (1, low)
            target = Decimal(uniform) * compute_probability(Decimal(low), Decimal(high))
            tolerance = 1e-11 * max(1, abs(z))
            below, above = (
                compute_probability(Decimal(start), Decimal(max(start, sign * z + error)))
                for error in (-tolerance, tolerance)
            )
            assert below <= target <= above, (low, high, uniform)
