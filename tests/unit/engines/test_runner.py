"""The labelling of an engine's draws."""

import numpy as np
import pytest

from crossbayes.engines.runner.fit import label_draws
from crossbayes.model.posterior import Posterior
from crossbayes.utils.errors import FitError
from tests.helpers.censored_datasets import CASES, TOBIT


@pytest.mark.parametrize("names", [["beta"], ["beta0", "beta1"]])
def test_complex_draws_of_a_real_parameter_are_rejected(names):
    shape = (2, 5, 2) if names == ["beta"] else (2, 5)
    variables = {"tau": np.ones((2, 5))} | dict.fromkeys(names, np.full(shape, 1 + 2j))
    with pytest.raises(FitError, match=r"no parameter 'beta'.*_imag"):
        label_draws(variables, Posterior.from_model(TOBIT, CASES["base"]))
