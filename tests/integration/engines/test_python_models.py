"""User-written PyMC and NumPyro files, and the reuse of their compiled programs."""

import numpy as np
import pytest

from crossbayes.utils.errors import FitError
from tests.helpers.studies import run_engine

PYMC = """import pymc as pm
FIXED = ()
def model(data):
    with pm.Model() as pymc_model:
        pm.Normal("response", pm.Normal("mu", 0, 100), 0.01, observed={observed})
    return pymc_model
"""
NUMPYRO = """import numpyro
import numpyro.distributions as dist
FIXED = ("y",)
def model(data):
    mu = numpyro.sample("mu", dist.Normal(0, 100))
    numpyro.sample("response", dist.Normal(mu), obs=data["y"])
"""


def compute_posterior_mean(engine, directory, y):
    return run_engine(engine, {"y": np.array(y)}, model=directory, chains=1).draws["mu"].mean()


@pytest.mark.slow
@pytest.mark.parametrize("observed", ['data["y"]', 'pm.Data("y", data["y"])'])
@pytest.mark.pymc
def test_pymc_never_fits_an_earlier_dataset(tmp_path, observed):
    (tmp_path / "pymc_model.py").write_text(PYMC.format(observed=observed))
    for y in ([1, 2], [1.9, 2.9]):
        assert compute_posterior_mean("pymc", tmp_path, y) == pytest.approx(np.mean(y), abs=0.01)


@pytest.mark.pymc
def test_pymc_names_a_discrete_parameter(tmp_path):
    text = PYMC.format(observed=1).replace('Normal("mu", 0, 100)', 'Poisson("count", 3)')
    (tmp_path / "pymc_model.py").write_text(text)
    with pytest.raises(FitError, match="discrete 'count'"):
        compute_posterior_mean("pymc", tmp_path, [1])


@pytest.mark.slow
@pytest.mark.numpyro
def test_numpyro_detects_changed_fixed_array_and_missing_value(tmp_path):
    (tmp_path / "numpyro_model.py").write_text(NUMPYRO)
    y = np.zeros(2_000)
    for middle in (0, 2):
        y[500:1500] = middle
        assert compute_posterior_mean("numpyro", tmp_path, y) == pytest.approx(middle / 2, abs=0.01)
    with pytest.raises(FitError, match="no finite log density"):
        compute_posterior_mean("numpyro", tmp_path, [1, np.nan])
