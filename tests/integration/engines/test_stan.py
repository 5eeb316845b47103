"""Stan's seeds, composite types, messages and includes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossbayes.engines import find_engine
from crossbayes.engines.runner.fit import make_task
from crossbayes.engines.shared.stan import cmdstan
from crossbayes.utils.errors import FitError
from tests.helpers.censored_datasets import CASES
from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import build_study, run_engine

pytestmark = [pytest.mark.slow, pytest.mark.stan]

# One program serves most tests, because each compilation takes about 20 s.
PROGRAM = """data { real limit; }
transformed data { real shift = normal_rng(0, 100); int half = 1 / 2; }
parameters { real mu; complex w; }
model {
  mu ~ normal(shift, 1);
  [get_real(w), get_imag(w)] ~ normal([3, -4], 0.1);
#include "limit.stan"
}
generated quantities {
  real used_shift = shift;
  real w_real = get_real(w);
  array[2] tuple(real, complex_matrix[2, 3]) t;
  for (i in 1:2) {
    t[i].1 = i;
    for (j in 1:2) for (k in 1:3) t[i].2[j, k] = to_complex(100 * i + 10 * j + k, -k);
  }
}
"""
INCLUDE = 'if (mu - shift > limit) reject("mu exceeds the limit by ", mu - shift - limit);\n'
UNLIMITED = {"limit": 1e9}
SAMPLING = {"iterations": 400, "burn_in": 200}


@pytest.fixture
def model(tmp_path):
    directory = tmp_path / "my models, 2"
    directory.mkdir()
    (directory / "model.stan").write_text(PROGRAM)
    (directory / "limit.stan").write_text(INCLUDE)
    return directory


def run_stan(model, data):
    study = build_study(["stan"], model=str(model), sampling=SAMPLING)
    return find_engine("stan").sample(make_task(study.fits[0], study.model, data, 20))


def test_chains_share_random_transformed_data(model):
    study = {"parameters": ["mu", "used_shift"]}
    result = run_engine("stan", UNLIMITED, model=model, study=study, **SAMPLING)
    [shift] = np.unique(result.draws["used_shift"])
    assert_allclose(result.draws["mu"].mean(axis=1), shift, atol=0.4)
    assert len(np.unique(result.draws["mu"][:, 0])) == 4


def test_recorded_seed_and_chain_id_reproduce_a_chain(model):
    result = run_engine("stan", UNLIMITED, model=model, threads=2, **SAMPLING)
    settings = result.record.settings
    rerun = cmdstan.compile_program(model / "model.stan").model.sample(
        UNLIMITED,
        chains=1,
        seed=settings["chain_seeds"][2],
        chain_ids=[settings["chain_ids"][2]],
        iter_warmup=200,
        iter_sampling=200,
        sig_figs=17,
        show_progress=False,
    )
    assert_array_equal(rerun.stan_variable("mu"), result.draws["mu"][2])


def test_log_density_has_the_samplers_transformed_data_and_names(model):
    run = run_stan(model, UNLIMITED)
    with run.open_log_density() as density:
        variables = density.compute_variables(density.draws[:1])
    assert list(variables) == list(run.variables)
    for name, values in variables.items():
        assert_allclose(values[0], run.variables[name][0, 0], rtol=1e-12)


@pytest.mark.parametrize("engine", mark_engines("stan", "advi", "pathfinder"))
def test_complex_numbers_and_tuples_become_real_variables(model, engine):
    study = {"parameters": ["w", "t"]}
    draws = run_engine(engine, UNLIMITED, model=model, study=study, **SAMPLING).draws
    assert list(draws.to_variables()) == ["w_real", "w_imag", "t_1", "t_2_real", "t_2_imag"]
    means = dict(zip(draws.names, draws.pooled.mean(axis=0), strict=True))
    assert (means["w_real"], means["w_imag"]) == pytest.approx((3, -4), abs=0.3)
    assert (means["t_1[2]"], means["t_2_real[2,1,3]"], means["t_2_imag[2,1,3]"]) == (2, 213, -3)


def test_warnings_include_the_compilers_and_rejections_after_warm_up(model):
    compiler, sampler = run_engine("stan", {"limit": 1.0}, model=model, **SAMPLING).record.warnings
    assert compiler.startswith("Warning in 'model.stan', line 2")
    assert "Found int division" in compiler
    assert sampler.startswith("Stan rejected a proposal")
    assert "after warm-up: mu exceeds the limit" in sampler
    assert "(in 'limit.stan', line 1" in sampler


def test_rejections_during_warm_up_are_not_warnings(model):
    assert len(run_engine("stan", {"limit": 8.0}, model=model, **SAMPLING).record.warnings) == 1
    assert run_engine("stan", CASES["base"], **SAMPLING).record.warnings == []


@pytest.mark.advi
def test_advi_warns_when_it_reaches_max_steps():
    result = run_engine({"engine": "advi", "max_steps": 20}, CASES["base"], **SAMPLING)
    [warning] = result.record.warnings
    assert "maximum number of iterations" in warning


@pytest.mark.parametrize("file_name", ["model.stan", "limit.stan"])
def test_syntax_error_names_the_file_without_its_directory(model, file_name):
    (model / file_name).write_text("real real;\n")
    with pytest.raises(FitError, match=rf"Syntax error in '(\./)?{file_name}', line 1") as caught:
        run_engine("stan", UNLIMITED, model=model, **SAMPLING)
    assert model.name not in str(caught.value)


def test_runtime_error_in_an_include_has_no_absolute_path(model):
    with pytest.raises(FitError, match=r"\(in 'limit.stan', line 1") as caught:
        run_engine("stan", {"limit": -1e9}, model=model, **SAMPLING)
    assert " /" not in str(caught.value)


def test_edit_to_an_include_is_seen_within_one_process(model):
    cmdstan.compile_program(model / "model.stan")
    (model / "limit.stan").write_text("undeclared ~ normal(0, 1);\n")
    with pytest.raises(FitError, match="undeclared"):
        cmdstan.compile_program(model / "model.stan")
