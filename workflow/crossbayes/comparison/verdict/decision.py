"""The decision rule: an MCMC fit's verdict and its reason, from the fit's comparisons."""

from dataclasses import replace

import numpy as np

from crossbayes.comparison.verdict.agreement_row import AgreementRow
from crossbayes.comparison.verdict.fit_checks import MAX_ROUNDING_VARIANCE_RATIO, FitChecks
from crossbayes.comparison.verdict.messages import (
    describe_comparison,
    format_names,
    format_rounded_up,
)
from crossbayes.comparison.verdict.multiple_testing import Comparisons
from crossbayes.comparison.verdict.peer_comparisons import PeerComparisons
from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.diagnostics.criteria import count_divergences
from crossbayes.results.verdict import Verdict
from crossbayes.utils.formatting import format_list

MAX_DETECTABLE_SD = 0.25  # a fit agrees only if a shift of this many sds is detectable
EXACT_LABEL, DENSITY_LABEL = "the exact posterior", "the plain log density"


def determine_verdict(checks: FitChecks, peers: PeerComparisons | None) -> AgreementRow:
    """`peers` is None if there is an exact reference, which then decides alone."""
    label = DENSITY_LABEL if peers else EXACT_LABEL
    peers = peers or PeerComparisons()
    reference = {label: checks.reference_comparison} if checks.reference_comparison else {}
    differs_from_reference = peers.reference_name and checks.select_significant(peers.conflicts)
    if checks.differs or differs_from_reference:
        return _build_differs_row(checks, peers, reference)
    if peers.disputed_with:
        return _build_disputed_row(checks, peers)
    if not checks.convergence.converged:
        return _build_not_converged_row(checks, peers.conflicts | reference | peers.agreeing)
    if peers.shape_mismatches:
        return AgreementRow(Verdict.INCONCLUSIVE, _describe_shape_mismatches(peers))
    if peers.unmatched_note:
        return _build_row(Verdict.INCONCLUSIVE, peers.unmatched_note, peers.agreeing)
    passed = peers.agreeing | reference
    is_precise = any(result.detectable_sd <= MAX_DETECTABLE_SD for result in passed.values())
    if not is_precise and checks.has_matching_density and label == DENSITY_LABEL:
        return _assess_by_density(checks, passed)
    if not passed:
        return AgreementRow(Verdict.INCONCLUSIVE, _describe_missing_comparison(checks, peers))
    unconfirmed = [] if reference else peers.unconfirmed + _list_unreported_names(checks)
    return _assess_passed_comparisons(checks, passed, unconfirmed)


def _list_unreported_names(checks: FitChecks) -> list[str]:
    """Return the sampled variables that the study's `parameters` leaves out."""
    reported = group_by_variable(checks.fit.all_draws.names)
    return [name for name in checks.fit.record.sampled_names or [] if name not in reported]


def _assess_passed_comparisons(
    checks: FitChecks, passed: Comparisons, unconfirmed: list[str]
) -> AgreementRow:
    """Decide whether comparisons that found no difference are precise enough for `agrees`."""
    if checks.rounding_variance_ratio > MAX_ROUNDING_VARIANCE_RATIO:
        reason = (
            "Its draws are rounded too coarsely to show how the parameters depend on each other. "
            "Save more digits, or centre the predictors."
        )
        return _build_row(Verdict.INCONCLUSIVE, reason, passed)
    targets = format_names(passed)
    detectable_sd = passed[_select_target(passed)].detectable_sd
    if not detectable_sd <= MAX_DETECTABLE_SD:
        reason = _describe_imprecision(detectable_sd, targets)
        return _build_row(Verdict.INCONCLUSIVE, reason, passed)
    scope = "shared parameter" if unconfirmed else "parameter"
    reason = (
        f"It matches {targets} within Monte Carlo error, and a shift of "
        f"{format_rounded_up(detectable_sd)} sd in any {scope} would have been seen."
    )
    if unconfirmed:
        reason += f" Nothing was compared with its {format_names(unconfirmed)}."
    if checks.has_matching_density:
        reason += f" {checks.density.detail}."
    return replace(_build_row(Verdict.AGREES, reason, passed), against=targets)


def _assess_by_density(checks: FitChecks, passed: Comparisons) -> AgreementRow:
    """Assess a converged fit with a matching log density by its Monte Carlo error alone."""
    if not (error := checks.compute_own_detectable_sd()) <= MAX_DETECTABLE_SD:
        return AgreementRow(Verdict.INCONCLUSIVE, _describe_imprecision(error, DENSITY_LABEL))
    reason = (
        f"{checks.density.detail} and it has converged, with a Monte Carlo error below "
        f"{format_rounded_up(error)} sd. No other fit confirms its draws that closely."
    )
    row = _build_row(Verdict.AGREES, reason, passed)
    return replace(row, detectable_sd=error, against=DENSITY_LABEL)


def _build_differs_row(
    checks: FitChecks, peers: PeerComparisons, reference: Comparisons
) -> AgreementRow:
    """Quote other fits before the reference log density, since they give a mean or an sd."""
    peer_conflicts = checks.select_significant(peers.conflicts)
    reference_conflicts = checks.select_significant(reference)
    mismatch = f"{checks.density.detail}." if checks.density.differs else ""
    if not (conflicts := peer_conflicts or reference_conflicts):
        reason = f"{checks.support_violation} {mismatch}".strip()
        return _build_row(Verdict.DIFFERS, reason, reference | peers.agreeing)
    if mismatch or checks.support_violation:
        detail = mismatch or checks.support_violation
    elif peer_conflicts and reference_conflicts:
        detail = f"Its draws do not fit {DENSITY_LABEL} either."
    else:
        detail = peers.unmatched_note
    target = _select_target(conflicts)
    reason = f"{describe_comparison(conflicts[target], target)}. {detail}".strip()
    if (count := count_divergences(checks.fit)) and not mismatch:
        reason += f" Its divergences ({count:,}) cannot explain a shift of this size."
    return _build_row(Verdict.DIFFERS, reason, conflicts)


def _build_disputed_row(checks: FitChecks, peers: PeerComparisons) -> AgreementRow:
    conflicts = checks.select_significant(peers.conflicts)
    sentences = [
        f"It disagrees with {format_names(peers.disputed_with)}, "
        "and nothing shows which side is right."
    ]
    if conflicts:  # empty if the other side has not converged, in which case its row has the shift
        target = _select_target(conflicts)
        sentences.append(f"{describe_comparison(conflicts[target], target)}.")
    reason = " ".join([*sentences, peers.unmatched_note]).strip()
    row = _build_row(Verdict.INCONCLUSIVE, reason, conflicts)
    return replace(row, disagrees_with=format_list(peers.disputed_with))


def _build_not_converged_row(checks: FitChecks, comparisons: Comparisons) -> AgreementRow:
    """Quote the first of `comparisons`."""
    reason = checks.convergence.advice
    if not comparisons:
        return AgreementRow(Verdict.INCONCLUSIVE, reason)
    target, first = next(iter(comparisons.items()))
    if first.differs:
        reason += f" {describe_comparison(first, target)}, but the sampler may be the cause."
    return replace(_build_row(Verdict.INCONCLUSIVE, reason, {target: first}), detectable_sd=np.nan)


def _describe_shape_mismatches(peers: PeerComparisons) -> str:
    variables = dict.fromkeys(name for names in peers.shape_mismatches.values() for name in names)
    return (
        f"It cannot be compared: {format_names(variables)} has another shape in "
        f"{format_names(peers.shape_mismatches)}."
    )


def _describe_missing_comparison(checks: FitChecks, peers: PeerComparisons) -> str:
    if name := peers.reference_name:
        return f"It shares no parameter with the reference, {name}, or its draws are a copy."
    cause = f", and {checks.skipped_checks[0]}" if checks.skipped_checks else ""
    hint = "Add a fit by another engine" + ("." if cause else ", or a plain log density.")
    return f"No other converged fit shares a parameter with it{cause}. {hint}"


def _describe_imprecision(detectable_sd: float, target: str) -> str:
    if not np.isfinite(detectable_sd):
        return f"It shows no difference from {target}, but the draws are too few to show one."
    factor = int(np.ceil(1.5 * (detectable_sd / MAX_DETECTABLE_SD) ** 2))
    alternative = ", or add a fit by another engine" if target == DENSITY_LABEL else ""
    return (
        f"It shows no difference from {target}, but only a shift of "
        f"{format_rounded_up(detectable_sd)} sd would have been seen, and agreement needs "
        f"{MAX_DETECTABLE_SD}. Run the chains about {factor:,} times as long{alternative}."
    )


def _select_target(comparisons: Comparisons) -> str:
    """Return the key of the comparison with the smallest `detectable_sd`."""
    return min(comparisons, key=lambda target: comparisons[target].detectable_sd)


def _build_row(verdict: Verdict, reason: str, comparisons: Comparisons) -> AgreementRow:
    """Return a row that quotes the most precise of `comparisons`, if there is any."""
    row = AgreementRow(verdict, reason)
    if comparisons:
        row.against = _select_target(comparisons)
        quoted = comparisons[row.against]
        row.parameter, row.statistic = quoted.parameter, quoted.statistic
        row.shift_sd, row.z = quoted.shift_sd, quoted.z
        row.detectable_sd, row.comparisons = quoted.detectable_sd, quoted.test_count
    return row
