"""The sections that show the posterior: the summary table, densities, intervals and traces."""

from collections.abc import Sequence

import pandas as pd

from crossbayes.comparison.figures import DISAGREEMENT_MARK, plot_densities, plot_intervals
from crossbayes.comparison.report.agreement import get_valid_reference
from crossbayes.comparison.report.arrays import build_array_blocks
from crossbayes.comparison.report.findings import format_estimates
from crossbayes.comparison.report.parameter_order import (
    MAX_PLOTTED_PARAMETERS,
    group_array_elements,
    select_parameters,
)
from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.diagnostics.figures.marginals import plot_traces
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.undefined_moments import describe_undefined_moments
from crossbayes.report.blocks import Block, Collapsible, Finding, SectionOrder, Table, Text, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import assign_fit_colours
from crossbayes.report.tables import build_table_block
from crossbayes.study.outputs import Outputs
from crossbayes.utils.formatting import format_number, format_truncated_list

MAX_LISTED_PARAMETERS = 60
TRACES_PER_FIGURE = 6
MAX_EXPANDED_ROWS = 40
MAX_NAMED_VARIABLES = 12
ESTIMATE_TITLES = {"mean": "mean", "sd": "sd", "q2.5": "2.5%", "q50": "50%", "q97.5": "97.5%"}


def add_estimates(chapter: Chapter, outputs: Outputs, disagreeing: Sequence[str] = ()) -> None:
    """`disagreeing` names the parameters that lead a report too large to show them all."""
    summary, colours = outputs.read_table(SUMMARY), assign_fit_colours(outputs.names)
    exact = get_valid_reference(outputs).marginals
    is_large = summary["parameter"].nunique() > MAX_PLOTTED_PARAMETERS
    disagreeing = disagreeing if is_large else ()
    plotted = select_parameters(summary, disagreeing)
    listed = select_parameters(summary, disagreeing, MAX_LISTED_PARAMETERS)
    blocks = _build_disagreement_note(summary, disagreeing)
    blocks += _build_selection_note(summary, plotted, disagreeing)
    densities = plot_densities(outputs.fits, plotted, colours, exact, outputs.truth, disagreeing)
    caption = "The posterior density of each parameter, by fit."
    blocks.append(chapter.save_image("densities", densities, caption))
    intervals = plot_intervals(summary, plotted, colours, disagreeing)
    caption = "Medians with 50% (thick) and 95% (thin) intervals."
    caption += " The dashed line is the true value." if outputs.truth else ""
    blocks.append(chapter.save_image("intervals", intervals, caption))
    table = _format_summary_table(summary, listed, outputs)
    if len(table.rows) > MAX_EXPANDED_ROWS and outputs.model and (best := outputs.best_fit):
        marked = set(plotted) & set(disagreeing)
        is_expanded = (summary["fit"] == best.name) | summary["parameter"].isin(marked)
        blocks.append(_format_summary_table(summary[is_expanded], listed, outputs))
        blocks.append(Collapsible(title="The same for every fit", blocks=[table]))
    else:
        blocks.append(table)
    if is_large:
        blocks += build_array_blocks(summary, disagreeing)
    chapter.add_section("Estimates", SectionOrder.ESTIMATES, blocks)


def add_traces(chapter: Chapter, outputs: Outputs, disagreeing: Sequence[str] = ()) -> None:
    summary, colours = outputs.read_table(SUMMARY), assign_fit_colours(outputs.names)
    exact = get_valid_reference(outputs).marginals
    blocks: list[Block] = []
    for fit in outputs.fits:
        rows = summary[summary["fit"] == fit.name]
        names = select_parameters(rows, disagreeing)
        images = _build_selection_note(rows, names, disagreeing)
        x_label = "iteration" if fit.is_mcmc else "draw"
        caption = f"{fit.name}: " + (
            "the trace after burn-in, and the density of each chain."
            if fit.is_mcmc
            else "independent draws from the approximation, and their density."
        )
        for page, first in enumerate(range(0, len(names), TRACES_PER_FIGURE), start=1):
            draws = fit.draws.select(names[first : first + TRACES_PER_FIGURE])
            figure = plot_traces(draws, colours[fit.name], exact, outputs.truth, x_label)
            suffix = f"_{page}" if page > 1 else ""
            images.append(chapter.save_image(f"trace_{fit.name}{suffix}", figure, caption))
        blocks += [Collapsible(title=fit.name, blocks=images)] if blocks else images
    chapter.add_section("Traces", SectionOrder.TRACES, blocks)


def _build_disagreement_note(summary: pd.DataFrame, disagreeing: Sequence[str]) -> list[Block]:
    if not disagreeing:
        return []
    arrays = group_array_elements(summary["parameter"].unique())
    descriptions = [
        f"{len(elements):,} of the {len(arrays[name]):,} elements of {name}"
        if name in arrays
        else name
        for name, elements in group_by_variable(disagreeing).items()
    ]
    text = (
        "The fits differ by more than Monte Carlo error in "
        f"{format_truncated_list(descriptions, MAX_NAMED_VARIABLES)}. "
        f"The next two figures mark these with {DISAGREEMENT_MARK}. The list covers means and the "
        "statistic that each verdict quotes, so other parameters may differ in spread or shape."
    )
    return [Finding(label="differences", text=text, tone=Tone.BAD)]


def _build_selection_note(
    summary: pd.DataFrame, plotted: list[str], disagreeing: Sequence[str]
) -> list[Block]:
    total = summary["parameter"].nunique()
    if len(plotted) == total:
        return []
    others = [name for name in plotted if name not in disagreeing]
    groups = {
        "those on which the fits disagree": len(others) < len(plotted),
        "scalars": any("[" not in name for name in others),
        "array elements": any("[" in name for name in others),
    }
    text = f"Drawn for {len(plotted)} of {total:,} parameters"
    labels = [label for label, is_present in groups.items() if is_present]
    text += f": first {', then '.join(labels)}." if len(labels) > 1 else "."
    if summary["rhat"].notna().any():
        text += " They include the one that mixed worst."
    return [Text(text=text)]


def _format_summary_table(summary: pd.DataFrame, names: list[str], outputs: Outputs) -> Table:
    groups = []
    for name in names:
        rows = summary[summary["parameter"] == name]
        estimates = format_estimates(rows, list(ESTIMATE_TITLES)).rename(columns=ESTIMATE_TITLES)
        cells = rows[["parameter", "fit"]].join(estimates)
        cells["MCSE"] = rows["mcse_mean"].map(format_number, digits=2)
        cells["bulk ESS"] = rows["ess_bulk"].map("{:,.0f}".format, na_action="ignore")
        cells["tail ESS"] = rows["ess_tail"].map("{:,.0f}".format, na_action="ignore")
        cells["R-hat"] = rows["rhat"].map("{:.3f}".format, na_action="ignore")
        if outputs.truth:
            cells["truth"] = format_estimates(rows, ["truth"])
        groups.append(cells)
    caption = "MCSE is the Monte Carlo error of the mean. tables/summary.csv has every digit"
    total = len({name for fit in outputs.fits for name in fit.draws.names})
    caption += f", and all {total:,} parameters." if len(names) < total else "."
    for fit in outputs.fits:
        if "normal" in fit.extras and fit.name in set(summary["fit"]):
            caption += f" For {fit.name}, the mean is the mode and the sd is from the Hessian."
    if explanation := describe_undefined_moments(summary):
        caption += f" {explanation}"
    return build_table_block(pd.concat(groups), caption)
