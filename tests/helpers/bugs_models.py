"""Fit or translate a model that consists of one BUGS file."""

import numpy as np
import pytest

from crossbayes.engines.shared.bugs.dialects import translate_for_nimble
from crossbayes.engines.shared.bugs.parser import read_bugs_source
from tests.helpers.files import write_file
from tests.helpers.studies import run_engine

NORMAL_MODEL = """model {
  mu ~ dnorm(0, 1.0E-6)
  precision <- 4
  log(scaled) <- mu
  b[2, 1] <- mu
  b[1, 3] <- 2 * mu
  for (i in 1:N) { y[i] ~ dnorm(mu, precision) }
}
"""
NORMAL_DATA = {"N": 4, "y": np.array([1.0, 2.0, np.nan, 3.0])}
# For errors that are raised before compilation, so that NIMBLE needs no `slow` marker.
UNCOMPILED_ENGINE_CASES = [
    pytest.param("jags", marks=pytest.mark.jags),
    pytest.param("nimble", marks=pytest.mark.nimble),
]
# The inserted statement starts on line 4.
TEMPLATE = """model {{
  mu ~ dnorm(0, 0.01); tau ~ dgamma(1, 1); shifted <- mu + 1
  y ~ dnorm(mu, tau)
  {}
}}"""


def fit_bugs_model(directory, data=NORMAL_DATA, text=NORMAL_MODEL, engine="jags", **settings):
    write_file(directory / "model.bug", text)
    return run_engine(engine, data, model=directory, **settings)


def translate_text(directory, text):
    file = write_file(directory / "model.bug", text)
    return translate_for_nimble(file, read_bugs_source(file))
