"""Verdicts without a density.py: a reference fit, conflicts, and unmatched parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crossbayes
from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.comparison.tables import build_study_tables
from crossbayes.results.fit import Fit, Record
from crossbayes.results.reference import Reference
from crossbayes.utils.errors import UserError
from tests.helpers.synthetic_posteriors import compute_verdicts, make_fit, simulate_ar1_chains

ONE_DIVERGENCE = {"diverging": np.arange(8_000).reshape(4, -1) == 5}


def make_shifted_fit(name, seed, shift=0, **options):
    return make_fit(name, x=simulate_ar1_chains(seed, 2) + shift, **options)


def simulate_hierarchy(seed):
    """Return draws of a hierarchical prior, under the names of several parameterisations."""
    normal = simulate_ar1_chains(seed, 6)
    mu, sigma, z = 5 + normal[..., 0], np.exp(1 + 0.1 * normal[..., 1]), normal[..., 2:5]
    return {
        **dict.fromkeys(["mu", "alpha_c"], mu),
        **{"sigma": sigma, "tau": sigma**-2, "variance": sigma**2, "wrong_sd": sigma**2 + 20},
        **{"z": z, "theta": mu[..., None] + sigma[..., None] * z, "y_rep": normal[..., 5]},
    }


def make_hierarchical_fit(name, seed, sampled, derived="", **record):
    draws = simulate_hierarchy(seed)
    fit = make_fit(name, **{key: draws[key] for key in f"{sampled} {derived}".split()})
    return replace(fit, record=Record(engine="given", sampled_names=sampled.split(), **record))


def test_majority_does_not_decide_without_reference():
    fits = [
        make_shifted_fit("original", 1),
        make_shifted_fit("b", 2, 1),
        make_shifted_fit("c", 3, 1),
    ]
    table = compute_verdicts(fits)
    assert list(table["verdict"]) == ["inconclusive"] * 3
    assert list(table["disagrees_with"]) == ["b and c", "original", "original"]
    table = compute_verdicts(fits, reference_name="original")
    assert list(table["verdict"]) == ["agrees", "differs", "differs"]
    assert table.loc["b", "against"] == "original"
    assert table["disagrees_with"].isna().all()


def test_distant_fit_with_one_divergence_disputes_converged_fits():
    original = make_shifted_fit("original", 1, 80, stats=ONE_DIVERGENCE)
    table = compute_verdicts([original, make_shifted_fit("b", 2), make_shifted_fit("c", 3)])
    assert list(table["disagrees_with"]) == ["b and c", "original", "original"]
    assert set(table["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize(
    ("reference", "verdict", "cause"),
    [
        (Fit("a", Record(engine="given", failure="It timed out.")), "failed", "failed"),
        (make_shifted_fit("a", 1, stats=ONE_DIVERGENCE), "inconclusive", "did not converge"),
    ],
)
def test_unusable_reference_leaves_other_fits_inconclusive(reference, verdict, cause):
    others = [make_shifted_fit("b", 2), make_shifted_fit("c", 3)]
    approximation = make_shifted_fit("d", 4, kind="approximation")
    table = compute_verdicts([reference, *others, approximation], reference_name="a")
    assert list(table["verdict"]) == [verdict, "inconclusive", "inconclusive", "approximate"]
    assert table["reason"][1:].str.contains(f"The reference, a, {cause}").all()


def test_reference_alone_is_inconclusive():
    table = compute_verdicts([make_shifted_fit("a", 1)], reference_name="a")
    assert table["verdict"].item() == "inconclusive"


def test_approximation_is_measured_against_reference():
    precise = make_fit("precise", x=simulate_ar1_chains(2, 2, length=8_000))
    fits = [make_shifted_fit("a", 1), precise, make_shifted_fit("c", 3, 0.5, kind="approximation")]
    row = compute_verdicts(fits, reference_name="a").loc["c"]
    assert (row["against"], row["shift_sd"]) == ("a", pytest.approx(0.5, abs=0.06))


def test_false_positive_rate_against_reference_is_low():
    draws = simulate_ar1_chains(0, 101, length=1_000, autocorrelation=0.5)
    table = crossbayes.compare_draws({str(i): draws[..., i] for i in range(101)}, reference="0")
    assert (table["verdict"] == "differs").sum() <= 1
    assert (table["verdict"] == "agrees").sum() >= 95


@pytest.mark.parametrize("reference_name", [None, "original"])
@pytest.mark.parametrize(
    ("original", "port", "expected"),
    [
        ("mu sigma", "alpha_c sigma", "suggest `rename: {alpha_c: mu}` on the fit port"),
        ("mu sigma", "mu tau", "`derive: {sigma: 1 / sqrt(tau)}`"),
        ("mu sigma", "mu variance", "`derive: {sigma: sqrt(variance)}`"),
        ("mu variance", "mu sigma", "`derive: {variance: sigma ** 2}`"),
        ("mu variance", "mu tau", "`derive: {variance: 1 / tau}`"),
        ("mu sigma", "mu wrong_sd", "wrong_sd in port, and sigma in original. Map them"),
        ("mu sigma", "alpha_c wrong_sd", "No mapping was found for sigma"),
    ],
)
def test_unmatched_parameters_are_inconclusive(original, port, expected, reference_name):
    fits = [
        make_hierarchical_fit("original", 1, f"theta {original}"),
        make_hierarchical_fit("port", 2, f"theta {port}"),
    ]
    table = compute_verdicts(fits, reference_name=reference_name)
    rows = table.drop(reference_name) if reference_name else table
    assert set(rows["verdict"]) == {"inconclusive"}
    assert all(expected in reason for reason in rows["reason"])


@pytest.mark.parametrize(
    ("original", "port"),
    [
        (("theta mu sigma",), ("z mu sigma", "theta")),
        (("mu sigma", "tau"), ("mu tau", "sigma")),
        (("mu sigma",), ("theta mu sigma",)),
        (("theta mu tau", "sigma"), ("z mu sigma", "theta")),
        (("theta mu sigma", "y_rep"), ("z mu sigma", "theta")),
    ],
)
def test_equivalent_parameterisations_agree(original, port):
    fits = [make_hierarchical_fit("a", 1, *original), make_hierarchical_fit("b", 2, *port)]
    assert list(compute_verdicts(fits)["verdict"]) == ["agrees", "agrees"]


def test_input_of_shared_derive_entry_has_counterpart():
    original = make_hierarchical_fit("a", 1, "theta mu sigma y_rep")
    port = make_hierarchical_fit("b", 2, "z mu sigma", "theta")
    assert set(compute_verdicts([original, port])["verdict"]) == {"inconclusive"}
    port.record.derived_from = {"theta": ["mu", "sigma", "z"]}
    assert set(compute_verdicts([original, port])["verdict"]) == {"agrees"}


def test_sampled_parameters_that_are_not_reported_are_named():
    fits = [make_hierarchical_fit(name, seed, "theta") for seed, name in enumerate("ab")]
    fits[0].record.sampled_names += ["mu"]
    fits[1].record.sampled_names += ["alpha_c"]
    table = compute_verdicts(fits)
    assert set(table["verdict"]) == {"agrees"}
    assert "Nothing was compared with its alpha_c." in table.loc["b", "reason"]


def test_compare_draws_accepts_mixed_formats():
    a, b, c = (simulate_ar1_chains(seed, 1)[..., 0] for seed in range(3))
    frame = pd.DataFrame({"chain": np.repeat([1, 2, 3, 4], 2_000), "sd.y": b.ravel()})
    draws = {"a": {"sd_y": a}, "b": frame, "c": make_fit("c", sd_y=c + 1).draws.to_tree()}
    table = crossbayes.compare_draws(draws, reference="a")
    assert tuple(table.columns) == AGREEMENT.columns
    assert list(table["verdict"]) == ["agrees", "agrees", "differs"]
    assert set(crossbayes.compare_draws(draws)["verdict"]) == {"inconclusive"}


@pytest.mark.parametrize(
    ("draws", "reference", "message"),
    [
        ({"a": [1, 2]}, None, "at least two"),
        ({1: [1, 2], 2: [1, 2]}, None, "must be strings"),
        ({"stan": [1, 2], "b": [1, 2]}, "stn", "Did you mean 'stan'"),
        ({"a": [1, 2], "b": []}, None, r"draws\['b'\].* is empty"),
        ({"a": [1, 2], "b": [1, np.nan]}, None, r"draws\['b'\]: x has missing"),
    ],
)
def test_compare_draws_rejects_invalid_arguments(draws, reference, message):
    with pytest.raises(UserError, match=message):
        crossbayes.compare_draws(draws, reference)


@pytest.mark.parametrize(
    ("original", "port", "verdict", "reason"),
    [
        (2.0, 2.0, "agrees", "matches a"),
        (0.0, 0.0, "agrees", "matches a"),
        (2.0, 3.0, "differs", "The constant k is above that of a"),
        (None, 0.0, "differs", "quantile of k"),
        (0.0, None, "differs", "quantile of k"),
    ],
)
def test_constants_are_compared(original, port, verdict, reason):
    fits = []
    for seed, (name, value) in enumerate({"a": original, "b": port}.items()):
        x, k = np.moveaxis(simulate_ar1_chains(seed, 2), 2, 0)
        fit = make_fit(name, x=x, k=k if value is None else np.full_like(k, value))
        fit.record.sampled_names = ["x", "k"] if value is None else ["x"]
        fits.append(fit)
    table = compute_verdicts(fits, reference_name="a")
    assert list(table["verdict"]) == ["agrees", verdict]
    assert reason in table.loc["b", "reason"]


def test_unshared_generated_quantity_affects_neither_verdict_nor_efficiency():
    slow = simulate_ar1_chains(3, 1, autocorrelation=0.999)[..., 0]
    fits = [make_shifted_fit("a", 1, y_rep=slow), make_shifted_fit("b", 2)]
    fits[0].record.sampled_names = ["x"]
    tables = build_study_tables(fits, None, Reference(), {}, "a")
    assert list(tables["agreement"]["verdict"]) == ["agrees", "agrees"]
    assert tables["efficiency"]["min_ess_bulk"].min() > 5_000
