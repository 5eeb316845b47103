"""Bind the chapters into the report, and decide how the run ends."""

from pathlib import Path

import pandas as pd

from crossbayes.comparison.report.terminal import build_outcome
from crossbayes.pipeline.jobs.context import JobContext
from crossbayes.pipeline.jobs.publishing import publish_study_report
from crossbayes.results.layout import Layout
from crossbayes.study.checked import CheckedStudy
from crossbayes.utils.formatting import format_list


def run_job(
    name: str, model: Path, study: CheckedStudy, chapters: list[str], context: JobContext
) -> None:
    layout = Layout(name)
    subtitle = f"The {model.name} model, fitted by {format_list(fit.name for fit in study.fits)}"
    publish_study_report(context, study, subtitle, chapters)
    for spec in study.model.settings.TABLES:
        if spec.condition(study.settings.data) and not spec.get_path(layout.tables).exists():
            spec.write_frame(pd.DataFrame(), layout.tables)  # as when every fit failed
    build_outcome(layout, study.settings.require_agreement, chapters).save(layout.outcome)
