"""The report's section on simulation-based calibration."""

import numpy as np

from crossbayes.report.blocks import Block, Collapsible, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import assign_fit_colours
from crossbayes.report.tables import build_table_block
from crossbayes.simulation import rank_uniformity
from crossbayes.simulation.figures import plot_ecdf_differences
from crossbayes.simulation.outputs import SimulationOutputs
from crossbayes.simulation.storage import LOG_LIKELIHOOD
from crossbayes.simulation.tables import FAMILYWISE_ALPHA
from crossbayes.utils.formatting import format_number

MAX_CELLS, MAX_QUANTITIES, MAX_ROWS = 6, 5, 200


def add_calibration(chapter: Chapter, outputs: SimulationOutputs) -> None:
    tests = outputs.calibration
    text = (
        "If a fit finds the posterior, the truth's rank among its thinned draws is uniform. A fit "
        "that ignores the data passes for each parameter, so the log-likelihood is ranked too. "
        f"A correct fit is called not calibrated at most {FAMILYWISE_ALPHA:.0%} of the time, over "
        "all of its quantities and cells."
    )
    if (redrawn := outputs.select_measure("redrawn")["value"].mean()) > 0:
        text += (
            f" The simulator set aside {redrawn / (1 + redrawn):.0%} of the prior's datasets as "
            "unusable, and drew each again with a new truth, before any fit. That choice looks "
            "only at the data, so the ranks stay uniform."
        )
    blocks: list[Block] = [Text(text=text)]
    worst_cells = tests.groupby("cell")["p_value"].min().nsmallest(MAX_CELLS).index
    blocks += [_build_calibration_image(chapter, outputs, cell) for cell in sorted(worst_cells)]
    table = tests.nsmallest(MAX_ROWS, "p_value").sort_index().drop(columns="cell")
    for column in ("p_value", "threshold"):
        table[column] = table[column].map(lambda value: format_number(value, 2))
    caption = f"The {MAX_ROWS} smallest p-values." if len(table) < len(tests) else ""
    blocks.append(Collapsible(title="The tests", blocks=[build_table_block(table, caption)]))
    chapter.add_section("Calibration", SectionOrder.ESTIMATES, blocks)


def _build_calibration_image(chapter: Chapter, outputs: SimulationOutputs, cell: int) -> Block:
    tests = outputs.calibration[outputs.calibration["cell"] == cell]
    min_p_values = tests.groupby("quantity", sort=False)["p_value"].min()
    parameters = min_p_values.drop(LOG_LIKELIHOOD, errors="ignore")
    plotted = [*parameters.nsmallest(MAX_QUANTITIES - 1).index, LOG_LIKELIHOOD]
    rows = outputs.read_replicates([cell], ["rank", "ranked_draws"], outputs.replicate_count)
    groups, curves = rows.dropna().groupby(["fit", "parameter"]), {}
    for test in tests[tests["quantity"].isin(plotted)].itertuples():
        part = groups.get_group((test.fit, test.quantity))
        draws, total = int(part["ranked_draws"].iloc[0]), len(part)
        counts = rank_uniformity.count_ranks_below(part["rank"].to_numpy(int), draws)
        band = rank_uniformity.compute_simultaneous_band(total, draws, test.threshold)
        x = rank_uniformity.compute_ecdf_positions(draws)
        curves[test.fit, test.quantity] = np.vstack([x, np.array([counts, *band]) / total - x])
    caption = (
        "The ECDF of the truth's ranks, less that of uniform "
        f"ranks{outputs.format_cell_suffix(cell)}. The grey band is simultaneous: a curve that "
        "leaves it anywhere (dots) fails the test. A hump means posteriors that are too high, a "
        "dip too low, and a hump then a dip too narrow."
    )
    if len(parameters) >= MAX_QUANTITIES:
        caption += " The parameters with the smallest p-values are drawn."
    name = f"calibration_{cell}" if len(outputs.design) > 1 else "calibration"
    figure = plot_ecdf_differences(curves, assign_fit_colours(outputs.fits))
    return chapter.save_image(name, figure, caption)
