"""An interval whose bounds differ by rounding error has the posterior of an exact value."""

import numpy as np
import pytest

from tests.helpers.censored_datasets import (
    BELOW,
    LINE,
    ROW,
    Y,
    assert_samples,
    build_tobit_data,
    compute_case_moments,
)
from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import run_engine


@pytest.mark.parametrize("engine", mark_engines("gibbs", "stan", "pymc", "numpyro"))
def test_interval_of_one_ulp_matches_exact_value(engine):
    data = build_tobit_data(LINE, BELOW, np.where(ROW % 2 == 0, np.nextafter(Y, np.inf), Y))
    assert_samples(run_engine(engine, data).draws, compute_case_moments("base"))
