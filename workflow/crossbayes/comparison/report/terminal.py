"""The summary that a run prints when it ends, and the problems that make it exit non-zero."""

from collections.abc import Sequence

import pandas as pd
from tabulate import tabulate

from crossbayes.comparison.report.differences import find_disagreeing_parameters
from crossbayes.comparison.report.findings import describe_conflict, format_estimates
from crossbayes.comparison.report.parameter_order import select_parameters
from crossbayes.comparison.table_specs import AGREEMENT, EFFICIENCY
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.undefined_moments import describe_undefined_moments
from crossbayes.report.blocks import Finding, SectionOrder, Tone
from crossbayes.report.chapter import read_sections
from crossbayes.results.layout import Layout
from crossbayes.results.outcome import Outcome
from crossbayes.results.verdict import Verdict
from crossbayes.utils.formatting import MISSING_TEXT

MAX_PARAMETERS = 3
MODEL_CHAPTER = "model"


def build_outcome(layout: Layout, require_agreement: bool, chapters: Sequence[str]) -> Outcome:
    """`chapters` names those of this run, since an earlier model may have left another."""
    summary, efficiency, agreement = (
        spec.read_frame(layout.tables).set_index("fit") for spec in (SUMMARY, EFFICIENCY, AGREEMENT)
    )
    verdicts, reasons = agreement["verdict"], agreement["reason"]
    failed = list(verdicts.index[verdicts == Verdict.FAILED])
    flagged = list(verdicts.index[verdicts.isin([Verdict.DIFFERS, Verdict.INCONCLUSIVE])])
    problems = [
        f"{f} failed: {reasons[f]}\nIts log is {layout.get_log_path(f'fit_{f}')}" for f in failed
    ]
    notes = [f"{fit}: {reasons[fit]}" for fit in flagged]
    if conflict := describe_conflict(agreement):
        notes.insert(0, conflict)
    if moments_note := describe_undefined_moments(summary.reset_index()):
        notes.append(moments_note)
    if MODEL_CHAPTER in chapters:
        notes += _read_model_warnings(layout)
    if require_agreement and flagged:
        problems.append(f"require_agreement is set, and these do not agree: {', '.join(flagged)}.")
    elif require_agreement and not (verdicts == Verdict.AGREES).any():
        problems.append("require_agreement is set, and no MCMC fit agrees.")
    disagreeing = find_disagreeing_parameters(summary.reset_index(), agreement.reset_index())
    names = select_parameters(summary.reset_index(), disagreeing)[:MAX_PARAMETERS]
    text = "\n\n".join([_format_comparison(summary, efficiency, verdicts, names), *notes])
    return Outcome(text=text, problems=problems, failed_fits=failed)


def _read_model_warnings(layout: Layout) -> list[str]:
    """Return the adverse findings that the model's chapter adds to Findings."""
    directory = layout.get_chapter_directory(MODEL_CHAPTER)
    return [
        block.format_line()
        for section in (read_sections(directory) if directory.is_dir() else [])
        if section.order == SectionOrder.FINDINGS
        for block in section.blocks
        if isinstance(block, Finding) and block.tone in (Tone.BAD, Tone.CAUTION)
    ]


def _format_comparison(
    summary: pd.DataFrame, efficiency: pd.DataFrame, verdicts: pd.Series, names: Sequence[str]
) -> str:
    fit_names = verdicts.index.union(summary.index.unique(), sort=False)
    table = pd.DataFrame({"verdict": verdicts}).reindex(fit_names)
    for name in names:
        rows = summary[summary["parameter"] == name]
        cells = format_estimates(rows, ["mean", "sd", "q50"])
        if rows["mean"].isna().any() or rows["sd"].isna().all():
            table[f"{name}: median"] = cells["q50"]
        else:
            table[f"{name}: mean (sd)"] = cells["mean"] + " (" + cells["sd"] + ")"
    table["R-hat"] = summary["rhat"].groupby("fit").max().dropna().map("{:.3f}".format)
    table["ESS/s"] = efficiency["ess_per_second"].dropna().map("{:,.0f}".format)
    cells = table.astype(object).fillna(MISSING_TEXT).reset_index()
    alignment = ["left", "left", *["right"] * (cells.shape[1] - 2)]
    return tabulate(cells.values.tolist(), list(cells), colalign=alignment, disable_numparse=True)
