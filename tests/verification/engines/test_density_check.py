"""The density check in real engines, on correct implementations and injected faults."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.engines.density_check.check import check_density
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from tests.helpers.engine_cases import mark_engines
from tests.helpers.synthetic_posteriors import compute_verdicts, make_study

PORTS = {"stan": "port.stan", "pymc": "pymc_port.py", "numpyro": "numpyro_port.py"}
ENGINES = [*mark_engines("stan", "pymc"), pytest.param("numpyro", marks=pytest.mark.numpyro)]
SAMPLING = {"iterations": 3_000, "burn_in": 500, "chains": 4}
# By the value of the datum `mistake`: its description, and the expected text in `reason`.
MISTAKES = {
    1: ("precision given as sd", "points to the likelihood"),
    2: ("rate given as scale", "tau alone, which points to the prior"),
    3: ("the prior on the variance", "tau alone, which points to the prior"),
    4: ("the wrong tail", "points to the likelihood"),
    5: ("censored rows dropped", "points to the likelihood"),
    6: ("one row left out", "as if row 17 of the data were left out"),
}
INEXACT_TAIL = 7


@cache
def fit_port(engine, mistake):
    """Return a port's row of agreement.csv, and its fit."""
    port = {"engine": engine, "model_file": f"planted/{PORTS[engine]}"}
    study, data = make_study([port], sampling=SAMPLING)
    fit = run_fit(study.fits[0], study.model, data | {"mistake": mistake}, 20, probe=True)
    posterior = Posterior.from_model(study.model, data)
    return compute_verdicts([fit], posterior, compute_exact_reference(posterior)).iloc[0], fit


@pytest.mark.parametrize("engine", ENGINES)
def test_correct_port_in_other_coordinates_agrees(engine):
    row, _ = fit_port(engine, 0)
    assert (row["verdict"], row["density"]) == ("agrees", "matches")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("mistake", MISTAKES, ids=[name for name, _ in MISTAKES.values()])
def test_injected_fault_differs_and_is_located(engine, mistake):
    row, _ = fit_port(engine, mistake)
    assert (row["verdict"], row["density"]) == ("differs", "differs")
    assert MISTAKES[mistake][1] in row["reason"]


@pytest.mark.parametrize("engine", [ENGINES[0], ENGINES[2]])
def test_cdf_that_is_inexact_only_in_the_tails_differs(engine):
    row, _ = fit_port(engine, INEXACT_TAIL)
    assert row["verdict"] == "differs"
    assert "in the tails, though not at its draws" in row["reason"]


@pytest.mark.numpyro
def test_the_probe_is_stored_with_the_draws(tmp_path):
    _, fit = fit_port("numpyro", 2)
    fit.save(tmp_path / "draws.nc")
    assert check_density(Fit.load(tmp_path / "draws.nc")) == check_density(fit)
    assert check_density(replace(fit, extras={})).status == "not checked"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("offset", [0, 1e8, 1e9])
def test_bundled_implementation_matches_at_any_offset(engine, offset):
    study, data = make_study([engine])
    data |= {name: data[name] + offset for name in ("y", "lower", "upper")}
    data["beta_mean"] = np.array([offset, 0])
    fit = run_fit(study.fits[0], study.model, data, 20, probe=True)
    assert check_density(fit).status == "matches"


@pytest.mark.numpyro
def test_probe_is_disabled_by_default():
    study, data = make_study(["numpyro"])
    assert not run_fit(study.fits[0], study.model, data, 20).extras
