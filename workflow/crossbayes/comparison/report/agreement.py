"""The Agreement section: the reference, the test results and the skipped checks."""

import pandas as pd

from crossbayes.comparison.quadrature.missed_mode import validate_reference
from crossbayes.comparison.report.fit_warnings import build_grouped_findings
from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.comparison.verdict.decision import MAX_DETECTABLE_SD
from crossbayes.comparison.verdict.messages import format_names, format_rounded_up
from crossbayes.comparison.verdict.multiple_testing import FAMILYWISE_ALPHA, POWER
from crossbayes.engines.density_check.check import DensityStatus
from crossbayes.report.blocks import Block, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.tables import build_table_block
from crossbayes.results.reference import Reference
from crossbayes.study.outputs import Outputs

CAPTION = (
    "Each row shows the statistic that stood out most, with its shift in posterior sds and z, the "
    "shift over its Monte Carlo error. For an approximation it shows the largest error of an "
    f"estimate. A shift of the detectable size would be caught {POWER:.0%} of the time."
)


def add_agreement(chapter: Chapter, outputs: Outputs) -> None:
    agreement = outputs.read_table(AGREEMENT)
    has_density = outputs.posterior is not None
    blocks: list[Block] = [
        Text(text=_describe_reference(outputs, has_density)),
        Text(text=_describe_decision_rule(has_density)),
        build_table_block(_format_agreement_table(agreement), CAPTION),
    ]
    if has_density:
        blocks += _build_skipped_check_notes(agreement, outputs)
    chapter.add_section("Agreement", SectionOrder.AGREEMENT, blocks)


def get_valid_reference(outputs: Outputs) -> Reference:
    """Return the reference that the verdict used, which is empty if there was none."""
    return validate_reference(outputs.reference or Reference(), outputs.fits, outputs.posterior)


def _describe_reference(outputs: Outputs, has_density: bool) -> str:
    if name := outputs.reference_name:
        return f"The draws of each fit were compared with those of the reference, {name}."
    reference = get_valid_reference(outputs)
    if not reference.marginals:
        suffix = ", and its draws were tested against the plain log density" if has_density else ""
        return f"{reference.reason} Each fit was compared with the other converged fits{suffix}."
    text = (
        "Each fit was compared with the exact posterior, computed from the plain log density by "
        f"quadrature on {reference.points:,} points. A coarser grid confirms its means, sds and "
        f"quantiles to {reference.error:.1e} sd. The log evidence is "
        f"{reference.log_evidence:,.4f}, if the priors are proper and density.py keeps every "
        "constant."
    )
    if without_sd := [name for name, exact in reference.marginals.items() if exact.sd is None]:
        names = format_names(without_sd)
        text += f" The tails of {names} are too heavy for an sd, so quantiles stand in."
    return text


def _describe_decision_rule(has_density: bool) -> str:
    joint = "the log-likelihood" if has_density else "rank correlations"
    return (
        f"The tests cover means, sds, quantiles and {joint}, and are corrected for their number: "
        f"by chance, a right fit fails a set of them about once in {1 / FAMILYWISE_ALPHA:,.0f} "
        f"runs. A fit agrees only if it has converged and a shift of {MAX_DETECTABLE_SD} sd would "
        "have been seen."
    )


def _format_agreement_table(agreement: pd.DataFrame) -> pd.DataFrame:
    detectable = agreement["detectable_sd"].where(agreement["detectable_sd"] < float("inf"))
    columns = {
        "Fit": agreement["fit"],
        "Verdict": agreement["verdict"],
        "Against": agreement["against"],
        "Parameter": agreement["parameter"],
        "Statistic": agreement["statistic"],
        "Shift (sd)": agreement["shift_sd"].map("{:+.3f}".format, na_action="ignore"),
        "z": agreement["z"].map("{:+.1f}".format, na_action="ignore"),
        "Detectable (sd)": detectable.map(format_rounded_up, na_action="ignore"),
        "Pareto k": agreement["pareto_k"].map("{:.2f}".format, na_action="ignore"),
        "Log density": agreement["density"],
    }
    frame = pd.DataFrame(columns).dropna(axis=1, how="all")
    if agreement["against"].nunique() == 1:  # the column would distinguish no rows
        del frame["Against"]
    return frame


def _build_skipped_check_notes(agreement: pd.DataFrame, outputs: Outputs) -> list[Block]:
    notes: dict[str, list[str]] = {}
    rows = agreement.set_index("fit")
    for fit in outputs.fits:
        row, notes[fit.name] = rows.loc[fit.name], []
        if fit.is_mcmc and row["density"] == DensityStatus.NOT_CHECKED:
            notes[fit.name].append(row["density_detail"])
        if pd.notna(row["ruled_out"]):
            notes[fit.name].append(f"{row['ruled_out'][0].upper()}{row['ruled_out'][1:]}.")
        if pd.notna(count := row["likelihood_draws"]) and count < len(fit.draws.pooled):
            notes[fit.name].append(
                f"To save time, the log-likelihood was compared at {count:,.0f} evenly "
                "spaced draws, within their wider Monte Carlo error."
            )
    return build_grouped_findings(notes, "limit")
