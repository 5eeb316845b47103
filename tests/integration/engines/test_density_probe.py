"""The density probe, on implementations written in NumPy."""

from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossbayes.engines.density_check.check import DensityStatus, check_density
from crossbayes.engines.density_check.probe import probe_density
from crossbayes.engines.shared.log_density import PROBE_DRAW_COUNT, EngineLogDensity
from crossbayes.model.parameter import Parameter
from tests.helpers.synthetic_posteriors import make_fit, make_posterior, simulate_ar1_chains


def run_density_check(posterior, log_density, variables, size=None):
    engine_density = EngineLogDensity(
        simulate_ar1_chains(0, size or posterior.size, PROBE_DRAW_COUNT, 1)[0],
        log_density,
        variables,
    )
    probe = probe_density(lambda: nullcontext(engine_density), posterior, posterior.flatten)
    return check_density(
        make_fit("a", extras={"density_probe": probe}, x=simulate_ar1_chains(0, 1))
    )


def build_funnel(group_count):
    def compute_log_density(tau, theta):
        squares = (theta**2).sum(axis=1) / tau**2
        return -(np.log(tau) ** 2) / 2 - (group_count + 1) * np.log(tau) - squares / 2

    return make_posterior(
        compute_log_density, tau=Parameter(lower=0), theta=Parameter((group_count,))
    )


def transform_non_centred(u):
    return {"tau": np.exp(u[:, 0]), "theta": np.exp(u[:, :1]) * u[:, 1:]}


def standard_normal_logpdf(u):
    return -(u**2).sum(axis=1) / 2


@pytest.mark.parametrize("group_count", [1, 300])
def test_non_centred_implementation_matches_unless_perturbed(group_count):
    assert (
        run_density_check(
            build_funnel(group_count), standard_normal_logpdf, transform_non_centred
        ).status
        == DensityStatus.MATCHES
    )
    perturbed = run_density_check(
        build_funnel(group_count),
        lambda u: standard_normal_logpdf(u) + 1e-3 * u[:, -1],
        transform_non_centred,
    )
    assert perturbed.status == DensityStatus.DIFFERS


@settings(max_examples=15)
@given(st.floats(-8, 8), st.floats(-1e6, 1e6), st.floats(-1e4, 1e4), st.floats(0.05, 1))
def test_any_smooth_map_matches_only_with_its_jacobian(log_unit, origin, constant, curvature):
    unit = 10**log_unit
    posterior = make_posterior(lambda x: -((x / unit - origin) ** 2) / 2, x=Parameter())

    def compute_variables(u):
        return {"x": unit * (origin + np.sinh(curvature * u[:, 0]) / curvature)}

    def compute_without_jacobian(u):
        return constant - (np.sinh(curvature * u[:, 0]) / curvature) ** 2 / 2

    def compute_with_jacobian(u):
        return compute_without_jacobian(u) + np.log(np.cosh(curvature * u[:, 0]))

    assert (
        run_density_check(posterior, compute_with_jacobian, compute_variables).status
        == DensityStatus.MATCHES
    )
    assert (
        run_density_check(posterior, compute_without_jacobian, compute_variables).status
        == DensityStatus.DIFFERS
    )


def test_reference_density_with_cancellation_error_matches():
    posterior = make_posterior(lambda x: (1e11 - x**2 / 2) - 1e11, x=Parameter())
    assert (
        run_density_check(posterior, standard_normal_logpdf, lambda u: {"x": u[:, 0]}).status
        == DensityStatus.MATCHES
    )


def test_a_missing_bound_differs():
    posterior = make_posterior(lambda x: -(x**2) / 2, x=Parameter(lower=-6))
    assert (
        run_density_check(posterior, standard_normal_logpdf, lambda u: {"x": u[:, 0]}).status
        == DensityStatus.DIFFERS
    )


def test_incomparable_densities_are_not_checked():
    rng = np.random.default_rng(0)

    def raise_error(u):
        raise RuntimeError("no such site")

    def draw_random_variables(u):
        return transform_non_centred(u) | {"theta": rng.standard_normal((len(u), 1))}

    latent = run_density_check(
        build_funnel(1), standard_normal_logpdf, transform_non_centred, size=7
    )
    assert (latent.status, "samples 7 values" in latent.detail) == (DensityStatus.NOT_CHECKED, True)
    failed = run_density_check(build_funnel(1), raise_error, transform_non_centred)
    assert (failed.status, "no such site" in failed.detail) == (DensityStatus.NOT_CHECKED, True)
    assert (
        run_density_check(build_funnel(1), standard_normal_logpdf, draw_random_variables).status
        != DensityStatus.MATCHES
    )
