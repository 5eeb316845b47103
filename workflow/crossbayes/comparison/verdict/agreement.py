"""agreement.csv: the verdict of each fit, and its reason."""

import pandas as pd

from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.comparison.verdict import compared_statistics as statistics
from crossbayes.comparison.verdict.agreement_row import AgreementRow
from crossbayes.comparison.verdict.approximation import measure_approximation
from crossbayes.comparison.verdict.decision import EXACT_LABEL, determine_verdict
from crossbayes.comparison.verdict.fit_checks import FitChecks, run_fit_checks
from crossbayes.comparison.verdict.messages import format_names
from crossbayes.comparison.verdict.peer_comparisons import compare_with_peers
from crossbayes.comparison.verdict.reference_fit import (
    assess_reference_fit,
    describe_unusable_reference,
)
from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.diagnostics.convergence import select_decisive_draws
from crossbayes.engines.density_check.check import DensityStatus, check_density
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from crossbayes.results.reference import Reference
from crossbayes.results.verdict import Verdict

MAX_CORRELATED_PARAMETERS = 20


def build_agreement_table(
    fits: list[Fit],
    summary: pd.DataFrame,
    posterior: Posterior | None,
    reference: Reference,
    reference_name: str | None = None,
) -> pd.DataFrame:
    """Return one row for each of `fits`, in order. `summary` is summary.csv.

    `reference_name` names the fit that the others are judged against, if `posterior` is None.
    """
    exact = statistics.estimate_from_reference(reference) if reference.marginals else None
    summaries = {fit.name: summary[summary["fit"] == fit.name] for fit in fits}
    mcmc_fits = [fit for fit in fits if fit.is_mcmc and not fit.failed]
    names = pd.Index([name for fit in mcmc_fits for name in fit.draws.names])
    shared_names = list(names[names.duplicated()].unique()[:MAX_CORRELATED_PARAMETERS])
    checks = {
        fit.name: run_fit_checks(
            fit,
            summaries[fit.name],
            posterior,
            exact,
            shared_names,
            fit if posterior else select_decisive_draws(fit, fits),
        )
        for fit in mcmc_fits
    }
    peers = (
        compare_with_peers(checks, reference_name, posterior is not None) if exact is None else {}
    )
    rows = {name: determine_verdict(checks[name], peers.get(name)) for name in checks}
    unusable_reason = ""
    if reference_name is not None:
        unusable_reason = describe_unusable_reference(reference_name, checks.get(reference_name))
        if reference_name in checks:
            has_other_fits = sum(not fit.failed for fit in fits) > 1
            rows[reference_name] = assess_reference_fit(checks[reference_name], has_other_fits)
        for name in checks.keys() - {reference_name}:
            if unusable_reason and not checks[name].differs:
                rows[name] = AgreementRow(Verdict.INCONCLUSIVE, unusable_reason)

    # Without any reference, approximations are measured from the most precise agreeing fit.
    target_label = EXACT_LABEL
    target = statistics.build_estimate_table([]) if exact is None else exact
    agreeing = [name for name, row in rows.items() if row.verdict == Verdict.AGREES]
    if reference_name is not None and not unusable_reason:
        target_label, target = reference_name, checks[reference_name].estimates
    elif exact is None and agreeing:
        target_label = min(agreeing, key=lambda name: rows[name].detectable_sd)
        target = checks[target_label].estimates

    for fit in fits:
        if fit.failed:
            reason = str(fit.record.failure)
            rows[fit.name] = AgreementRow(Verdict.FAILED, reason, density=DensityStatus.NOT_CHECKED)
            continue
        if fit.is_mcmc:
            row, density = rows[fit.name], checks[fit.name].density
            row.likelihood_draws = checks[fit.name].likelihood_draw_count
            row.ruled_out = _describe_skipped_checks(checks[fit.name], mcmc_fits, reference)
        else:
            row = measure_approximation(fit, summaries[fit.name], posterior, target, target_label)
            rows[fit.name], density = row, check_density(fit)
            if unusable_reason:
                row.reason = f"Its error is unknown. {unusable_reason}"
            if density.differs:
                row.verdict, row.reason = Verdict.DIFFERS, f"{density.detail}."
        row.density, row.density_detail = density.status, f"{density.detail}."
    records = [{"fit": fit.name, **vars(rows[fit.name])} for fit in fits]
    table = pd.DataFrame(records, columns=AGREEMENT.columns)
    return table.astype({"comparisons": "Int64", "likelihood_draws": "Int64"})


def _describe_skipped_checks(
    checks: FitChecks, mcmc_fits: list[Fit], reference: Reference
) -> str | None:
    """List the checks that were skipped and the variables that could not be compared."""
    variables = group_by_variable(checks.fit.draws.names)
    others = [group_by_variable(fit.draws.names) for fit in mcmc_fits if fit is not checks.fit]
    uncompared = {}
    if reference.marginals:
        missing = [name for name in checks.fit.draws.names if name not in reference.marginals]
        uncompared["the exact reference lacks"] = list(group_by_variable(missing))
    elif others:
        other_names = dict.fromkeys(name for other in others for name in other)
        uncompared["no other fit has"] = [name for name in variables if name not in other_names]
        uncompared["it lacks"] = [name for name in other_names if name not in variables]
        uncompared["another fit gives a different shape to"] = [
            name
            for name, elements in variables.items()
            if any(other.get(name, elements) != elements for other in others)
        ]
    notes = [f"{key} {format_names(names)}" for key, names in uncompared.items() if names]
    return "; ".join(checks.skipped_checks + notes) or None
