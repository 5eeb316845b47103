"""Behaviour required of every engine: censored data, seeds, threads and sampling settings."""

import numpy as np
import pytest

from crossbayes.engines import find_engine, list_engine_names
from tests.helpers.censored_datasets import CASES, assert_samples, compute_case_moments
from tests.helpers.engine_cases import mark_engine, mark_engines
from tests.helpers.studies import run_engine


def assert_approximates(draws, moments):
    """With ten rows the posterior is skewed, so a normal approximation has wide tolerances."""
    for name, (mean, sd) in moments.items():
        assert abs(draws[name].mean() - mean) < 0.6 * sd
        assert 0.5 < draws[name].std() / sd < 2


MCMC_ENGINES = ("gibbs", "jags", "nimble", "numpyro", "pymc", "stan")
APPROXIMATE_ENGINES = ("advi", "laplace", "pathfinder")
ENGINES = MCMC_ENGINES + APPROXIMATE_ENGINES
ACCURACY_CASES = [
    *(mark_engine(engine, assert_samples) for engine in MCMC_ENGINES),
    *(mark_engine(engine, assert_approximates) for engine in APPROXIMATE_ENGINES),
]
BASE = CASES["base"]


def test_cases_cover_every_sampling_engine():
    engines = {name: find_engine(name) for name in list_engine_names()}
    is_mcmc = {name: engine.kind == "mcmc" for name, engine in engines.items() if engine.samples}
    assert is_mcmc == {name: name in MCMC_ENGINES for name in ENGINES}


def test_quadrature_gives_known_moments():
    moments = compute_case_moments("base")
    assert moments["beta0"] == pytest.approx((-0.692, 0.427), abs=1e-3)
    assert moments["beta1"] == pytest.approx((0.528, 0.065), abs=1e-3)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("engine", "assert_accurate"), ACCURACY_CASES)
def test_draws_match_exact_moments(engine, assert_accurate, case):
    fit = run_engine(engine, CASES[case])
    assert fit.draws.values.shape[:2] == (4, 2_500)
    assert fit.record.sampling_seconds > 0
    assert_accurate(fit.draws, compute_case_moments(case))
    # Output rounded to eight digits would leave few distinct values near 1e8.
    assert len(np.unique(fit.draws["beta0"])) > 2_000


@pytest.mark.parametrize("engine", mark_engines(*ENGINES))
def test_draws_depend_only_on_seed(engine):
    first = run_engine(engine, BASE).draws.values
    run_engine(engine, CASES["rescaled"])  # changes any state that the engine caches
    assert np.array_equal(first, run_engine(engine, BASE).draws.values)
    assert np.array_equal(first, run_engine(engine, BASE, threads=2).draws.values)
    assert len(np.unique(first[:, :, 0].mean(axis=1))) == 4
    assert not np.isin(run_engine(engine, BASE, seed=21).draws["tau"], first).any()


@pytest.mark.parametrize("engine", mark_engines(*MCMC_ENGINES))
def test_thinning_keeps_first_draw_and_every_seventh(engine):
    full, thinned = (run_engine(engine, BASE, iterations=600, thin=thin).draws for thin in (1, 7))
    assert thinned.iterations[[0, -1]].tolist() == [501, 599]
    np.testing.assert_allclose(thinned.values, full.values[:, ::7], rtol=1e-9)


@pytest.mark.parametrize("engine", mark_engines(*ENGINES))
def test_one_short_chain_without_burn_in(engine):
    draws = run_engine(engine, BASE, chains=1, burn_in=0, iterations=41, thin=2).draws
    assert draws.values.shape[:2] == (1, 21)
    assert draws["tau"].std() > 0


@pytest.mark.parametrize(
    "engine", [pytest.param(engine, marks=getattr(pytest.mark, engine)) for engine in ENGINES]
)
def test_engine_reports_versions(engine):
    versions = find_engine(engine).versions()
    assert versions
    assert all(version[0].isdigit() for version in versions.values())
