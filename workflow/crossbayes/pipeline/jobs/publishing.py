"""The last step that both kinds of report job share."""

from collections.abc import Sequence

from crossbayes.pipeline.jobs.context import JobContext
from crossbayes.report.provenance import build_study_sections
from crossbayes.report.publish import publish_report
from crossbayes.results.provenance.receipts import find_unchanged_outputs, load_receipts
from crossbayes.study.checked import CheckedStudy


def publish_study_report(
    context: JobContext, study: CheckedStudy, subtitle: str, chapters: Sequence[str]
) -> None:
    """Publish the report, and remove the unedited files of jobs that the study no longer has."""
    publish_report(context.writer, subtitle, chapters, build_study_sections(study))
    layout, receipts = context.layout, load_receipts(context.layout)
    current = {path for name in context.jobs for path in receipts[name].outputs}
    for name in receipts.keys() - context.jobs.keys():
        for path in set(find_unchanged_outputs(layout, receipts[name])) - current:
            if path.is_relative_to(layout.reports):
                path.unlink()
