"""The Findings section: verdicts, estimates, speed and engine warnings."""

import re

import pandas as pd

from crossbayes.comparison.report.fit_warnings import build_warning_blocks
from crossbayes.comparison.report.parameter_order import select_parameters
from crossbayes.comparison.table_specs import AGREEMENT, EFFICIENCY
from crossbayes.diagnostics.convergence import assess_convergence, select_decisive_draws
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.summary import EXACT_FIT_NAME
from crossbayes.diagnostics.tables.undefined_moments import describe_undefined_moments
from crossbayes.report.blocks import Block, Code, Finding, SectionOrder, Text, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.results.fit import Fit
from crossbayes.results.verdict import Verdict
from crossbayes.study.outputs import Outputs
from crossbayes.utils.formatting import format_estimate, format_list, format_number

TONES = {
    Verdict.AGREES: Tone.GOOD,
    Verdict.DIFFERS: Tone.BAD,
    Verdict.FAILED: Tone.BAD,
    Verdict.INCONCLUSIVE: Tone.CAUTION,
    Verdict.APPROXIMATE: Tone.NEUTRAL,
}
MAX_ESTIMATES = 6
MAX_APPROXIMATION_SHIFT_SD = 1  # above it, the report advises against an approximation


def add_findings(chapter: Chapter, outputs: Outputs) -> None:
    agreement = outputs.read_table(AGREEMENT).set_index("fit")
    summary = outputs.read_table(SUMMARY)
    verdicts, is_exact = agreement["verdict"], EXACT_FIT_NAME in set(summary["fit"])
    headline = format_headline(agreement, is_exact, outputs.reference_name)
    blocks: list[Block] = [Text(text=headline)]
    for fit in outputs.all_fits:
        blocks += _build_verdict_blocks(fit, agreement.loc[fit.name], summary, outputs)
    blocks += _build_estimate_blocks(outputs, verdicts, summary)
    if moments_note := describe_undefined_moments(summary):
        blocks.append(Finding(label="heavy tail", text=moments_note))
    blocks += _build_speed_blocks(outputs.read_table(EFFICIENCY))
    blocks += build_warning_blocks({fit.name: fit.record.warnings for fit in outputs.all_fits})
    chapter.add_section("Findings", SectionOrder.FINDINGS, blocks)


def format_headline(
    agreement: pd.DataFrame, is_exact: bool, reference_name: str | None = None
) -> str:
    """`agreement` is agreement.csv, indexed by fit."""
    sentences = [describe_conflict(agreement)]
    undisputed = agreement["verdict"][agreement["disagrees_with"].isna()]
    match = f"found the {'exact' if is_exact else 'same'} posterior"
    predicates = match if is_exact else "passed its checks", match
    if reference_name is not None:
        sentences.append(f"{reference_name} is the reference.")
        predicates = "agrees with it", "agree with it"
        if undisputed[reference_name] == Verdict.AGREES:
            undisputed = undisputed.drop(reference_name)
    fits = {v: list(undisputed.index[undisputed == v]) for v in Verdict}
    differing = fits[Verdict.DIFFERS]
    groups = [  # the fits, and their predicate in the singular and the plural
        (fits[Verdict.AGREES], *predicates),
        (differing, "differs: do not use its numbers", "differ: do not use their numbers"),
        (fits[Verdict.INCONCLUSIVE], "could not be confirmed", "could not be confirmed"),
        (fits[Verdict.APPROXIMATE], "is an approximation", "are approximations"),
        (fits[Verdict.FAILED], "failed", "failed"),
    ]
    sentences += [
        f"{format_list(names)} {plural if len(names) > 1 else singular}."
        for names, singular, plural in groups
        if names
    ]
    return " ".join(filter(None, sentences))


def describe_conflict(agreement: pd.DataFrame) -> str:
    """Return sentences that list the groups of fits in an unresolved conflict, or else ""."""
    disputed = agreement["disagrees_with"].dropna()
    groups: list[list[str]] = []
    for name, text in disputed.items():
        conflicting = set(re.split(", | and ", text))
        if group := next(filter(conflicting.isdisjoint, groups), None):
            group.append(str(name))
        else:
            groups.append([str(name)])
    if not groups:
        return ""
    listed = " versus ".join(f"({', '.join(group)})" for group in groups)
    # The log-likelihood is evaluated only with a density.py, which rules out `reference`.
    if agreement["likelihood_draws"].notna().any():
        return f"The fits found different posteriors: {listed}. Nothing shows which is right."
    return (
        f"The fits are different models: {listed}. Nothing shows which is right: "
        "to settle it, name the fit that you trust as `reference`."
    )


def format_estimates(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Format `columns` of one parameter's summary `rows`, with the precision of its intervals."""
    sd = (rows["q97.5"] - rows["q2.5"]).median() / 4
    return rows[columns].map(lambda value: format_estimate(value, sd))


def _build_verdict_blocks(
    fit: Fit, row: pd.Series, summary: pd.DataFrame, outputs: Outputs
) -> list[Block]:
    reason, detail = str(row["reason"]), ""
    if fit.failed:
        log = f"Its log is {outputs.layout.get_log_path(f'fit_{fit.name}')}."
        # A multi-line message, such as a compiler's, goes in a code block.
        reason, detail = (log, reason) if "\n" in reason else (f"{reason} {log}", "")
    elif fit.is_mcmc:
        decisive = fit if outputs.posterior else select_decisive_draws(fit, outputs.fits)
        convergence = assess_convergence(decisive, summary[summary["fit"] == fit.name])
        if not convergence.converged and convergence.advice not in reason:
            reason += f" {convergence.advice}"
    tone = TONES[row["verdict"]]
    if row["verdict"] == Verdict.APPROXIMATE and abs(row["shift_sd"]) > MAX_APPROXIMATION_SHIFT_SD:
        reason, tone = f"{reason} Do not use its numbers.", Tone.BAD
    finding = Finding(label=row["verdict"], text=f"{fit.name}: {reason}", tone=tone)
    return [finding, Code(text=detail)] if detail else [finding]


def _build_estimate_blocks(
    outputs: Outputs, verdicts: pd.Series, summary: pd.DataFrame
) -> list[Block]:
    best = outputs.best_fit
    if EXACT_FIT_NAME in set(summary["fit"]):
        source, fit = "Exact posterior medians", EXACT_FIT_NAME
    elif best and verdicts[best.name] == Verdict.AGREES:
        source, fit = f"Posterior medians from {best.name}", best.name
    else:
        return []
    rows = summary[summary["fit"] == fit]
    parts = []
    for name in select_parameters(rows)[:MAX_ESTIMATES]:
        row = rows[rows["parameter"] == name]
        [[low, median, high]] = format_estimates(row, ["q2.5", "q50", "q97.5"]).to_numpy()
        parts.append(f"{name} {median} ({low} to {high})")
    suffix = f"; and {len(rows) - len(parts):,} more below" if len(rows) > len(parts) else ""
    text = f"{source}, with 95% intervals: {'; '.join(parts)}{suffix}."
    truth_count = rows["truth"].count()
    if miss_count := ((rows["truth"] < rows["q2.5"]) | (rows["truth"] > rows["q97.5"])).sum():
        text += (
            f" The true value lies outside {miss_count} of {truth_count} intervals. "
            "Chance does that to about one in twenty, and a prior far from the truth to more."
        )
    elif truth_count:
        text += " Every interval holds the value that simulated the data."
    return [Finding(label="estimates", text=text)]


def _build_speed_blocks(efficiency: pd.DataFrame) -> list[Block]:
    ranked = efficiency.dropna(subset="rank").sort_values("rank")
    if len(ranked) < 2:
        return []
    first, last = ranked.iloc[0], ranked.iloc[-1]
    ratio = first["ess_per_second"] / last["ess_per_second"]
    text = (
        f"Of the fits that agree, {first['fit']} sampled fastest: "
        f"{format_number(float(f'{first.ess_per_second:.3g}'))} effective draws a second, "
        f"{format_number(ratio, 2)} times the rate of the slowest, {last['fit']}."
    )
    return [Finding(label="speed", text=text)]
