"""Verdicts on draws whose distribution is known, and on real samplers."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.comparison.verdict import fit_checks
from crossbayes.comparison.verdict.monte_carlo_error import estimate_means
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.parameter import Parameter
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit, Record
from tests.helpers.synthetic_posteriors import (
    compute_verdicts,
    make_ar1_cholesky,
    make_fit,
    make_normal_posterior,
    make_posterior,
    make_study,
    simulate_ar1_chains,
)

CHOLESKY = make_ar1_cholesky(2, 0.8)
POSTERIOR = make_normal_posterior(CHOLESKY)
EXACT = compute_exact_reference(POSTERIOR)
# The `posterior`, `reference` and `reference_name` arguments for each kind of comparison target.
TARGETS = {"exact": (POSTERIOR, EXACT), "density": (POSTERIOR, None), "fit": (None, None, "a")}


def simulate_draws(seed, **options):
    return simulate_ar1_chains(seed, 2, **options) @ CHOLESKY.T


def assess_with_peers(draws, target, **options):
    fits = [
        make_fit("a", x=simulate_draws(1)),
        make_fit("b", x=simulate_draws(2)),
        make_fit("c", x=draws, **options),
    ]
    table = compute_verdicts(fits, *TARGETS[target])
    assert list(table["verdict"][:2]) == ["agrees", "agrees"]
    return table.loc["c"]


def make_density_probe(differences):
    columns = {
        "engine": differences,
        "plain": 0 * differences,
        "tolerance": 0 * differences + 1e-6,
        "stretch": 0 * differences,
    }
    return {"density_probe": xr.Dataset({k: ("point", v) for k, v in columns.items()})}


def round_significant(values, digits):
    return np.vectorize(lambda x: float(f"{x:.{digits}g}"))(values)


@pytest.mark.parametrize("autocorrelation", [0, 0.5, 0.95])
def test_monte_carlo_error_matches_ar1_theory(autocorrelation):
    chains = simulate_ar1_chains(0, 200, autocorrelation=autocorrelation)
    _, errors, _ = estimate_means(chains.reshape(-1, 200).T)
    expected = np.sqrt((1 + autocorrelation) / (1 - autocorrelation) / 8_000)
    assert errors.mean() == pytest.approx(expected, rel=0.07)


@pytest.mark.parametrize("target", TARGETS)
class TestEachTarget:
    def test_correct_fit_agrees(self, target):
        row = assess_with_peers(simulate_draws(3, autocorrelation=0.5), target)
        assert row["verdict"] == "agrees"
        assert 0.05 < row["detectable_sd"] < 0.2

    def test_shifted_mean_differs_and_is_measured(self, target):
        row = assess_with_peers(simulate_draws(3) - [0, 0.2], target)
        assert (row["verdict"], row["parameter"], row["statistic"]) == ("differs", "x[2]", "mean")
        assert row["shift_sd"] == pytest.approx(-0.2, abs=0.04)
        assert "x[2]" in row["reason"]
        assert "below" in row["reason"]

    def test_incorrect_sd_differs(self, target):
        row = assess_with_peers(simulate_draws(3) * [1.15, 1], target)
        assert (row["verdict"], row["parameter"], row["statistic"]) == ("differs", "x[1]", "sd")
        assert row["shift_sd"] == pytest.approx(0.15, abs=0.03)

    def test_incorrect_shape_with_correct_moments_is_detected(self, target):
        draws = simulate_draws(3)
        draws[..., 0] = (stats.norm.cdf(draws[..., 0]) - 0.5) * np.sqrt(12)
        fits = [make_fit("a", x=simulate_draws(1)), make_fit("c", x=draws)]
        row = compute_verdicts(fits, *TARGETS[target]).loc["c"]
        # The balance test covers only location and scale, so it cannot resolve this conflict.
        expected = "inconclusive" if target == "density" else "differs"
        assert (row["verdict"], row["parameter"], row["statistic"][0]) == (expected, "x[1]", "q")

    def test_incorrect_correlation_with_correct_marginals_differs(self, target):
        row = assess_with_peers(simulate_ar1_chains(3, 2) @ make_ar1_cholesky(2, 0.7).T, target)
        assert row["verdict"] == "differs"
        assert row["parameter"] == ("x[1] and x[2]" if target == "fit" else "log-likelihood")

    def test_low_ess_is_inconclusive(self, target):
        row = assess_with_peers(simulate_draws(3, autocorrelation=0.95), target)
        assert row["verdict"] == "inconclusive"
        assert "ESS" in row["reason"]

    def test_large_shift_differs_despite_low_ess(self, target):
        assert (
            assess_with_peers(simulate_draws(3, autocorrelation=0.93) + 2, target)["verdict"]
            == "differs"
        )

    def test_one_divergence_is_inconclusive(self, target):
        diverging = np.arange(8_000).reshape(4, -1) == 5
        row = assess_with_peers(simulate_draws(3), target, stats={"diverging": diverging})
        assert row["verdict"] == "inconclusive"

    @pytest.mark.parametrize("shift", [3, 80])
    def test_large_shift_differs_despite_one_divergence(self, target, shift):
        diverging = np.arange(8_000).reshape(4, -1) == 5
        row = assess_with_peers(simulate_draws(3) + shift, target, stats={"diverging": diverging})
        assert row["verdict"] == "differs"
        assert "divergences (1) cannot explain" in row["reason"]

    @pytest.mark.parametrize(("shift", "period"), [(0.5, 8_000), (80, 20)])
    def test_small_shift_or_many_divergences_is_inconclusive(self, target, shift, period):
        diverging = np.arange(8_000).reshape(4, -1) % period == 5
        row = assess_with_peers(simulate_draws(3) + shift, target, stats={"diverging": diverging})
        assert row["verdict"] == "inconclusive"

    def test_short_converged_run_is_inconclusive(self, target):
        row = assess_with_peers(simulate_draws(3, length=130), target)
        assert row["verdict"] == "inconclusive"

    @pytest.mark.parametrize(
        "draws", [simulate_draws(3, length=4), simulate_draws(3) * [1, 0], simulate_draws(3) * 0]
    )
    def test_too_few_or_constant_draws_are_inconclusive(self, target, draws):
        assert assess_with_peers(draws, target)["verdict"] == "inconclusive"

    def test_density_mismatch_differs_despite_correct_draws(self, target):
        row = assess_with_peers(
            simulate_draws(3), target, extras=make_density_probe(np.arange(10) * 1e-4)
        )
        assert (row["verdict"], row["density"]) == ("differs", "differs")

    def test_approximation_reports_error_and_pareto_k(self, target):
        z = simulate_ar1_chains(3, 2)
        draws, log_q = 0.5 * z @ CHOLESKY.T + [0.3, 0], -0.5 * (z**2).sum(axis=2)
        row = assess_with_peers(draws, target, kind="approximation", stats={"log_q": log_q})
        assert (row["verdict"], row["parameter"]) == ("approximate", "x[1]")
        assert (row["shift_sd"], row["sd_ratio"]) == pytest.approx((0.3, 0.5), abs=0.04)
        # Weights from a normal of half the sd have the shape 1 - 0.5².
        expected = np.nan if target == "fit" else 0.75
        assert row["pareto_k"] == pytest.approx(expected, abs=0.2, nan_ok=True)


@settings(max_examples=6)
@given(st.floats(-9, 9), st.floats(-1e6, 1e6))
def test_verdict_is_invariant_to_scale_and_origin(log_unit, origin):
    def compute_table(unit, offset):
        posterior = make_normal_posterior(unit * CHOLESKY, unit * offset)
        draws = {"a": simulate_draws(1, length=500), "b": simulate_draws(2, length=500) + 0.3}
        return compute_verdicts(
            [make_fit(n, x=unit * (x + offset)) for n, x in draws.items()], posterior
        )

    base, scaled = compute_table(1, 0), compute_table(10**log_unit, origin)
    assert list(scaled["verdict"]) == list(base["verdict"]) == ["agrees", "differs"]
    assert list(scaled["z"]) == pytest.approx(list(base["z"]), abs=0.01)


def test_false_positive_rate_is_low_near_ess_threshold():
    distribution = stats.gamma(3)
    posterior = make_posterior(lambda x: distribution.logpdf(x), x=Parameter(lower=0))
    draws = distribution.ppf(
        stats.norm.cdf(simulate_ar1_chains(0, 200, length=1_000, autocorrelation=0.75))
    )
    fits = [make_fit(str(i), x=draws[..., i]) for i in range(200)]
    verdicts = compute_verdicts(fits, posterior, compute_exact_reference(posterior))["verdict"]
    assert (verdicts == "differs").sum() <= 2
    assert (verdicts == "agrees").any()


def test_two_conflicting_fits_are_inconclusive():
    table = compute_verdicts(
        [make_fit("a", x=simulate_draws(1)), make_fit("b", x=simulate_draws(2) + 1)]
    )
    assert list(table["verdict"]) == ["inconclusive"] * 2
    assert "disagrees with b" in table.loc["a", "reason"]


def test_imprecise_fit_does_not_resolve_conflict():
    fits = [
        make_fit("a", x=simulate_draws(1, length=20_000)),
        make_fit("b", x=simulate_draws(2, length=20_000) + 0.05),
        make_fit("imprecise", x=simulate_draws(3, length=400)),
    ]
    assert list(compute_verdicts(fits)["verdict"][:2]) == ["inconclusive"] * 2


def test_fits_with_shared_error_differ_from_reference_density():
    fits = [make_fit(name, x=simulate_draws(seed) + 0.2) for seed, name in enumerate("abc")]
    table = compute_verdicts([*fits, make_fit("correct", x=simulate_draws(9))], POSTERIOR)
    assert list(table["verdict"]) == ["differs"] * 3 + ["agrees"]


def test_single_fit_agrees_only_with_reference_density():
    fit = make_fit("a", x=simulate_draws(1))
    assert compute_verdicts([fit]).loc["a", "verdict"] == "inconclusive"
    assert (
        list(compute_verdicts([fit, replace(fit, name="copy")])["verdict"]) == ["inconclusive"] * 2
    )
    assert compute_verdicts([fit], POSTERIOR).loc["a", "verdict"] == "agrees"


def test_matching_density_agrees_when_balance_test_is_skipped(monkeypatch):
    monkeypatch.setattr(fit_checks, "MAX_BALANCE_CELLS", 0)
    for extras, verdict in (
        (None, "inconclusive"),
        (make_density_probe(np.full(10, 7.0)), "agrees"),
    ):
        row = compute_verdicts([make_fit("a", x=simulate_draws(1), extras=extras)], POSTERIOR).loc[
            "a"
        ]
        assert row["verdict"] == verdict
        assert "too large" in row["ruled_out"]


def test_small_budget_thins_draws_and_still_detects_shift(monkeypatch):
    monkeypatch.setattr(fit_checks, "CELL_BUDGET", 1)
    table = compute_verdicts(
        [make_fit("a", x=simulate_draws(1)), make_fit("b", x=simulate_draws(2) + 0.15)], POSTERIOR
    )
    assert list(table["verdict"]) == ["agrees", "differs"]
    assert list(table["likelihood_draws"]) == [200, 200]


def test_missing_variables_and_shape_mismatches_are_reported():
    a = make_fit("a", x=simulate_draws(1), extra=simulate_draws(4)[..., 0])
    table = compute_verdicts(
        [a, make_fit("b", x=simulate_draws(2)), make_fit("c", x=simulate_ar1_chains(3, 3))]
    )
    assert list(table["verdict"]) == ["inconclusive"] * 3
    assert "no other fit has extra" in table.loc["a", "ruled_out"]
    assert "it lacks extra" in table.loc["b", "ruled_out"]
    assert "x has another shape in a and b" in table.loc["c", "reason"]


def test_fits_with_discrete_quantities_agree():
    def simulate_fit(seed):
        rng = np.random.default_rng(seed)
        new = {"count": rng.poisson(3, (4, 2_000)), "event": rng.random((4, 2_000)) < 0.5}
        return make_fit("abc"[seed - 1], x=simulate_draws(seed), **new)

    for target in TARGETS.values():
        assert (
            list(compute_verdicts(list(map(simulate_fit, (1, 2, 3))), *target)["verdict"])
            == ["agrees"] * 3
        )


@pytest.mark.parametrize("exact", [True, False])
def test_heavy_tails_are_compared_by_quantiles(exact):
    posterior = make_posterior(lambda x: -np.log1p(x**2), x=Parameter())
    draws = np.tan(np.pi * (stats.norm.cdf(simulate_ar1_chains(0, 4, length=5_000)) - 0.5))
    draws[..., 3] += 0.3
    fits = [make_fit(str(i), x=draws[..., i]) for i in range(4)]
    table = compute_verdicts(
        fits, *((posterior, compute_exact_reference(posterior)) if exact else (None, None, "0"))
    )
    assert list(table["verdict"]) == ["agrees"] * 3 + ["differs"]
    assert table.loc["3", "statistic"].startswith("q")
    assert table.loc["3", "shift_sd"] == pytest.approx(0.3 * 1.349 / 2, abs=0.05)


def test_shift_is_located_among_200_parameters():
    cholesky = make_ar1_cholesky(200, 0.5)
    draws = [simulate_ar1_chains(seed, 200, length=3_000) @ cholesky.T for seed in (1, 2)]
    draws[1][..., 76] += 0.3
    table = compute_verdicts(
        [make_fit("a", x=draws[0]), make_fit("b", x=draws[1])], make_normal_posterior(cholesky)
    )
    assert list(table["verdict"]) == ["agrees", "differs"]
    assert table.loc["b", "parameter"] == "x[77]"


@pytest.mark.parametrize(("rho", "verdict"), [(0.8, "agrees"), (0.99999, "inconclusive")])
@pytest.mark.parametrize("exact", [True, False])
def test_rounded_draws_do_not_differ(rho, verdict, exact):
    cholesky = make_ar1_cholesky(2, rho)
    posterior = make_normal_posterior(cholesky, 404.0)
    fit = make_fit(
        "bugs", x=round_significant(404 + simulate_ar1_chains(1, 2, length=9_000) @ cholesky.T, 4)
    )
    row = compute_verdicts(
        [fit], posterior, compute_exact_reference(posterior) if exact else None
    ).loc["bugs"]
    assert row["verdict"] == verdict


def test_draws_out_of_bounds_differ_but_draws_rounded_onto_bound_agree():
    posterior = make_posterior(lambda x: -x, x=Parameter(lower=0))
    draws = stats.expon.ppf(stats.norm.cdf(simulate_ar1_chains(1, 1)[..., 0]))
    table = compute_verdicts(
        [make_fit("a", x=draws.round(2)), make_fit("b", x=draws - 0.01)], posterior
    )
    assert list(table["verdict"]) == ["agrees", "differs"]
    assert "leave the model's range" in table.loc["b", "reason"]


def test_failed_fits_keep_their_row_order():
    failed = Fit("broken", Record(engine="given", failure="It timed out."))
    table = compute_verdicts([failed, make_fit("a", x=simulate_draws(1))], POSTERIOR, EXACT)
    assert list(table["verdict"]) == ["failed", "agrees"]
    assert table.loc["broken", "reason"] == "It timed out."
    assert list(compute_verdicts([failed])["verdict"]) == ["failed"]


@pytest.mark.gibbs
@pytest.mark.laplace
def test_default_study_verdicts_for_gibbs_and_laplace():
    study, data = make_study(["gibbs", "laplace"])
    posterior = Posterior.from_model(study.model, data)
    gibbs, laplace = (run_fit(plan, study.model, data, 20) for plan in study.fits)
    values = gibbs.draws.values + 0.1 * 0.214858 * (np.array(gibbs.draws.names) == "beta1")
    shifted = replace(gibbs, name="shifted", draws=replace(gibbs.draws, values=values))
    table = compute_verdicts(
        [gibbs, laplace, shifted], posterior, compute_exact_reference(posterior)
    )
    assert list(table["verdict"]) == ["agrees", "approximate", "differs"]
    assert table.loc["shifted", "parameter"] == "beta1"
    # The mode of tau is 1.110900, and the mean of its reciprocal 0.9199526, with the sd 0.13797.
    assert table.loc["laplace", "shift_sd"] == pytest.approx(-0.1434, abs=1e-3)
    assert table.loc["laplace", "pareto_k"] < 0.7


def simulate_eight_schools(seed, scale):
    """Return exact draws with a half-Cauchy(`scale`) prior on tau, and the centred posterior."""
    y, se = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
    rng, grid = np.random.default_rng(seed), np.geomspace(1e-4, 200, 100_000)
    variance = se**2 + grid[:, None] ** 2
    precision = (1 / variance).sum(axis=1) + 1 / 25
    mean = (y / variance).sum(axis=1) / precision
    deviance = (np.log(variance) + y**2 / variance).sum(axis=1) + np.log(precision)
    weight = grid * stats.cauchy.pdf(grid, 0, scale) * np.exp((mean**2 * precision - deviance) / 2)
    i = rng.choice(len(grid), (4, 4_000), p=weight / weight.sum())
    tau, mu = grid[i][..., None], rng.normal(mean[i], precision[i] ** -0.5)[..., None]
    theta_precision = 1 / se**2 + 1 / tau**2
    theta = rng.normal((y / se**2 + mu / tau**2) / theta_precision, theta_precision**-0.5)

    def compute_log_density(mu, tau, theta):
        terms = stats.norm.logpdf(theta, mu[:, None], tau[:, None]) + stats.norm.logpdf(
            y, theta, se
        )
        return terms.sum(axis=1) + stats.norm.logpdf(mu, 0, 5) + stats.cauchy.logpdf(tau, 0, 5)

    shapes = {"mu": Parameter(), "tau": Parameter(lower=0), "theta": Parameter((8,))}
    fit = make_fit(f"seed{seed}", mu=mu[..., 0], tau=tau[..., 0], theta=theta)
    return fit, make_posterior(compute_log_density, **shapes)


def test_balance_test_does_not_overstate_sensitivity_in_funnel():
    """Half the prior's scale moves tau by 0.3 sd."""
    for seed in range(4):
        incorrect_fit, posterior = simulate_eight_schools(seed, 2.5)
        assert compute_verdicts([incorrect_fit], posterior)["verdict"].item() != "agrees"
    correct_fits = [simulate_eight_schools(seed, 5)[0] for seed in range(2)]
    assert list(compute_verdicts(correct_fits, posterior)["verdict"]) == ["agrees", "agrees"]


@pytest.mark.parametrize("missed_fraction", [0.1, 0.25, 0.45])
def test_divergent_fit_that_misses_funnel_neck_does_not_differ(missed_fraction):
    reference, posterior = simulate_eight_schools(0, 5)
    draws = simulate_eight_schools(1, 5)[0].draws
    kept = draws.pooled[draws["tau"].ravel() > np.quantile(draws["tau"], missed_fraction)]
    diverging = np.arange(8_000).reshape(4, -1) == 5
    draws = replace(
        draws, values=kept[:8_000].reshape(4, 2_000, -1), stats={"diverging": diverging}
    )
    fits = [reference, replace(reference, name="centred", draws=draws)]
    for arguments in ((posterior,), (None, None, reference.name)):
        assert compute_verdicts(fits, *arguments).loc["centred", "verdict"] == "inconclusive"
    assert compute_verdicts(fits)["disagrees_with"].isna().all()


def test_reason_lists_uncompared_variables():
    table = compute_verdicts(
        [
            make_fit("a", x=simulate_draws(1), b=simulate_draws(3)),
            make_fit("b", x=simulate_draws(2)),
        ]
    )
    assert "any shared parameter" in table["reason"]["a"]
    assert "Nothing was compared with its b." in table["reason"]["a"]
    misnamed = make_fit("b", x=simulate_draws(2), **{"b[north]": simulate_draws(4)[..., 0]})
    table = compute_verdicts([make_fit("a", x=simulate_draws(1), b=simulate_draws(3)), misnamed])
    assert set(table["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize(("mean", "sd"), [(1000, 1), (999, 1), (100.3, 0.3), (1, 0.005), (100, 1)])
def test_draws_rounded_across_power_of_ten_do_not_differ(mean, sd):
    posterior = make_normal_posterior(np.array([[sd]]), mean)
    fit = make_fit("a", x=round_significant(mean + sd * simulate_ar1_chains(1, 1, 10_000), 4))
    assert (
        compute_verdicts([fit], posterior, compute_exact_reference(posterior))["verdict"].item()
        != "differs"
    )


def test_rounded_draws_are_inconclusive_if_density_diverges_at_bound():
    posterior = make_posterior(
        lambda x: stats.beta.logpdf(x, 20, 0.5), x=Parameter(lower=0, upper=1)
    )
    fit = make_fit("a", x=round_significant(np.random.default_rng(1).beta(20, 0.5, (4, 10_000)), 4))
    assert (
        compute_verdicts([fit], posterior, compute_exact_reference(posterior))["verdict"].item()
        == "inconclusive"
    )


def test_sparse_tails_are_not_detected_as_rounding():
    cholesky = make_ar1_cholesky(2, 1 - 3e-8)
    posterior = make_normal_posterior(cholesky)
    fits = [
        make_fit(name, x=simulate_ar1_chains(seed, 2, 500) @ cholesky.T)
        for seed, name in enumerate("ab")
    ]
    assert list(compute_verdicts(fits, posterior)["verdict"]) == ["agrees", "agrees"]
