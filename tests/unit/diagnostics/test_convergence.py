import numpy as np
import pandas as pd
import pytest

from crossbayes.diagnostics.convergence import assess_convergence, compute_severity
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

NUTS_SETTINGS = {"iterations": 2000, "burn_in": 1000, "target_accept": 0.8, "max_tree_depth": 10}
PASSING_STATISTICS = {"rhat": 1.001, "ess_bulk": 3000, "ess_tail": 2500}


def build_fit(values=None, stats=None, settings=NUTS_SETTINGS, **record):
    values = np.random.default_rng(0).normal(size=(4, 1000, 2)) if values is None else values
    draws = Draws(("a", "b"), values, stats or {})
    return Fit("f", Record(engine="e", settings=settings, **record), draws)


def build_summary(**overrides):
    """Return passing rows for `a` and `b`, with `overrides` applied to `b`."""
    rows = [{"parameter": "a"}, {"parameter": "b"} | overrides]
    return pd.DataFrame([PASSING_STATISTICS | row for row in rows])


def build_single_event():
    return np.arange(4000).reshape(4, 1000) == 5


@pytest.mark.parametrize(
    ("overrides", "converged"),
    [
        ({"rhat": 1.01, "ess_bulk": 400, "ess_tail": 400}, True),
        *[({name: np.nan}, False) for name in PASSING_STATISTICS],
        *[({"rhat": value}, False) for value in (1.0101, np.inf)],
        *[({name: 399.9}, False) for name in ("ess_bulk", "ess_tail")],
    ],
)
def test_rhat_and_ess_limits_are_inclusive(overrides, converged):
    result = assess_convergence(build_fit(), build_summary(**overrides))
    assert result.converged is converged
    assert converged or " for b" in result.advice
    assert (compute_severity(build_summary(**overrides)).index[0], "\n" in result.advice) == (
        "b",
        False,
    )


def test_one_divergence_fails_with_model_remedy_as_hint():
    fit = build_fit(
        stats={"diverging": build_single_event()}, remedies={"divergences": "use `variant: other`"}
    )
    assert assess_convergence(fit, build_summary()).advice == (
        "Not converged: 1 of 4,000 transitions diverged. To mend it, use `variant: other`."
    )


def test_slow_mixing_suggests_longer_run():
    advice = assess_convergence(
        build_fit(stats={"reached_max_treedepth": build_single_event()}),
        build_summary(ess_tail=100),
    ).advice
    assert "tail ESS is 100 for b" in advice
    assert "`sampling.iterations` to 9000 and this fit's `max_tree_depth` to 12" in advice
    assert (
        "`sampling.burn_in` to 2000"
        in assess_convergence(build_fit(), build_summary(rhat=1.5)).advice
    )


def test_key_prefix_precedes_sampling_keys():
    advice = assess_convergence(build_fit(), build_summary(rhat=1.5), key_prefix="").advice
    assert "raise `iterations` to 4000 and `burn_in` to 2000" in advice


def test_advice_for_imported_chains_names_no_study_key():
    result = assess_convergence(
        build_fit(stats={"diverging": build_single_event()}, settings={}), build_summary(rhat=1.5)
    )
    assert not result.converged
    assert "`" not in result.advice


def test_duplicate_and_short_chains_fail_despite_passing_statistics():
    values = build_fit().draws.values
    assert (
        "chains 1 and 3 are identical"
        in assess_convergence(build_fit(values[[0, 1, 0]]), build_summary()).advice
    )
    assert "too short" in assess_convergence(build_fit(values[:, :8]), build_summary()).advice
