import numpy as np
import pytest

from crossbayes.data.r_random import RStream
from tests.helpers.rscript import run_rscript


@pytest.mark.r
@pytest.mark.parametrize("seed", [0, 1, 20, -7, 2**31 - 1, -(2**31) + 1])
def test_stream_matches_r(seed):
    script = f"set.seed({seed}); cat(sprintf('%.17g', c(runif(700, 1.5, 3), rnorm(700, 2, 3))))"
    expected = np.array(run_rscript("-e", script).split(), float)
    stream = RStream(seed)
    actual = np.concatenate([stream.runif(700, 1.5, 3), stream.rnorm(700, 2, 3)])
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-13)
