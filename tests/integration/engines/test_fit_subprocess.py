import os

import numpy as np
import psutil
import pytest
import xarray as xr

import crossbayes
from crossbayes.utils.errors import FitError

pytestmark = [pytest.mark.gibbs, pytest.mark.filterwarnings("ignore::UserWarning")]
SAMPLING = {"iterations": 300, "burn_in": 100, "chains": 2}
X, NOISE = np.random.default_rng(0).normal(size=(2, 60))
FRAME = {"x": X, "y": np.maximum(0, X + NOISE)}


def test_timeout_stops_the_fit_and_its_processes():
    children_before = psutil.Process().children(recursive=True)
    engine = {"engine": "gibbs", "timeout": 0.2}
    with pytest.raises(FitError, match=r"Timed out after 0\.2 s"):
        crossbayes.fit(FRAME, "y ~ x", lower=0, engine=engine, iterations=10**7, thin=10**4)
    assert psutil.Process().children(recursive=True) == children_before


def test_timeout_changes_no_draw_and_does_not_fork_the_caller(monkeypatch):
    expected = crossbayes.fit(FRAME, "y ~ x", lower=0, **SAMPLING)
    monkeypatch.delattr(os, "fork")
    engine = {"engine": "gibbs", "timeout": 600}
    result = crossbayes.fit(FRAME, "y ~ x", lower=0, engine=engine, **SAMPLING)
    xr.testing.assert_equal(result.posterior, expected.posterior)
