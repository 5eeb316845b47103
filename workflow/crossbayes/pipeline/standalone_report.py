"""The tables and report for chains that belong to no study."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from crossbayes import __version__
from crossbayes.chains.reader import read_chains, sort_paths_naturally
from crossbayes.comparison.report.estimates import add_estimates, add_traces
from crossbayes.config.figures import FigureOptions
from crossbayes.diagnostics.convergence import assess_convergence
from crossbayes.diagnostics.report.chapter import add_diagnostics
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.report.blocks import Finding, Section, SectionOrder, Text
from crossbayes.report.chapter import write_chapter
from crossbayes.report.publish import publish_report
from crossbayes.report.tables import build_table_block
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.results.layout import Layout
from crossbayes.results.provenance.migration import MIGRATED_JOB_NAME, migrate_outputs
from crossbayes.results.provenance.ownership import Owner, acquire_results
from crossbayes.results.provenance.receipts import (
    OutputWriter,
    Receipt,
    load_receipts,
    require_study_files,
)
from crossbayes.study.outputs import Outputs
from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.files import hash_file, hash_text
from crossbayes.utils.formatting import format_list

FIT = "chains"
JOB_NAME = "diagnose"


@dataclass(frozen=True)
class _InMemoryOutputs(Outputs):
    """The user's files already hold these draws, so no copy is stored."""

    all_fits: list[Fit] = field(default_factory=list)


@np.errstate(invalid="ignore")  # others' chains may hold infinities, which the report explains
def write_diagnosis_report(
    files: Sequence[Path],
    layout: Layout,
    discard: int = 0,
    exclude: Sequence[str] = (),
    overwrite: bool = False,
) -> tuple[bool, list[str]]:
    """Write the report. Return whether the chains converged, and its advice and cautions."""
    draws = _exclude_parameters(read_chains(files, discard), exclude)
    if len(draws.iterations) < 2:
        raise UserError("A chain of one draw is too short. Give the files of a longer run.")
    fit = Fit(FIT, Record(engine="imported"), draws)
    writer = _acquire_outputs(files, layout, overwrite)
    summary = build_summary_table([fit])
    SUMMARY.write_frame(summary, layout.tables)
    outputs = _InMemoryOutputs(layout, [FIT], all_fits=[fit])
    with write_chapter(layout.get_chapter_directory("diagnostics"), FigureOptions()) as chapter:
        add_diagnostics(chapter, outputs, summary)
        add_estimates(chapter, outputs)
        add_traces(chapter, outputs)
    chains, length, width = draws.values.shape
    counts = {"chain": chains, "draw": length, "parameter": width}
    subtitle = " × ".join(f"{count:,} {word}{'s' * (count > 1)}" for word, count in counts.items())
    provenance = _build_provenance_section(files, draws, discard, exclude)
    publish_report(writer, subtitle, ["diagnostics"], [provenance])
    writer.finish_job(Receipt(key=hash_text(_hash_files(files), discard, *exclude)))
    findings = [b for s in chapter.sections for b in s.blocks if isinstance(b, Finding)]
    return assess_convergence(fit, summary).converged, [finding.text for finding in findings]


def _acquire_outputs(files: Sequence[Path], layout: Layout, overwrite: bool) -> OutputWriter:
    """Raise UserError if the outputs would replace a study's, or a report of other chains."""
    migrate_outputs(layout)
    job_names = load_receipts(layout).keys()
    if job_names - {JOB_NAME, MIGRATED_JOB_NAME} or layout.get_log_path("any").parent.exists():
        raise UserError(f"{layout.results} holds the results of a study. Choose another --name.")
    owner = Owner.from_files(files, layout, _hash_files(files))
    # Release 0.1.0 recorded no owner, but its report lists the files' hashes.
    is_migrated = job_names == {MIGRATED_JOB_NAME} and layout.page.exists()
    is_other = is_migrated and any(
        hash_file(f).encode() not in layout.page.read_bytes() for f in files
    )
    if overwrite:
        owner.save_owner(layout)
    elif is_other or acquire_results(layout, owner):
        raise UserError(
            f"{layout.page} is the report of other chains. "
            "Keep both with --name NEW, or replace it with --overwrite."
        )
    writer = OutputWriter(layout, JOB_NAME)
    outputs = [SUMMARY.get_path(layout.tables), layout.get_chapter_directory("diagnostics")]
    require_study_files(layout, writer.previous.outputs, load_receipts(layout).values())
    writer.register_outputs([*outputs, layout.page, layout.markdown])
    return writer


def _hash_files(files: Sequence[Path]) -> str:
    return hash_text(*sorted(map(hash_file, files)))


def _exclude_parameters(draws: Draws, exclude: Sequence[str]) -> Draws:
    """A name without an index stands for the whole array."""
    arrays = {name: name.partition("[")[0] for name in draws.names}
    known = dict.fromkeys([*arrays.values(), *arrays])
    for name in exclude:
        if name not in known:
            raise UserError(f"--exclude: the files have no '{name}'. {suggest_choice(name, known)}")
    kept = [name for name, array in arrays.items() if name not in exclude and array not in exclude]
    if not kept:
        raise UserError("--exclude leaves no parameter. Keep at least one.")
    return draws.select(kept) if exclude else draws


def _build_provenance_section(
    files: Sequence[Path], draws: Draws, discard: int, exclude: Sequence[str]
) -> Section:
    text = (
        f"Made by crossbayes {__version__} from iterations {draws.start:,} to "
        f"{draws.iterations[-1]:,}, in steps of {draws.thin:,}."
    )
    if discard:
        text += f" The first {discard:,} draws of each chain were discarded."
    if exclude:
        text += f" Left out: {format_list(exclude)}."
    # No directories, since a report gets published.
    rows = [{"file": path.name, "SHA-256": hash_file(path)} for path in sort_paths_naturally(files)]
    listed = build_table_block(pd.DataFrame(rows), "Chains are numbered in this order.")
    return Section(
        title="Provenance", order=SectionOrder.PROVENANCE, blocks=[Text(text=text), listed]
    )
