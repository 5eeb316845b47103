"""Before any job: refuse to replace a file that is not the study's, and mark the stale jobs."""

import os
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from crossbayes.pipeline.planning.plan import Plan
from crossbayes.results.provenance.migration import migrate_outputs
from crossbayes.results.provenance.ownership import Owner, acquire_results
from crossbayes.results.provenance.receipts import (
    Receipt,
    iter_files,
    load_receipts,
    require_study_files,
)
from crossbayes.results.provenance.snapshot import Job
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import hash_text, write_text


def acquire_outputs(plan: Plan, study_file: Path) -> None:
    """Raise UserError if running `plan` would replace an input or another owner's file."""
    layout = plan.layout
    migrate_outputs(layout)
    receipts = load_receipts(layout)
    if not layout.provenance.exists():
        require_study_files(layout, map(layout.get_log_path, plan.jobs), [])
    written = [path for name in plan.jobs for path in receipts[name].outputs]
    _require_separate_inputs(plan, [*plan.targets, *written], study_file)
    require_ownership(plan, study_file)
    require_study_files(layout, [*plan.targets, *written], receipts.values())


def require_ownership(plan: Plan, study_file: Path) -> None:
    keys = (job.key for name, job in plan.jobs.items() if name != "report")
    candidate = Owner.from_files([study_file], plan.layout, hash_text(*keys))
    if owner := acquire_results(plan.layout, candidate):
        raise UserError(
            f"{plan.layout.results} holds the results of another study, from "
            f"{owner.absolute_paths[0]}. Give this one another `name` or output directory, or "
            f"move {plan.layout.results} and {plan.layout.reports}."
        )


def _require_separate_inputs(plan: Plan, outputs: list[Path], study_file: Path) -> None:
    resolved = {path.parent.resolve() / path.name for path in outputs}
    inputs = {study_file, *(path for job in plan.jobs.values() for path in job.files)}
    for path in sorted(inputs):
        if not resolved.isdisjoint([path.resolve(), *path.resolve().parents]):
            raise UserError(
                f"{path} is an input of this study, and its outputs would replace it. "
                "Copy it elsewhere, or choose another `name`."
            )


def mark_stale_jobs(plan: Plan) -> None:
    """Date each job's stamp after its outputs if it is stale, and long before them if not.

    Snakemake would miss an edit to imported code, and trusts any output of which it has no record.
    """
    receipts = load_receipts(plan.layout)
    for name, job in plan.jobs.items():
        if not job.outputs:  # a batch's path holds its hash
            continue
        stamp, seconds = plan.layout.get_stamp_path(name), 1.0
        is_stale = not _is_current(job, receipts[name], receipts)
        # Snakemake does not rebuild a missing input while the output exists.
        is_stale |= job.kind == "performance" and not all(map(os.path.exists, plan.list_batches()))
        if is_stale or not stamp.exists():
            write_text(stamp, uuid.uuid4().hex)  # Snakemake also compares checksums
        if is_stale:
            modified = (path.lstat().st_mtime + 0.001 for path in iter_files(Path(), job.outputs))
            seconds = max([time.time(), *modified])
        os.utime(stamp, (seconds, seconds))


def _is_current(job: Job, receipt: Receipt, receipts: Mapping[str, Receipt]) -> bool:
    upstream = [receipts[name].outputs for name in job.upstream]
    return (
        receipt.key == job.key
        and all(path.exists() for path in receipt.outputs)
        and receipt.upstream == {path: h for outputs in upstream for path, h in outputs.items()}
        and receipt.dependencies.find_changed_file(job.roots) is None
    )
