"""The Cost section: the run time and ESS per second of each fit."""

from crossbayes.comparison.figures import plot_efficiency
from crossbayes.comparison.table_specs import EFFICIENCY
from crossbayes.report.blocks import Block, SectionOrder
from crossbayes.report.chapter import Chapter
from crossbayes.report.figure_style import assign_fit_colours
from crossbayes.report.tables import build_table_block
from crossbayes.study.outputs import Outputs

COLUMNS = {
    "rank": ("rank", "{:.0f}"),
    "compile_seconds": ("compile (s)", "{:,.2f}"),
    "sampling_seconds": ("sampling (s)", "{:,.3f}"),
    "min_ess_bulk": ("smallest bulk ESS", "{:,.0f}"),
    "ess_per_second": ("ESS per second", "{:,.0f}"),
}
CAPTION = (
    "Only fits that agree are ranked. Sampling includes burn-in and is summed over chains. "
    "Compiling is quick when the model is in the cache. Times are of this one run, "
    "during which other jobs may have shared the machine."
)


def add_efficiency(chapter: Chapter, outputs: Outputs) -> None:
    efficiency = outputs.read_table(EFFICIENCY)
    formatted = efficiency[["fit"]].copy()
    for column, (title, template) in COLUMNS.items():
        formatted[title] = efficiency[column].map(template.format, na_action="ignore")
    blocks: list[Block] = [build_table_block(formatted, CAPTION)]
    timed = efficiency[efficiency["ess_per_second"] > 0]
    if len(timed):
        figure = plot_efficiency(timed, assign_fit_colours(outputs.names))
        blocks.insert(0, chapter.save_image("efficiency", figure, "Effective draws per second."))
    chapter.add_section("Cost", SectionOrder.COST, blocks)
