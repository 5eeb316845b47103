import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.model.parameter import Parameter
from crossbayes.model.posterior import Posterior
from crossbayes.results.reference import QUANTILES, Reference
from crossbayes.utils.errors import UserError
from tests.helpers.synthetic_posteriors import (
    make_ar1_cholesky,
    make_normal_posterior,
    make_posterior,
    make_study,
)

REAL, POSITIVE = Parameter(), Parameter(lower=0)
LEVELS = list(QUANTILES.values())
# The mean, sd and quantiles of the default study, from an independent quadrature.
TOBIT = {
    "beta0": [-2.689400, 0.4841488, -3.645028, -3.012771, -2.687796, -2.364269, -1.742920],
    "beta1": [2.360194, 0.2148579, 1.939890, 2.215953, 2.359578, 2.503759, 2.784010],
    "tau": [1.110922, 0.1629928, 0.8147808, 0.9970657, 1.102925, 1.216065, 1.452494],
}


def list_statistics(marginal):
    return [marginal.mean, marginal.sd, *marginal.quantiles.values()]


def assert_matches(marginal, distribution, tolerance_sd=2e-5):
    expected = [distribution.mean(), distribution.std(), *distribution.ppf(LEVELS)]
    assert list_statistics(marginal) == pytest.approx(
        expected, abs=tolerance_sd * distribution.std(), rel=0
    )
    grid = np.array(marginal.grid)
    assert marginal.density == pytest.approx(
        distribution.pdf(grid), rel=0.02, abs=0.002 / distribution.std()
    )


@pytest.fixture(scope="module")
def tobit_reference():
    study, data = make_study(["laplace"])
    return compute_exact_reference(Posterior.from_model(study.model, data))


def test_default_study_matches_independent_quadrature(tobit_reference):
    for name, expected in TOBIT.items():
        assert list_statistics(tobit_reference.marginals[name]) == pytest.approx(
            expected, abs=1e-5 * expected[1]
        )
    assert tobit_reference.log_evidence == pytest.approx(-147.091292, abs=1e-6)
    assert tobit_reference.marginals["sigma2"].mean == pytest.approx(0.9199526, abs=1e-7)
    assert tobit_reference.marginals["sigma"].quantiles["q2.5"] == pytest.approx(
        1.452494**-0.5, abs=1e-6
    )
    assert tobit_reference.error < 1e-5


def test_reference_round_trips_and_rejects_unknown_format(tobit_reference, tmp_path):
    tobit_reference.save(path := tmp_path / "reference.json")
    assert Reference.load(path) == tobit_reference
    path.write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="another format version"):
        Reference.load(path)


@pytest.mark.parametrize(
    ("distribution", "parameter"),
    [
        (stats.gamma(0.5, scale=1e-6), POSITIVE),
        (stats.lognorm(1.0, scale=1e9), POSITIVE),
        (stats.beta(0.8, 5, loc=2, scale=10), Parameter(lower=2, upper=12)),
        (stats.weibull_max(3), Parameter(upper=0)),
        (stats.t(5, loc=1e8), REAL),
        (stats.skewnorm(10), REAL),
    ],
)
def test_skewed_and_badly_scaled_distributions_are_exact(distribution, parameter):
    reference = compute_exact_reference(
        make_posterior(lambda x: distribution.logpdf(x), x=parameter)
    )
    assert_matches(reference.marginals["x"], distribution, tolerance_sd=max(2e-5, reference.error))
    assert reference.error < 2e-4
    assert reference.log_evidence == pytest.approx(0, abs=1e-6)


@settings(max_examples=8)
@given(
    st.lists(st.floats(-6, 6), min_size=1, max_size=3), st.floats(-0.999, 0.999), st.floats(-99, 99)
)
def test_normal_posterior_is_exact_at_any_scale(log_sds, rho, distance):
    sds = 10.0 ** np.array(log_sds)
    cholesky = sds[:, None] * make_ar1_cholesky(len(sds), rho)
    reference = compute_exact_reference(make_normal_posterior(cholesky, distance * sds))
    for marginal, sd in zip(reference.marginals.values(), sds, strict=True):
        assert_matches(marginal, stats.norm(distance * sd, sd))
    volume = np.linalg.slogdet(np.sqrt(2 * np.pi) * cholesky)[1]
    assert reference.log_evidence == pytest.approx(volume, abs=1e-6)
    assert reference.log_likelihood.mean == pytest.approx(-len(sds) / 2, abs=1e-6)


def test_funnel_and_its_derived_quantities_are_exact():
    def derive(mu, tau):
        return {"z": mu * np.sqrt(tau), "square": mu**2 * tau, "positive": 1.0 * (mu > 0.1)}

    def compute_log_density(mu, tau):
        return 3.5 * np.log(tau) - 4 * tau - tau * mu**2 / 2

    reference = compute_exact_reference(
        make_posterior(compute_log_density, derive, mu=REAL, tau=POSITIVE)
    )
    assert_matches(reference.marginals["mu"], stats.t(8))
    assert_matches(reference.marginals["tau"], stats.gamma(4, scale=1 / 4))
    assert_matches(reference.marginals["z"], stats.norm())
    median = reference.marginals["square"].quantiles["q50"]
    assert median == pytest.approx(stats.chi2(1).median(), abs=1e-4)
    assert "positive" not in reference.marginals
    evidence = gammaln(4) - 4 * np.log(4) + np.log(2 * np.pi) / 2
    assert reference.log_evidence == pytest.approx(evidence, abs=1e-7)


@pytest.mark.parametrize(("df", "has_mean"), [(1, False), (2, True)])
def test_undefined_moments_are_none(df, has_mean):
    distribution = stats.t(df, loc=3)
    marginal = compute_exact_reference(
        make_posterior(lambda x: distribution.logpdf(x), x=REAL)
    ).marginals["x"]
    assert marginal.sd is None
    assert marginal.mean == (pytest.approx(3, abs=1e-4) if has_mean else None)
    assert list(marginal.quantiles.values()) == pytest.approx(distribution.ppf(LEVELS), abs=1e-3)


def test_random_derived_quantity_is_omitted():
    def derive(x):
        return {"new": x + np.random.default_rng(1).standard_normal(len(x))}

    assert list(
        compute_exact_reference(make_posterior(lambda x: -(x**2), derive, x=REAL)).marginals
    ) == ["x"]


@pytest.mark.parametrize("distance", [1.5, 4, 12, 1_000])
def test_bimodal_posterior_is_integrated_or_rejected(distance):
    def compute_log_density(x):
        return np.logaddexp(-((x - distance) ** 2) / 2, np.log(0.5) - (x + distance) ** 2 / 2)

    reference = compute_exact_reference(
        make_posterior(compute_log_density, guess=(np.array([distance]), np.eye(1)), x=REAL)
    )
    if distance < 1_000:
        assert reference.marginals["x"].mean == pytest.approx(distance / 3, abs=1e-4)
    else:
        assert not reference.marginals
        assert "peaks too far apart" in reference.reason


@pytest.mark.parametrize(
    ("posterior", "cause"),
    [
        (None, "no plain log density"),
        (make_normal_posterior(np.eye(4)), "has 4 parameters"),
        (make_posterior(lambda x, y: -(x**2) + 0 * y, x=REAL, y=REAL), "no smooth peak"),
        (make_posterior(lambda x: -0.25 * np.log1p(x**2), x=REAL), "may be improper"),
        (make_posterior(lambda x: np.where(x < 0.7, -(x**2), -np.inf), x=REAL), "a jump"),
    ],
)
def test_unsupported_posterior_reports_reason(posterior, cause):
    reference = compute_exact_reference(posterior)
    assert not reference.marginals
    assert cause in reference.reason


def test_too_many_rows_are_rejected():
    study, data = make_study(["laplace"], data={"simulate": {"n": 100_001}})
    assert "100,001 rows" in compute_exact_reference(Posterior.from_model(study.model, data)).reason
