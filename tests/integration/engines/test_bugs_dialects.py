"""A BUGS file defines the same model in JAGS and NIMBLE, or is rejected."""

import numpy as np
import pytest
from scipy import stats

from crossbayes.utils.errors import FitError
from tests.helpers.bugs_models import (
    TEMPLATE,
    UNCOMPILED_ENGINE_CASES,
    fit_bugs_model,
    translate_text,
)
from tests.helpers.censored_datasets import assert_samples

pytestmark = pytest.mark.r


@pytest.mark.parametrize("engine", UNCOMPILED_ENGINE_CASES)
@pytest.mark.parametrize(
    ("statement", "line"),
    [
        ("z ~ dnorm(mu, tau)I(,0)", 4),
        ("for (j in 1:2) { z[j] ~ dnorm(shifted, 1) # T(0, )\n I /* upper */ (\n, 0) }", 5),
        ("z ~ dnorm(0, 1) I(mu, )", 4),
        ("z ~ dnorm(0, 1) C(0, )", 4),
    ],
)
def test_winbugs_censoring_is_rejected(tmp_path, engine, statement, line):
    with pytest.raises(FitError, match=rf"model\.bug, line {line}: .* censors 'z'.*dinterval\(z"):
        fit_bugs_model(tmp_path, {"y": 1.0}, TEMPLATE.format(statement), engine)


@pytest.mark.jags
def test_fixed_interval_bounds_truncate_a_prior(tmp_path):
    model = "model { tau <- 1 / y\n z ~ dnorm(0, tau) I(0, )\n I[1] <- z; C <- 2 * z }"
    half_normal = stats.halfnorm(scale=2)
    draws = fit_bugs_model(tmp_path, {"y": 4.0}, model).draws
    assert_samples(draws, {"z": (half_normal.mean(), half_normal.std())})


@pytest.mark.parametrize("prefix", "dpq")
@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        *((family, "mu, tau") for family in ("norm", "lnorm", "logis", "dexp")),
        ("t", "mu, tau, 4"),
        ("hyper", "5, 4, 3, tau"),
    ],
)
@pytest.mark.nimble
def test_nimble_rejects_reparameterised_functions(tmp_path, prefix, family, parameters):
    statement = f"p <- 2 *\n {prefix}{family} # comment\n (max(0.1, 0.2), {parameters})"
    with pytest.raises(FitError, match=rf"line 5: the function {prefix}{family}\(\) takes"):
        fit_bugs_model(tmp_path, {"y": 1.0}, TEMPLATE.format(statement), "nimble")


@pytest.mark.jags
def test_translated_round_equals_the_round_of_jags(tmp_path):
    model = TEMPLATE.format("for (i in 1:6) { r[i] <- mu + round (x[i] + round(0.5) - 1) }")
    assert "floor(0.5 +  (x[i] + floor(0.5 + (0.5)) - 1)) }" in translate_text(tmp_path, model)
    x = np.array([-3.5, -2.5, -0.6, 0.5, 1.4, 2.5])
    draws = fit_bugs_model(tmp_path, {"y": 1.0, "x": x}, model, iterations=510).draws
    rounded = [(draws[f"r[{i}]"] - draws["mu"]).mean() for i in range(1, 7)]
    np.testing.assert_allclose(rounded, np.floor(0.5 + x))
