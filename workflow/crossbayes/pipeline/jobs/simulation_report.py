"""Write a simulation study's report and its outcome."""

from pathlib import Path

from crossbayes.pipeline.jobs.context import JobContext
from crossbayes.pipeline.jobs.publishing import publish_study_report
from crossbayes.report.chapter import write_chapter
from crossbayes.results.layout import Layout
from crossbayes.simulation.outputs import SimulationOutputs
from crossbayes.simulation.report.chapter import add_sections
from crossbayes.simulation.report.findings import build_findings, build_outcome
from crossbayes.study.checked import CheckedStudy

CHAPTER = "simulation"


def run_job(name: str, model: Path, study: CheckedStudy, context: JobContext) -> None:
    layout, settings = Layout(name), study.settings
    outputs = SimulationOutputs(layout, study)
    findings = build_findings(outputs)
    with write_chapter(layout.get_chapter_directory(CHAPTER), settings.figures) as chapter:
        add_sections(chapter, outputs, list(findings.values()))
    kind = "Calibration" if settings.calibration else "A simulation study"
    publish_study_report(context, study, f"{kind} of the model {model.name}", [CHAPTER])
    build_outcome(outputs, findings).save(layout.outcome)
