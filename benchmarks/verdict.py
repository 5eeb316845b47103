"""The exact reference's time and error, and the verdict's error rates over many seeds."""

from collections import Counter
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, load_data, measure_medians, measure_seconds
from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.comparison.verdict.agreement import build_agreement_table
from crossbayes.config.loader import read_study
from crossbayes.diagnostics.criteria import MIN_ESS
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.engines.runner.fit import label_draws, run_fit
from crossbayes.model.posterior import Posterior
from crossbayes.results.reference import Reference
from crossbayes.study.validation import check_study
from crossbayes.utils.install_paths import DEFAULT_STUDY

SEEDS, SHORT_SEEDS = 300, 1_000
SHIFT = 0.1
# Four chains of this length have an ESS close to MIN_ESS, on either side of it.
SHORT_SAMPLING = {"iterations": 630, "burn_in": 500}


def run_benchmark():
    with threadpool_limits(1):
        settings = read_study(DEFAULT_STUDY) | {"fits": ["numpyro", "gibbs"]}
        study = check_study(settings, DEFAULT_STUDY.parent)
        data = load_data(study)
        posterior = Posterior.from_model(study.model, data)
        exact = compute_exact_reference(posterior)
        [seconds] = measure_medians(
            lambda: measure_seconds(
                lambda: compute_exact_reference(Posterior.from_model(study.model, data))
            )
        )
        title = "Exact reference of the default study"
        rows = [
            Row(title, f"{seconds:.2f} s, own error {exact.error:.1e} sd", "2 s", 2 / seconds, 1)
        ]
        nuts, gibbs = study.fits
        short = gibbs.model_copy(
            update={"sampling": gibbs.sampling.model_copy(update=SHORT_SAMPLING)}
        )

        def iter_fits(plan, seeds=SEEDS):
            return (run_fit(plan, study.model, data, seed) for seed in range(seeds))

        rows += measure_error_rates("NumPyro", iter_fits(nuts), posterior, exact, exact)
        rows += measure_error_rates("Gibbs", iter_fits(gibbs), posterior, exact, Reference())
        return rows + measure_short_runs(iter_fits(short, SHORT_SEEDS), posterior, exact)


def measure_error_rates(sampler, fits, posterior, exact, reference):
    correct_counts, shifted_counts = Counter[str](), Counter[str]()
    for seed, fit in enumerate(fits):
        name = posterior.names[seed % posterior.size]
        shifted = shift_draws(fit, posterior, name, (-1) ** seed * SHIFT * exact.marginals[name].sd)
        # A shift changes no R-hat or ESS, which is all that the verdict takes from the summary.
        summary = build_summary_table([fit])
        for candidate, counts in ((fit, correct_counts), (shifted, shifted_counts)):
            counts[
                build_agreement_table([candidate], summary, posterior, reference)["verdict"][0]
            ] += 1
    reference_name = "the exact reference" if reference.marginals else "the plain density alone"
    return [
        Row(
            f"{sampler}, right, against {reference_name}",
            format_verdict_counts(correct_counts),
            "at most 1% differ",
        ),
        Row(
            f"{sampler}, shifted {SHIFT} sd, against {reference_name}",
            format_verdict_counts(shifted_counts),
            "95% differ",
        ),
    ]


def shift_draws(fit, posterior, name, amount):
    points = posterior.extract_points(fit.all_draws) + amount * (np.array(posterior.names) == name)
    shape = fit.draws.values.shape[:2]
    variables = {n: v.reshape(*shape, *v.shape[1:]) for n, v in posterior.unflatten(points).items()}
    return replace(fit, draws=label_draws(variables, posterior))


def measure_short_runs(fits, posterior, exact):
    below, above = Counter[str](), Counter[str]()
    for fit in fits:
        summary = build_summary_table([fit])
        low = summary[["ess_bulk", "ess_tail"]].min(axis=None) < MIN_ESS
        verdict = build_agreement_table([fit], summary, posterior, exact)["verdict"][0]
        (below if low else above)[verdict] += 1
    return [
        Row(f"Gibbs, right, ESS just below {MIN_ESS}", format_verdict_counts(below), "none agree"),
        Row(
            f"Gibbs, right, ESS just above {MIN_ESS}",
            format_verdict_counts(above),
            "at most 1% differ",
        ),
    ]


def format_verdict_counts(verdicts):
    parts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return f"{parts} (of {verdicts.total()})"
