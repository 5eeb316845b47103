import numpy as np
import pytest

from tests.helpers.censored_datasets import CASES, compute_case_moments
from tests.helpers.studies import run_engine


@pytest.mark.parametrize(
    "spec",
    [
        pytest.param({"engine": "advi"}, marks=pytest.mark.advi),
        pytest.param(
            {"engine": "advi", "algorithm": "fullrank", "gradient_draws": 10},
            marks=pytest.mark.advi,
        ),
        pytest.param(
            {"engine": "pathfinder", "resample": False, "paths": 3}, marks=pytest.mark.pathfinder
        ),
    ],
)
def test_importance_weighted_draws_match_the_posterior(spec):
    draws = run_engine(spec, CASES["far_tail"]).draws
    weights = np.exp(draws.stats["log_weight"] - draws.stats["log_weight"].max())
    effective_size = weights.sum() ** 2 / (weights**2).sum()
    assert effective_size > 2_000
    for name, (mean, sd) in compute_case_moments("far_tail").items():
        z = (draws[name] - mean) / sd
        assert abs(np.average(z, weights=weights)) < 4.5 / np.sqrt(effective_size)
        assert np.average(z**2, weights=weights) == pytest.approx(1, abs=0.1)


@pytest.mark.pathfinder
def test_pathfinder_resamples_towards_the_posterior_and_keeps_the_earlier_weights():
    raw, resampled = (
        run_engine({"engine": "pathfinder", "resample": choice}, CASES["base"]).draws
        for choice in (False, True)
    )
    assert np.array_equal(raw.stats["log_weight"], resampled.stats["proposal_log_weight"])
    assert "log_weight" not in resampled.stats
    mean, _ = compute_case_moments("base")["tau"]
    assert abs(resampled["tau"].mean() - mean) < abs(raw["tau"].mean() - mean) / 2
