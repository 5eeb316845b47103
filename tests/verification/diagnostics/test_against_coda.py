"""Comparison with R's coda on 224 seeded chains of two parameters each."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from crossbayes import diagnostics
from crossbayes.diagnostics.chain_length import NO_CROSSING_NOTE
from crossbayes.results.draws import Draws
from tests.helpers.rscript import run_rscript

pytestmark = pytest.mark.r

CHAIN_COUNT, PARAMETER_COUNT = 4, 2
KINDS = {
    "white": lambda e, rng: 3 + e,
    "slow": lambda e, rng: lfilter([1], [1, -0.97], e, axis=1),
    "antithetic": lambda e, rng: lfilter([1], [1, 0.7], e, axis=1) - 1,
    "heavy": lambda e, rng: lfilter([1], [1, -0.3], e / rng.normal(size=e.shape), axis=1),
    "drifting": lambda e, rng: e + np.linspace(0, 1, e.shape[1])[:, None] ** 0.5 * [0.3, 3],
    "transient": lambda e, rng: e + np.geomspace(1, 1e-6, e.shape[1])[:, None] * [1, 30],
    "tied": lambda e, rng: np.round(lfilter([1], [1, -0.6], e, axis=1)),
}
# Length, first iteration, thinning.
GRIDS = [
    *[(101, 1, 1), (250, 126, 1), (997, 0, 10), (1234, 501, 3)],
    *[(3746, 1, 1), (4001, 1001, 5), (5000, 1, 1), (7777, 1001, 1)],
]
# Non-default arguments, for crossbayes and for coda.
CUSTOM_ARGUMENTS = {
    "geweke": ({"first": 0.25, "last": 0.4}, {"frac1": 0.25, "frac2": 0.4}),
    "gelman": ({"confidence": 0.8}, {"confidence": 0.8}),
    "raftery": (
        {"q": 0.5, "r": 0.04, "s": 0.9, "eps": 0.01},
        {"q": 0.5, "r": 0.04, "s": 0.9, "converge.eps": 0.01},
    ),
    "heidel": ({"eps": 0.02, "alpha": 0.2}, {"eps": 0.02, "pvalue": 0.2}),
}


@dataclass
class Run:
    draws: Draws
    settings: dict
    coda: dict

    def get_expected(self, name):
        return np.array(self.coda[name], dtype=float)

    def get_expected_by_series(self, name):
        values = self.get_expected(name)
        return values.reshape(CHAIN_COUNT * PARAMETER_COUNT, *values.shape[2:])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    directory, cases, specs = tmp_path_factory.mktemp("coda"), [], []
    for seed, (kind, (length, start, thin)) in enumerate(product(KINDS.values(), GRIDS)):
        rng = np.random.default_rng(seed)
        values = kind(
            rng.normal(size=(CHAIN_COUNT, length, PARAMETER_COUNT)) @ [[1, 0.5], [0, 1]], rng
        )
        values.tofile(directory / f"{seed}.bin")
        custom = (
            CUSTOM_ARGUMENTS if length in (997, 1234) else dict.fromkeys(CUSTOM_ARGUMENTS, ({}, {}))
        )
        arguments, coda_arguments = (
            {name: pair[i] for name, pair in custom.items()} for i in (0, 1)
        )
        cases.append((Draws(("a", "b"), values, start=start, thin=thin), arguments))
        grid = {"file": f"{seed}.bin", "shape": values.shape, "start": start, "thin": thin}
        specs.append(grid | coda_arguments)
    (directory / "runs.json").write_text(json.dumps(specs))
    run_rscript(Path(__file__).with_name("coda.R"), directory)
    results = json.loads((directory / "coda.json").read_text())
    return [Run(*pair, coda) for pair, coda in zip(cases, results, strict=True)]


def assert_close(actual, expected):
    assert_allclose(np.asarray(actual, dtype=float), expected, rtol=1e-6, atol=1e-9)


def test_geweke(runs):
    for run in runs:
        assert_close(
            diagnostics.geweke(run.draws, **run.settings["geweke"]).z,
            run.get_expected_by_series("geweke"),
        )


def test_gelman_rubin(runs):
    for run in runs:
        table = diagnostics.gelman_rubin(run.draws, **run.settings["gelman"])
        assert_close(table[["psrf", "upper"]], run.get_expected("psrf"))
        assert_close(diagnostics.multivariate_psrf(run.draws).mpsrf, run.get_expected("mpsrf"))


def test_spectral_ess(runs):
    for run in runs:
        ess = diagnostics.spectral_ess(run.draws).ess
        assert_close(ess, run.get_expected_by_series("ess"))
        assert_close(ess.groupby("parameter").sum(), run.get_expected("total_ess"))


def test_raftery_lewis(runs):
    compared_count = 0
    for run in runs:
        table = diagnostics.raftery_lewis(run.draws, **run.settings["raftery"])
        if run.coda["raftery"][0][0] == "Error":
            assert table.total.isna().all()
            assert (table.lower_bound == int(run.coda["raftery"][0][1])).all()
            continue
        expected = run.get_expected_by_series("raftery")
        # Where the quantile is crossed one way only, coda requires no draws after its burn-in.
        one_way = (table.note == NO_CROSSING_NOTE).to_numpy()
        assert not (expected[one_way, 1] > expected[one_way, 0]).any()
        actual = table[["burn_in", "total", "lower_bound", "dependence"]].to_numpy()
        assert_array_equal(actual[~one_way], expected[~one_way])
        compared_count += (~one_way).sum()
    assert compared_count > 300


def test_heidelberger_welch(runs):
    columns = ["stationary", "start", "p", "halfwidth_passed", "mean", "halfwidth"]
    starts, stock_match_count = set(), 0
    for run in runs:
        table = diagnostics.heidelberger_welch(run.draws, **run.settings["heidel"])
        actual = table[columns].to_numpy(dtype=float)
        actual[~table.stationary, 3] = np.nan
        exact, stock = (
            run.get_expected_by_series("heidel_exact"),
            run.get_expected_by_series("heidel"),
        )
        assert_close(actual, exact)
        assert_array_equal(actual[:, [0, 1, 3]], exact[:, [0, 1, 3]])
        # coda truncates the distribution's series, so its p rises again for large statistics, and
        # it may accept a start that the exact distribution rejects.
        matches_stock = np.isclose(actual, stock, rtol=1e-6, atol=1e-6, equal_nan=True).all(axis=1)
        stock_starts_earlier = stock[:, 1] < table.start.fillna(np.inf)
        assert (matches_stock | (table.p < 1e-5) | stock_starts_earlier).all()
        stock_match_count += matches_stock.sum()
        starts |= set((10 * (table.start.fillna(-1e9) - 1) // len(run.draws.iterations)).clip(-1))
    assert starts == {-1, 0, 1, 2, 3, 4}
    assert stock_match_count > 0.8 * len(runs) * CHAIN_COUNT * PARAMETER_COUNT


def test_correlations(runs):
    for run in runs:
        lagged = run.get_expected("autocorr")
        assert_close(diagnostics.lagged_cross_correlation(run.draws).correlation, lagged.ravel())
        diagonal = np.diagonal(lagged, axis1=2, axis2=3).transpose(0, 2, 1).reshape(-1, 5)
        assert_close(diagnostics.autocorrelation(run.draws).drop(columns="note"), diagonal)
        assert_close(diagnostics.cross_correlation(run.draws), run.get_expected("crosscorr"))
        partial = diagnostics.partial_autocorrelation(run.draws, range(1, 51))
        assert_close(partial.drop(columns="note"), run.get_expected_by_series("pacf"))
