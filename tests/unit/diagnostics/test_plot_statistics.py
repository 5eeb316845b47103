import numpy as np
from numpy.testing import assert_allclose

from crossbayes import diagnostics
from crossbayes.diagnostics.plot_statistics import (
    compute_geweke_path,
    compute_psrf_path,
    compute_rank_histogram,
)
from crossbayes.results.draws import Draws

VALUES = np.random.default_rng(0).normal(size=(3, 1000, 2))


def test_last_path_step_matches_public_diagnostic():
    discarded, z = compute_geweke_path(Draws(("a", "b"), VALUES))
    assert (discarded[0], discarded[-1]) == (0, 500)
    assert_allclose(z[-1].ravel(), diagnostics.geweke(VALUES[:, 500:]).z)
    iterations, factors = compute_psrf_path(Draws(("a", "b"), VALUES, start=11, thin=10))
    assert iterations[-1] == 10_001
    assert_allclose(factors[-1], diagnostics.gelman_rubin(VALUES)[["psrf", "upper"]])


def test_rank_histogram_is_relative_to_uniform_and_distributes_ties():
    assert_allclose(
        compute_rank_histogram(np.arange(200).reshape(2, 100), 4), [[2, 2, 0, 0], [0, 0, 2, 2]]
    )
    assert_allclose(compute_rank_histogram(np.arange(200).reshape(2, 100) % 2, 4), 1)
