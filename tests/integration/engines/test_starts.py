"""The NUTS engines start each chain at its own point, which depends only on its seed and data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import run_engine

pytestmark = pytest.mark.slow

# Each element of x has modes at -1 and 1, and a chain stays in the mode where it starts.
FILES = {
    "model.stan": """parameters { vector[20] x; }
model { target += -sum(square(abs(x) - 1)) * 50; }
generated quantities { complex_vector[20] z = to_complex(1, -2) * x; }
""",
    "pymc_model.py": """import pymc as pm
def model(data):
    with pm.Model() as pymc_model:
        x = pm.Flat("x", shape=20)
        pm.Potential("modes", -((abs(x) - 1) ** 2).sum() * 50)
        pm.Deterministic("z", (1 - 2j) * x)
    return pymc_model
""",
    "numpyro_model.py": """import numpyro
import numpyro.distributions as dist
FIXED = ()
def model(data):
    x = numpyro.sample("x", dist.ImproperUniform(dist.constraints.real, (), (20,)))
    numpyro.factor("modes", -((abs(x) - 1) ** 2).sum() * 50)
    numpyro.deterministic("z", (1 - 2j) * x)
""",
}
DENSITY = """from crossbayes.model.parameter import Parameter
parameters = lambda data: {"x": Parameter(shape=(20,))}
log_prior = lambda values, data: 0.0
log_likelihood = lambda values, data: -((abs(values["x"]) - 1) ** 2) * 50
"""
PYMC_WITH_PRIOR_MEAN = """import pymc as pm
FIXED = ()
def model(data):
    with pm.Model() as pymc_model:
        mu = pm.Normal("mu", pm.Data("mean", data["mean"]), 1)
        pm.Deterministic("z", 1j * mu)
    return pymc_model
"""
SAMPLING = {"iterations": 150, "burn_in": 100}


def fit_modes(engine, directory):
    for name, text in FILES.items():
        (directory / name).write_text(text)
    return run_engine(engine, {}, model=directory, **SAMPLING).draws.to_variables()


def assert_dispersed(x):
    signs = np.sign(x)
    assert (signs == signs[:, :1]).all()
    assert len(np.unique(signs[:, 0], axis=0)) == 4


@pytest.mark.parametrize("engine", mark_engines("stan", "pymc", "numpyro"))
def test_starts_are_dispersed_and_complex_values_keep_both_parts(engine, tmp_path):
    variables = fit_modes(engine, tmp_path)
    assert_dispersed(variables["x"])
    assert sorted(variables) == ["x", "z_imag", "z_real"]
    assert_allclose(variables["z_real"], variables["x"])
    assert_allclose(variables["z_imag"], -2 * variables["x"])


@pytest.mark.parametrize("engine", mark_engines("stan", "pymc", "numpyro"))
def test_starts_are_dispersed_with_a_reference_density(engine, tmp_path):
    (tmp_path / "density.py").write_text(DENSITY)
    assert_dispersed(fit_modes(engine, tmp_path)["x"])


@pytest.mark.pymc
def test_pymc_starts_do_not_depend_on_the_dataset_that_was_compiled(tmp_path):
    def fit_means(name, means):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pymc_model.py").write_text(PYMC_WITH_PRIOR_MEAN)
        fits = [
            run_engine("pymc", {"mean": mean}, model=tmp_path / name, **SAMPLING) for mean in means
        ]
        return fits[-1].draws

    first, second = fit_means("first", [5.0]), fit_means("second", [-50.0, 5.0])
    assert_array_equal(second["mu"], first["mu"])
    assert_array_equal(second["z_imag"], first["mu"])
