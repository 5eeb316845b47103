"""Every implementation of every bundled model, in every engine that supports it.

An engine that is not installed fails its cases. Published results are checked here too, because
they use the same fits.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from arviz_stats.base import array_stats

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.comparison.verdict.agreement import build_agreement_table
from crossbayes.diagnostics.criteria import count_divergences
from crossbayes.diagnostics.tables.summary import build_summary_table, tabulate_estimates
from crossbayes.engines import find_engine, list_engine_names
from crossbayes.engines.density_check.check import DensityStatus
from crossbayes.model.loader import find_model, list_bundled_models
from crossbayes.model.posterior import Posterior
from crossbayes.results.verdict import Verdict
from crossbayes.utils.errors import FitError
from tests.helpers.studies import load_dataset, load_example, run_single_fit

LEVELS = (0.025, 0.5, 0.975)
# By quadrature: the quantiles at LEVELS, then the mean where there is one.
EXACT = {
    "normal": {
        "mu": (-1.522419, -0.9916715, -0.4072275, -0.9849982),
        "sigma": (0.3646056, 0.6055684, 1.201713, 0.6508977),
    },
    "censored_normal": {
        "beta0": (2.830534, 2.959328, 3.087634, 2.959264),
        "tau": (0.2147743, 0.236089, 0.2587806, 0.2362682),
    },
    "eight_schools": {
        "mu": (-2.090221, 7.8917, 18.21814, 7.932375),
        "tau": (0.2426969, 5.238515, 20.75246, 6.575484),
    },
    "three_schools": {
        "mu": (-120.3806, 10.80085, 142.382),
        "tau": (0.9556162, 23.04855, 571.2468),
    },
}
# Means published to two decimals.
PUBLISHED = {
    "nb10": {"mu": 404.29, "nu": 3.63, "sigma": 3.86, "y_new": 404.30},
    "kidney": {
        "Intercept": 2.73,
        "age": 0.01,
        "sex=female": 2.45,
        "disease=GN": -0.41,
        "disease=AN": -0.52,
        "disease=PKD": 0.59,
        "age:sex=female": -0.02,
        "sigma": 1.14,
        "sd(Intercept | patient)": 0.41,
        "sd(age | patient)": 0.01,
        "cor(Intercept, age | patient)": -0.15,
    },
}


class Expected(NamedTuple):
    """The permitted verdicts, a part of the reason, and the density status if it is checked."""

    verdicts: set[Verdict]
    reason: str = ""
    density: DensityStatus | None = None
    if_divergent: Expected | None = None  # replaces the verdicts and reason if the fit diverges


AGREES = Expected({Verdict.AGREES})
AGREES_WITH_DENSITY = AGREES._replace(density=DensityStatus.MATCHES)
APPROXIMATE = Expected({Verdict.APPROXIMATE})
# The variants demonstrate poor parameterizations, and may mix slowly.
DIVERGENT = Expected({Verdict.INCONCLUSIVE}, "remove `variant`")
MAY_MIX_SLOWLY = Expected({Verdict.AGREES, Verdict.INCONCLUSIVE}, if_divergent=DIVERGENT)
# JAGS and NIMBLE expose no log density, and in a funnel their draws alone are insufficient.
NEEDS_PEER = Expected({Verdict.INCONCLUSIVE}, "no difference from the plain log density")

NUTS, BUGS, VARIATIONAL = ("stan", "pymc", "numpyro"), ("jags", "nimble"), ("advi", "pathfinder")
DEFAULT, VARIANTS = [None], ["centred", "non_centred"]
# study, engines, variants, expected outcome
VERDICT_TABLE = [
    ("censored_normal", NUTS, DEFAULT, AGREES_WITH_DENSITY),
    ("censored_normal", (*BUGS, "gibbs"), DEFAULT, AGREES),
    ("censored_normal", (*VARIATIONAL, "laplace"), DEFAULT, APPROXIMATE),
    ("normal", NUTS, DEFAULT, AGREES_WITH_DENSITY),
    ("normal", BUGS, DEFAULT, AGREES),
    ("normal", (*VARIATIONAL, "laplace"), DEFAULT, APPROXIMATE),
    ("nb10", NUTS, DEFAULT, AGREES_WITH_DENSITY),
    ("nb10", BUGS, DEFAULT, AGREES),
    ("nb10", (*VARIATIONAL, "laplace"), DEFAULT, APPROXIMATE),
    ("kidney", NUTS, DEFAULT, AGREES_WITH_DENSITY),
    ("kidney", VARIATIONAL, DEFAULT, APPROXIMATE),
    ("eight_schools", NUTS, DEFAULT, AGREES_WITH_DENSITY),
    ("eight_schools", NUTS, VARIANTS, MAY_MIX_SLOWLY._replace(density=DensityStatus.MATCHES)),
    ("eight_schools", BUGS, DEFAULT, NEEDS_PEER),
    ("eight_schools", BUGS, VARIANTS, MAY_MIX_SLOWLY),
    ("eight_schools", VARIATIONAL, DEFAULT + VARIANTS, APPROXIMATE),
]
# study, engines, variants, error message
ERROR_TABLE = [("eight_schools", ["laplace"], DEFAULT, "no mode")]
QUADRATURE_TABLE = [
    ("censored_normal", (*NUTS, *BUGS, "gibbs"), DEFAULT),
    ("normal", NUTS + BUGS, DEFAULT),
    ("eight_schools", NUTS + BUGS, [None, "non_centred"]),
    ("three_schools", NUTS + BUGS, DEFAULT),
]
PUBLISHED_TABLE = [("nb10", NUTS + BUGS, DEFAULT), ("kidney", NUTS, DEFAULT)]
FIT_KEYS = ("study", "engine", "variant")
FIT_OPTIONS = {(engine, "non_centred"): {"target_accept": 0.99} for engine in NUTS}


def expand_cases(table):
    """Return a case `(study, engine, variant, ...)` per engine and variant of each row."""
    return [
        pytest.param(
            *(study, engine, variant, *outcome),
            marks=[pytest.mark.slow, getattr(pytest.mark, engine)],
            id=f"{study}-{engine}-{variant or 'default'}",
        )
        for study, engines, variants, *outcome in table
        for engine in engines
        for variant in variants
    ]


def iter_implementations(model_name):
    """Yield each (model, engine, variant) for which the model directory has a file."""
    model = find_model(model_name)
    for engine in set(list_engine_names()) - set(model.settings.UNSUITED):
        if file_name := find_engine(engine).model_file:
            default = model.get_file_path(file_name)
            for path in model.directory.glob(model.get_file_path(file_name, "*").name):
                yield model_name, engine, path.stem.removeprefix(f"{default.stem}_")
            if default.is_file():
                yield model_name, engine, None


@cache
def fit_example(study, engine, variant):
    fit = {"engine": engine, "variant": variant} | FIT_OPTIONS.get((engine, variant), {})
    return run_single_fit(load_example(study, fits=[fit]), probe=True)


@cache
def build_reference(study):
    checked = load_example(study, fits=["numpyro"])
    posterior = Posterior.from_model(checked.model, load_dataset(checked).data)
    return posterior, compute_exact_reference(posterior)


def compare_fits(study, *fits):
    posterior, reference = build_reference(study)
    return build_agreement_table(fits, build_summary_table(fits), posterior, reference)


def test_cases_cover_every_bundled_implementation():
    cases = [case.values for case in expand_cases(VERDICT_TABLE + ERROR_TABLE)]
    models = {
        study: load_example(study, fits=["numpyro"]).model.name for study, *_ in VERDICT_TABLE
    }
    expected = {found for name in list_bundled_models() for found in iter_implementations(name)}
    assert {(models[study], engine, variant) for study, engine, variant, _ in cases} == expected


@pytest.mark.parametrize((*FIT_KEYS, "expected"), expand_cases(VERDICT_TABLE))
def test_implementation_has_expected_verdict(study, engine, variant, expected):
    fit, (posterior, _) = fit_example(study, engine, variant), build_reference(study)
    row = compare_fits(study, fit).iloc[0]
    assert set(posterior.names) <= set(fit.all_draws.names)
    assert not set(posterior.hidden) & set(fit.draws.names)
    assert posterior.contains(posterior.extract_points(fit.all_draws)).all()
    assert expected.density in (None, row["density"]), row["density_detail"]
    if expected.if_divergent and count_divergences(fit):
        expected = expected.if_divergent
    assert row["verdict"] in expected.verdicts, row["reason"]
    assert expected.reason in row["reason"]


@pytest.mark.parametrize((*FIT_KEYS, "message"), expand_cases(ERROR_TABLE))
def test_implementation_raises_expected_error(study, engine, variant, message):
    with pytest.raises(FitError, match=message):
        fit_example(study, engine, variant)


@pytest.mark.stan
@pytest.mark.parametrize(FIT_KEYS, expand_cases([("eight_schools", BUGS, DEFAULT)]))
def test_bugs_fit_of_funnel_agrees_with_stan_peer(study, engine, variant):
    fits = fit_example(study, engine, variant), fit_example(study, "stan", None)
    row = compare_fits(study, *fits).iloc[0]
    assert row["verdict"] == Verdict.AGREES, row["reason"]


@pytest.mark.parametrize(FIT_KEYS, expand_cases(QUADRATURE_TABLE))
def test_draws_match_quadrature_within_monte_carlo_error(study, engine, variant):
    draws = fit_example(study, engine, variant).draws
    for name, exact in EXACT[study].items():
        below = [1.0 * (draws[name] <= quantile) for quantile in exact[:3]]
        for values, expected in zip([*below, draws[name]], [*LEVELS, *exact[3:]], strict=False):
            error = array_stats.mcse(values, method="mean")
            assert abs(values.mean() - expected) < 4 * error, (name, expected)
            assert error < 0.05 * values.std(), (name, expected)


@pytest.mark.parametrize(FIT_KEYS, expand_cases(PUBLISHED_TABLE))
def test_draws_match_published_means(study, engine, variant):
    draws = fit_example(study, engine, variant).draws
    for name, mean in PUBLISHED[study].items():
        assert abs(draws[name].mean() - mean) < 0.15 * draws[name].std() + 0.005, name


@pytest.mark.parametrize(FIT_KEYS, expand_cases([("eight_schools", NUTS, ["centred"])]))
def test_centred_funnel_diverges(study, engine, variant):
    assert count_divergences(fit_example(study, engine, variant)) > 0


@pytest.mark.slow
@pytest.mark.stan
@pytest.mark.pymc
@pytest.mark.numpyro
def test_three_schools_verdict_ignores_undefined_moments():
    fits = [fit_example("three_schools", engine, None) for engine in NUTS]
    summary = tabulate_estimates(fits, build_reference("three_schools")[1], None)
    assert np.ptp(np.log(summary["sd"][summary["parameter"] == "tau"])) > 0.1
    assert set(compare_fits("three_schools", *fits)["verdict"]) == {Verdict.AGREES}
