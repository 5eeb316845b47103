"""The Laplace engine's mode, and its error where there is none."""

import numpy as np
import pytest
from scipy.optimize import minimize

from crossbayes.model.posterior import Posterior
from crossbayes.utils.errors import FitError
from tests.helpers.studies import load_dataset, load_example, run_single_fit

pytestmark = pytest.mark.laplace


@pytest.mark.parametrize("name", ["eight_schools", "three_schools"])
def test_laplace_error_names_the_unbounded_parameter(name):
    with pytest.raises(FitError, match=r"no mode .* tau approaches 0"):
        run_single_fit(load_example(name, fits=["laplace"]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("nu", [0.7, 5, 1000])
def test_laplace_matches_bounded_optimizer(nu, seed):
    data = {"simulate": {"nu": nu, "n": 300}}
    study = load_example(
        "nb10", fits=["laplace"], seed=seed, data=data, sampling={"iterations": 1_010}
    )
    posterior = Posterior.from_model(study.model, load_dataset(study).data)
    bounds = [(None, None), (1e-3, None), (2 + 1e-9, 12 - 1e-9)]
    expected = minimize(
        lambda x: -posterior.log_density(x[None])[0], [0, 1, 5], bounds=bounds, tol=1e-13
    ).x
    if 2.001 < expected[2] < 11.999:
        mode = run_single_fit(study).extras["normal"]["mode"].sel(parameter=posterior.names)
        np.testing.assert_allclose(mode, expected, atol=1e-3)
    else:
        with pytest.raises(FitError, match=rf"nu approaches {round(expected[2])}\."):
            run_single_fit(study)
