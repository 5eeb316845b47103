"""Each engine's sampled variables, with `rename`, `derive` and dotted column names."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossbayes.engines.density_check.check import DensityStatus, check_density
from crossbayes.engines.runner.fit import make_task
from crossbayes.engines.shared.bugs.runner import build_bugs_inputs
from crossbayes.results.fit import Fit
from crossbayes.simulation.replicate import Experiment
from tests.helpers.engine_cases import mark_engines
from tests.helpers.files import write_files
from tests.helpers.studies import build_study, load_dataset, run_single_fit

FILES = {
    "data.csv": "y.1\n9\n10\n11\n10\n",
    "model/model.bug": """model {
      m ~ dnorm(0, 0.01)
      tau ~ dgamma(2, 2)
      for (i in 1:2) { z[i] ~ dnorm(0, 1) }
      for (i in 1:N) { y.1[i] ~ dnorm(m, tau) }
      twice <- 2 * m
    }""",
    "model/model.stan": """data { int N; vector[N] y_1; }
    parameters { real m; real<lower=0> tau; vector[2] z; vector[0] empty; }
    model {
      m ~ normal(0, 10); tau ~ gamma(2, 2); z ~ std_normal(); y_1 ~ normal(m, inv_sqrt(tau));
    }
    generated quantities { real twice = 2 * m; }""",
    "model/pymc_model.py": """import pymc as pm
def model(data):
    with pm.Model() as result:
        m, tau = pm.Normal("m", 0, 10), pm.Gamma("tau", 2, 2)
        pm.Normal("z", shape=2)
        pm.Normal("y", m, tau=tau, observed=data["y.1"])
        pm.Deterministic("twice", 2 * m)
    return result
""",
    "model/numpyro_model.py": """from numpyro import deterministic, distributions as dist, sample
def model(data):
    m, tau = sample("m", dist.Normal(0, 10)), sample("tau", dist.Gamma(2, 2))
    sample("z", dist.Normal().expand([2]))
    sample("y", dist.Normal(m, tau**-0.5), obs=data["y.1"])
    deterministic("twice", 2 * m)
""",
}
DENSITY = """import numpy as np
from scipy import stats
from crossbayes.authoring import Parameter
def parameters(data):
    return {"mu": Parameter(), "sigma": Parameter(lower=0), "z": Parameter(shape=(2,))}
def log_prior(values, data):
    sigma = values["sigma"]
    scale = stats.gamma.logpdf(sigma**-2, 2, scale=0.5) - 3 * np.log(sigma)
    return scale + stats.norm.logpdf(values["mu"], 0, 10) + stats.norm.logpdf(values["z"]).sum(1)
def log_likelihood(values, data):
    return stats.norm.logpdf(data["y.1"], values["mu"][:, None], values["sigma"][:, None])
"""
SIMULATOR = {
    "model/settings.py": """from crossbayes.authoring import Settings
class Data(Settings):
    simulate: Settings
""",
    "model/data.py": """import numpy as np
from crossbayes.authoring import Dataset
def load(data, priors, seed):
    y = np.random.default_rng(seed).normal(10, 1, 20)
    return Dataset({"y.1": y, "N": 20}, truth={"mu": 10, "sigma": 1})
""",
}
MAPPING = {"rename": {"m": "mu"}, "derive": {"sigma": "1 / sqrt(tau)"}}


def build_mapped_study(directory, engine, files=None, mapping=MAPPING, **settings):
    write_files(directory, FILES | (files or {}))
    sampling = {"iterations": 1_500, "burn_in": 500, "chains": 2}
    defaults = {"model": "./model", "data": {"file": "data.csv"}, "sampling": sampling}
    return build_study([{"engine": engine} | mapping], directory, **defaults | settings)


@pytest.mark.slow
@pytest.mark.parametrize("engine", mark_engines("jags", "stan", "pymc", "numpyro"))
def test_sampled_names_include_unlisted_variables(tmp_path, engine):
    study = build_mapped_study(tmp_path, engine, parameters=["mu", "sigma"])
    run_single_fit(study).save(tmp_path / "draws.nc")
    fit = Fit.load(tmp_path / "draws.nc")
    assert fit.draws.names == ("mu", "sigma")
    assert sorted(fit.record.sampled_names) == ["mu", "tau", "z"]
    assert fit.record.derived_from == {"sigma": ["tau"]}
    assert fit.draws["mu"].mean() == pytest.approx(10, abs=0.15)


@pytest.mark.jags
def test_mapping_and_exclude_leave_draws_unchanged(tmp_path):
    plain = run_single_fit(build_mapped_study(tmp_path, "jags", mapping={}))
    mapping = MAPPING | {"rename": {"m": "mu", "z[1]": "first"}}
    fit = run_single_fit(build_mapped_study(tmp_path, "jags", mapping=mapping, exclude=["z[2]"]))
    assert fit.all_draws.names == ("mu", "tau", "first", "twice", "sigma")
    assert fit.record.sampled_names == ["mu", "tau", "first"]
    assert_array_equal(fit.draws["first"], plain.draws["z[1]"])
    assert_allclose(fit.draws["sigma"], plain.draws["tau"] ** -0.5)


def test_bugs_starts_follow_rename(tmp_path):
    mapping = {"rename": {"m": "mu", "tau": "precision", "z[1]": "first"}}
    study = build_mapped_study(tmp_path, "jags", {"model/density.py": DENSITY}, mapping)
    task = make_task(study.fits[0], study.model, load_dataset(study).data, seed=1)
    assert build_bugs_inputs(task).starts[0] == {"m": task.start(task.seeds[0])["mu"]}


@pytest.mark.slow
@pytest.mark.numpyro
@pytest.mark.parametrize(
    ("expression", "expected"),
    [("1 / sqrt(tau)", DensityStatus.MATCHES), ("1 / tau", DensityStatus.DIFFERS)],
)
def test_density_check_applies_mapping(tmp_path, expression, expected):
    mapping = MAPPING | {"derive": {"sigma": expression}}
    study = build_mapped_study(tmp_path, "numpyro", {"model/density.py": DENSITY}, mapping)
    assert check_density(run_single_fit(study, probe=True)).status == expected


@pytest.mark.jags
@pytest.mark.parametrize("files", [{}, {"model/density.py": DENSITY}])
def test_replicate_applies_mapping(tmp_path, files):
    settings = {"data": {"simulate": {}}, "replicates": 2, "exclude": ["z"]}
    study = build_mapped_study(tmp_path, "jags", SIMULATOR | files, **settings)
    experiment = Experiment(study.model, study.fits[0], "cell", study.settings.data, {}, 1)
    rows = {row["parameter"]: row for row in experiment.run_replicate(1)}
    assert "z[1]" not in rows
    assert (rows["mu"]["truth"], rows["sigma"]["truth"]) == (10, 1)
    assert rows["sigma"]["mean"] == pytest.approx(1, abs=0.5)
    assert rows["sigma"]["converged"]
