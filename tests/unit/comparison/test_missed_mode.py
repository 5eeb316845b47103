import numpy as np
import pytest

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.comparison.quadrature.missed_mode import validate_reference
from crossbayes.comparison.tables import build_study_tables
from crossbayes.model.parameter import Parameter
from tests.helpers.synthetic_posteriors import make_fit, make_posterior, simulate_ar1_chains


def test_fit_that_finds_a_mode_missed_by_quadrature_does_not_differ():
    def compute_log_density(x):
        return np.logaddexp(-(x**2) / 2, -(((x - 500) / 0.5) ** 2) / 2)

    posterior = make_posterior(compute_log_density, x=Parameter())
    reference = compute_exact_reference(posterior)
    assert reference.marginals["x"].mean == pytest.approx(0, abs=1e-4)
    z = simulate_ar1_chains(0, 1)[:, :, 0]
    fit = make_fit(
        "a", x=np.where(np.random.default_rng(1).random(z.shape) < 1 / 3, 500 + z / 2, z)
    )
    tables = build_study_tables([fit], posterior, reference, {})
    assert tables["summary"]["fit"].tolist() == ["a"]
    assert tables["agreement"]["verdict"].item() != "differs"
    assert "a found a mode near x = 500" in validate_reference(reference, [fit], posterior).reason


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (2, 1), (-500, 1), (0, 10), (5, 0)])
def test_incorrect_fit_does_not_invalidate_correct_reference(shift, scale):
    posterior = make_posterior(lambda x: 1000 - x**2 / 2, x=Parameter())
    reference = compute_exact_reference(posterior)
    fit = make_fit("a", x=shift + scale * simulate_ar1_chains(0, 1)[:, :, 0])
    assert validate_reference(reference, [fit], posterior) is reference
