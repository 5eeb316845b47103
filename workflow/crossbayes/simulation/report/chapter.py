"""The sections of a simulation study's report."""

from crossbayes.comparison.report.fit_warnings import build_warning_blocks
from crossbayes.engines import find_engine
from crossbayes.report.blocks import Finding, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.simulation.outputs import SimulationOutputs
from crossbayes.simulation.report.performance import add_performance, add_precision, add_reliability


def add_sections(chapter: Chapter, outputs: SimulationOutputs, findings: list[Finding]) -> None:
    settings, cell_count = outputs.study.settings, len(outputs.design)
    cells = f" in each of {cell_count:,} cells" if cell_count > 1 else ""
    truths = ", each with its own truth from the prior" if settings.calibration else ""
    headline = Text(text=f"Every fit saw the same {settings.replicates:,} datasets{cells}{truths}.")
    warnings = build_warning_blocks(outputs.notes.warnings)
    chapter.add_section("Findings", SectionOrder.FINDINGS, [headline, *findings, *warnings])
    if outputs.parameters:
        add_performance(chapter, outputs)
        if settings.calibration:
            from crossbayes.simulation.report.calibration import add_calibration

            add_calibration(chapter, outputs)
        else:
            add_precision(chapter, outputs)
    add_reliability(chapter, outputs)
    engines = [find_engine(fit.engine) for fit in outputs.study.fits]
    versions = {f"{name} {v}": None for engine in engines for name, v in engine.versions().items()}
    text = (
        f"Fitted with {', '.join(versions)}, on {'; '.join(outputs.notes.processors)}. "
        f"{outputs.layout.replicates} holds each replicate's seed and estimates."
    )
    chapter.add_section("Provenance", SectionOrder.PROVENANCE, [Text(text=text)])
