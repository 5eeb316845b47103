"""The verdicts that follow from the state of the fit that a study names as `reference`."""

from crossbayes.comparison.verdict.agreement_row import AgreementRow
from crossbayes.comparison.verdict.decision import MAX_DETECTABLE_SD
from crossbayes.comparison.verdict.fit_checks import FitChecks
from crossbayes.comparison.verdict.messages import format_rounded_up
from crossbayes.results.verdict import Verdict


def assess_reference_fit(checks: FitChecks, has_other_fits: bool) -> AgreementRow:
    """Assess the reference by its own convergence and Monte Carlo error."""
    if not checks.convergence.converged:
        problem = checks.convergence.advice
    elif not has_other_fits:
        problem = "No other fit has draws to judge against it."
    elif not (error := checks.compute_own_detectable_sd()) <= MAX_DETECTABLE_SD:
        problem = f"Its draws are too few to show a shift of {MAX_DETECTABLE_SD} sd: run it longer."
    else:
        reason = (
            "It is the reference, so its model is taken to be right. It has converged, with a "
            f"Monte Carlo error below {format_rounded_up(error)} sd."
        )
        return AgreementRow(Verdict.AGREES, reason, detectable_sd=error)
    return AgreementRow(Verdict.INCONCLUSIVE, f"It is the reference. {problem}")


def describe_unusable_reference(name: str, checks: FitChecks | None) -> str:
    """Return why nothing can be judged against `name`, or "". `checks` is None if it failed."""
    if checks is not None and checks.convergence.converged:
        return ""
    cause = "failed" if checks is None else "did not converge"
    return f"The reference, {name}, {cause}, so nothing can be judged against it."
