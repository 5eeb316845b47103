"""The variables that decide convergence in a study without a density.py."""

import numpy as np
import pytest

from crossbayes.diagnostics.convergence import assess_convergence, select_decisive_draws
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

MIXED, NOISE = np.random.default_rng(0).normal(size=(2, 4, 1_000))
CONSTANT, UNMIXED = np.ones_like(MIXED), NOISE + np.arange(4)[:, None]


def build_fit(name, variables, **fields):
    return Fit(name, Record(engine="e", **fields), Draws.from_variables({"mu": MIXED} | variables))


@pytest.mark.parametrize(
    ("values", "fields", "is_shared", "expected"),
    [
        (CONSTANT, {"sampled_names": ["mu"]}, True, True),
        (CONSTANT, {"sampled_names": ["mu", "x"]}, False, False),
        (CONSTANT, {"sampled_names": ["mu", "tau"], "derived_from": {"x": ["tau"]}}, True, False),
        (CONSTANT, {"sampled_names": None}, False, False),
        (UNMIXED, {"sampled_names": ["mu"]}, False, True),
        (UNMIXED, {"sampled_names": ["mu"]}, True, False),
        (UNMIXED, {"sampled_names": ["mu", "x"]}, False, False),
    ],
)
def test_only_sampled_or_shared_variables_decide(values, fields, is_shared, expected):
    fit = build_fit("a", {"x": values[..., None]}, **fields)
    other = build_fit("b", {"x": NOISE[..., None]} if is_shared else {})
    decisive = select_decisive_draws(fit, [fit, other])
    assert assess_convergence(decisive, build_summary_table([fit])).converged == expected


def test_single_fit_keeps_generated_quantities_but_not_constants():
    fit = build_fit("a", {"x": UNMIXED, "k": CONSTANT}, sampled_names=["mu"])
    assert select_decisive_draws(fit, [fit]).draws.names == ("mu", "x")
