"""The report's sections on performance, on the replicates needed, and on failures and time."""

import math

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from crossbayes.diagnostics.criteria import MAX_RHAT, MIN_ESS
from crossbayes.report.blocks import Block, Code, Collapsible, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import assign_fit_colours
from crossbayes.report.tables import build_table_block
from crossbayes.simulation.figures import plot_measure_across_grid, plot_zip
from crossbayes.simulation.outputs import SimulationOutputs, format_cell_labels
from crossbayes.simulation.performance_measures import compute_required_replicates
from crossbayes.simulation.report.findings import NOMINAL_COVERAGE, format_percent
from crossbayes.simulation.table_specs import FAILURES
from crossbayes.simulation.tables import ESTIMATE_COLUMNS
from crossbayes.utils.formatting import MISSING_TEXT, format_estimate, format_number

MEASURES = {
    "bias": "bias",
    "empirical_se": "empirical SE",
    "model_se": "model SE",
    "rmse": "RMSE",
    "coverage": "coverage",
    "interval_width": "width",
    "power": "power",
}
RELIABILITY = {"failure": "failed", "non_convergence": "not converged", "seconds": "seconds a fit"}
PROPORTION_MEASURES = ("coverage", "power", "failure", "non_convergence")
# Limits on the size of the report. The CSV files are complete.
MAX_ROWS, MAX_EXPANDED_ROWS, MAX_TABLES, MAX_CAUSES = 200, 40, 12, 5
MAX_PARAMETERS, MAX_FACETS, MAX_PAGES = 5, 4, 3
ZIP_PARAMETERS, ZIP_CELLS, ZIP_FITS, ZIP_REPLICATES = 3, 9, 5, 500


def add_performance(chapter: Chapter, outputs: SimulationOutputs) -> None:
    text = (
        "The estimate is the posterior mean, the model SE comes from the posterior sd, and "
        "intervals are central 95% intervals. A normal approximation gives its mode and Hessian "
        "interval instead. Power is the share of intervals that exclude 0. Monte Carlo standard "
        "errors are in brackets. The measures are those of Morris, White and Crowther (2019), and "
        "tables/performance.csv holds them all."
    )
    blocks: list[Block] = [Text(text=text)]
    calibration = outputs.study.settings.calibration
    if not calibration:
        blocks += [*_build_grid_images(chapter, outputs), *_build_zip_images(chapter, outputs)]
    for i, name in enumerate(outputs.parameters[:MAX_TABLES]):
        rows = _format_wide_table(outputs, outputs.performance["parameter"] == name, MEASURES)
        table = _build_truncated_table(rows, f"Performance for {name}.")
        is_open = i < 2 and len(rows) <= MAX_EXPANDED_ROWS and not calibration
        blocks += table if is_open else [Collapsible(title=f"Performance for {name}", blocks=table)]
    chapter.add_section("Performance", SectionOrder.MODEL_RESULTS, blocks)


def add_precision(chapter: Chapter, outputs: SimulationOutputs) -> None:
    target, rows = outputs.study.settings.wanted_mcse, []
    errors, coverages = outputs.select_measure("empirical_se"), outputs.select_measure("coverage")
    for name in outputs.parameters[:MAX_TABLES]:
        error_sd = errors.loc[errors["parameter"] == name, "value"].max()
        coverage = coverages.loc[coverages["parameter"] == name, "value"]
        for_coverage = _format_required(np.sqrt(coverage * (1 - coverage)).max(), target.coverage)
        rows.append([name, _format_required(error_sd, target.bias), for_coverage])
    nominal_sd = math.sqrt(NOMINAL_COVERAGE * (1 - NOMINAL_COVERAGE))
    nominal = compute_required_replicates(nominal_sd, target.coverage)
    percent = f"{100 * target.coverage:g}%"
    text = (
        f"A coverage near 95% needs {nominal:,} replicates for a Monte Carlo standard error of "
        f"{percent}; this study has {outputs.replicate_count:,}. The table is for the "
        "cell and fit that need most. Half the error takes four times the replicates. "
        "Set `wanted_mcse` for another precision."
    )
    header = ["parameter", f"for bias, MCSE {target.bias:g}", f"for coverage, MCSE {percent}"]
    blocks: list[Block] = [Text(text=text), build_table_block(pd.DataFrame(rows, columns=header))]
    chapter.add_section("Replicates needed", SectionOrder.AGREEMENT, blocks)


def add_reliability(chapter: Chapter, outputs: SimulationOutputs) -> None:
    rows = _format_wide_table(outputs, outputs.performance["parameter"].isna(), RELIABILITY)
    caption = (
        f"A replicate has converged if R-hat is at most {MAX_RHAT} and ESS at least {MIN_ESS} "
        "(allowing for chance among many parameters), no transition diverged and no chain is "
        "stuck. Time leaves out compilation."
    )
    blocks = _build_truncated_table(rows, caption)
    if len(failures := FAILURES.read_frame(outputs.layout.tables)):
        advice = "tables/failures.csv lists them. The study's `rerun` key runs one alone."
        blocks.append(Text(text=f"Failed replicates: {len(failures):,}. {advice}"))
        groups = sorted(failures.groupby(["fit", "cause"]), key=lambda group: -len(group[1]))
        for (fit, cause), part in groups[:MAX_CAUSES]:
            row = part.iloc[0]
            first = f"replicate {row['replicate']}{outputs.format_cell_suffix(row['cell'])}"
            blocks += [Text(text=f"{fit}, {len(part):,} such, first {first}:"), Code(text=cause)]
    chapter.add_section("Failures, convergence and time", SectionOrder.COST, blocks)


def _format_required(sd: float, mcse: float) -> str:
    return f"{compute_required_replicates(sd, mcse):,}" if sd > 0 else MISSING_TEXT


def _format_wide_table(
    outputs: SimulationOutputs, mask: pd.Series, titles: dict[str, str]
) -> pd.DataFrame:
    """Return a row per cell and fit, with a text column per measure in `titles`."""
    rows = outputs.performance[mask & outputs.performance["measure"].isin(titles)]
    texts: dict[tuple[int, str], dict[str, str]] = {}
    for row in rows.itertuples():
        text = _format_with_mcse(row.measure, row.value, row.mcse)
        texts.setdefault((row.cell, row.fit), {})[titles[row.measure]] = text
    grid = outputs.design.to_dict("index")
    records = [{**grid[cell], "fit": fit, **columns} for (cell, fit), columns in texts.items()]
    return pd.DataFrame(records, columns=[*outputs.design, "fit", *titles.values()])


def _format_with_mcse(measure: str, value: float, mcse: float) -> str:
    if math.isnan(value):
        return MISSING_TEXT
    if measure in PROPORTION_MEASURES:
        return format_percent(value) + (f" ({100 * mcse:.1f})" if mcse >= 0.0005 else "")
    return f"{format_estimate(value, 10 * mcse)} ({format_number(mcse, 2)})"


def _build_truncated_table(rows: pd.DataFrame, caption: str) -> list[Block]:
    if len(rows) > MAX_ROWS:
        caption += f" The first {MAX_ROWS} of {len(rows):,} rows of tables/performance.csv."
    return [build_table_block(rows.head(MAX_ROWS), caption)]


def _build_grid_images(chapter: Chapter, outputs: SimulationOutputs) -> list[Block]:
    """The grid key with the most values is the x axis, and the other keys define the facets."""
    design = outputs.design
    key = max(reversed(design.columns), key=lambda name: design[name].nunique(), default="")
    facets = format_cell_labels(design.drop(columns=key, errors="ignore"))
    names, parameters = facets.unique(), outputs.parameters[:MAX_PARAMETERS]
    pages = np.array_split(names, -(-len(names) // MAX_FACETS))
    note = "with 95% Monte Carlo intervals. The dashed line is the ideal."
    if len(pages) > MAX_PAGES or len(outputs.parameters) > MAX_PARAMETERS:
        note += " tables/performance.csv has the cells and parameters not drawn."
    colours, blocks = assign_fit_colours(outputs.fits), list[Block]()
    for measure, ideal in (("bias", 0), ("coverage", NOMINAL_COVERAGE)):
        rows = outputs.select_measure(measure)
        rows = _add_interval_columns(rows[rows["parameter"].isin(parameters)], measure)
        x = rows["cell"].map(design[key]) if key else ""
        rows = rows.assign(facet=rows["cell"].map(facets), x=x)
        for i, page in enumerate(pages[:MAX_PAGES], 1):
            if len(part := rows[rows["facet"].isin(page)]):
                figure = plot_measure_across_grid(part, measure, key, colours, ideal)
                name = f"{measure}_{i}" if i > 1 else measure
                blocks.append(chapter.save_image(name, figure, f"{measure.title()}, {note}"))
    return blocks


def _add_interval_columns(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    value, count = rows["value"], rows["replicates"]
    if measure not in PROPORTION_MEASURES:
        return rows.assign(low=value - 1.96 * rows["mcse"], high=value + 1.96 * rows["mcse"])
    # The Jeffreys interval, since ± 1.96 MCSE can exceed 100% or have zero width.
    shapes = value * count + 0.5, (1 - value) * count + 0.5
    low, high = betaincinv(*shapes, 0.025), betaincinv(*shapes, 0.975)
    return rows.assign(low=np.minimum(low, value), high=np.maximum(high, value))


def _build_zip_images(chapter: Chapter, outputs: SimulationOutputs) -> list[Block]:
    cell_count, fits = len(outputs.design), outputs.fits[:ZIP_FITS]
    cells = np.linspace(1, cell_count, min(ZIP_CELLS, cell_count)).round().astype(int).tolist()
    rows = outputs.read_replicates(cells, ESTIMATE_COLUMNS, ZIP_REPLICATES)
    caption = (
        "Each line is one replicate's 95% interval, sorted by the estimate's distance from the "
        "truth in posterior sds. With correct coverage the misses lie above the dashed line."
    )
    if outputs.replicate_count > ZIP_REPLICATES:
        caption += f" The first {ZIP_REPLICATES} replicates are drawn."
    if len(cells) < cell_count or fits != outputs.fits:
        caption += f" It shows {len(cells)} of the cells and {len(fits)} of the fits."
    labels, blocks = outputs.labels[cells].to_dict(), list[Block]()
    for name in outputs.parameters[:ZIP_PARAMETERS]:
        figure = plot_zip(rows[rows["parameter"] == name], fits, labels, name)
        image = chapter.save_image(f"zip_{name}", figure, caption)
        blocks.append(Collapsible(title=f"Zip plot of {name}", blocks=[image]))
    return blocks
