"""The diagnostics chapter: each fit's convergence advice, CODA tests and figures."""

from itertools import product

import pandas as pd

from crossbayes.diagnostics.convergence import select_decisive_draws
from crossbayes.diagnostics.correlation import cross_correlation, lagged_cross_correlation
from crossbayes.diagnostics.report import figures, tables
from crossbayes.diagnostics.report.fit_diagnostics import FitDiagnostics
from crossbayes.diagnostics.table_specs import CHAPTER_TABLES, CROSS_CORRELATION, DIAGNOSTICS
from crossbayes.diagnostics.tables.diagnostics import build_diagnostics_table
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.diagnostics.tables.undefined_moments import describe_undefined_moments
from crossbayes.report.blocks import Block, Finding, SectionOrder, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import assign_fit_colours
from crossbayes.study.outputs import Outputs

MAX_CORRELATED_PARAMETERS = 20


def write(chapter: Chapter, outputs: Outputs) -> None:
    # Recomputing the summary lets this job run in parallel with the verdict.
    add_diagnostics(chapter, outputs, build_summary_table(outputs.fits))


def add_diagnostics(chapter: Chapter, outputs: Outputs, summary: pd.DataFrame) -> None:
    """Write the chapter's tables, and add its sections if `outputs` has an MCMC fit."""
    mcmc_fits = [fit for fit in outputs.fits if fit.is_mcmc]
    if not mcmc_fits:
        for spec in CHAPTER_TABLES:
            spec.write_frame(pd.DataFrame(), chapter.directory)
        return
    parts = []
    for fit in mcmc_fits:
        decisive = fit if outputs.posterior else select_decisive_draws(fit, outputs.fits)
        parts.append(build_diagnostics_table(fit, summary[summary["fit"] == fit.name], decisive))
    DIAGNOSTICS.write_frame(pd.concat(parts), chapter.directory)
    rows = DIAGNOSTICS.read_frame(chapter.directory)
    fits = [FitDiagnostics(fit.name, fit.draws, rows[rows["fit"] == fit.name]) for fit in mcmc_fits]
    CROSS_CORRELATION.write_frame(pd.concat(map(_build_correlation_table, fits)), chapter.directory)

    blocks: list[Block] = [
        Finding(label=fit.name, text=fit.advice, tone=Tone.GOOD if fit.converged else Tone.BAD)
        for fit in fits
    ]
    # Without a model there is no verdict, so this section holds the findings.
    order = SectionOrder.DIAGNOSTICS if outputs.model else SectionOrder.FINDINGS
    if not outputs.model and (text := describe_undefined_moments(summary)):
        blocks.append(Finding(label="heavy tail", text=text, tone=Tone.CAUTION))
    blocks += tables.build_overview_blocks(fits)
    blocks += figures.build_divergence_blocks(chapter, mcmc_fits)
    chapter.add_section("Convergence", order, blocks)

    colours = assign_fit_colours(outputs.names)
    blocks = [tables.build_coda_block(fits), *figures.build_figure_blocks(chapter, fits, colours)]
    chapter.add_section("Diagnostics in detail", SectionOrder.DIAGNOSTICS, blocks)


def _build_correlation_table(fit: FitDiagnostics) -> pd.DataFrame:
    """Return the rows for the pooled chains, then those for each chain and lag."""
    draws = fit.select_worst_draws(MAX_CORRELATED_PARAMETERS)
    matrix = cross_correlation(draws)
    pooled = matrix.stack().rename_axis(["parameter", "other"]).reset_index(name="correlation")
    notes = matrix.attrs["notes"]
    pooled["note"] = [notes.get(a, notes.get(b, "")) for a, b in product(draws.names, repeat=2)]
    lagged = lagged_cross_correlation(draws).reset_index()
    table = pd.concat([pooled.assign(lag=0), lagged]).assign(fit=fit.name)
    return table[list(CROSS_CORRELATION.columns)].astype({"chain": "Int64"})
