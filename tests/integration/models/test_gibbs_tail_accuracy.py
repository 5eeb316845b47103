"""The Gibbs sampler's compiled truncated-normal functions against decimal arithmetic."""

from decimal import Decimal

import numpy as np
import pytest

from crossbayes.model.hook_loader import import_file
from crossbayes.model.loader import find_model
from tests.helpers.normal_oracle import (
    DISTANCES,
    compute_expectations,
    compute_probability,
    generate_cases,
    use_high_precision,
)

pytestmark = pytest.mark.gibbs


@pytest.fixture
def truncated():
    with use_high_precision():
        yield import_file(find_model("tobit").directory / "truncated_normal.py")


@pytest.mark.parametrize("distance", DISTANCES)
def test_gibbs_log_probabilities_match_oracle(truncated, distance):
    for mean, lower, upper in generate_cases(distance):
        low, high = (Decimal(limit) - Decimal(mean) for limit in (lower, upper))
        expected = pytest.approx(float(compute_probability(low, high).ln()), rel=1e-12, abs=1e-11)
        if np.isfinite(upper - lower):
            assert (
                truncated.log_interval_probability((lower + upper) / 2 - mean, (upper - lower) / 2)
                == expected
            )
        else:
            assert truncated.log_normal_cdf(min(upper - mean, mean - lower)) == expected


@pytest.mark.parametrize("distance", [40.0, 1e3, 1e5])
@pytest.mark.parametrize("scaled_width", [0.5, 3.0, 100.0])
@pytest.mark.parametrize("sign", [-1, 1])
def test_gibbs_draws_have_oracle_mean(truncated, distance, scaled_width, sign):
    rng = np.random.default_rng(0)
    midpoint, radius = sign * distance, scaled_width / distance / 2
    draws = (
        np.array([truncated.draw_within_interval(rng, midpoint, radius) for _ in range(2_000)])
        - midpoint
    )
    expected = float(compute_expectations(*map(Decimal, (-midpoint, -radius, radius)))[1])
    assert abs(draws.mean() - expected) < 4 * draws.std() / np.sqrt(len(draws))


def test_called_functions_declare_the_samplers_fastmath_flags(truncated):
    """Otherwise Numba takes the first caller's flags, and the draws depend on the call order."""
    sampler = import_file(find_model("tobit").directory / "gibbs.py").run_iterations
    for name in ("draw_within_interval", "log_normal_cdf", "log_interval_probability"):
        flags = getattr(truncated, name).targetoptions.get("fastmath")
        assert flags == sampler.targetoptions["fastmath"]
