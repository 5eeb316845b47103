"""Run one fit on a range of one cell's replicates, and store their summaries."""

from pathlib import Path
from typing import Any

from crossbayes.config.fit_plan import FitPlan
from crossbayes.model.loader import ModelSpec
from crossbayes.pipeline.jobs.context import JobContext
from crossbayes.simulation import batches
from crossbayes.simulation.batch_migration import has_newer_user_file, migrate_batch
from crossbayes.simulation.batch_runner import run_batch
from crossbayes.simulation.replicate import Experiment
from crossbayes.simulation.storage import write_batch
from crossbayes.utils.child_process import FitTimeoutError
from crossbayes.utils.files import write_text


def run_job(
    name: str,
    model: Path,
    plan: FitPlan,
    priors: dict[str, Any],
    seed: int,
    timeout: float | None,
    cells: dict[str, dict[str, Any]],
    cell: str,
    output: Path,
    context: JobContext,
) -> None:
    experiment = Experiment(ModelSpec(model), plan, cell, cells[cell], priors, seed)
    first, last = span = batches.parse_span(output)
    rows, has_timed_out = None, False
    if released := batches.list_stored_batches(output.parents[1]).get(span):
        rows = migrate_batch(released, experiment.run_replicate, timeout or batches.DEFAULT_TIMEOUT)
        # One replicate cannot show an edit that changes only some datasets.
        used_files = [*context.job.files, *context.collect_dependencies().files]
        rows = None if has_newer_user_file(released, used_files) else rows
    is_migrated = rows is not None
    if rows is None:
        results, errors = run_batch(experiment.run_replicate, range(first, last + 1), timeout)
        for number, error in errors.items():
            results[number] = experiment.build_failure_rows(number, str(error))
        rows = [row for number in sorted(results) for row in results[number]]
        has_timed_out = any(isinstance(error, FitTimeoutError) for error in errors.values())

    # All batches of a directory must come from one version of each file.
    dependencies, directory = context.collect_dependencies(), output.parent
    others = map(batches.load_dependencies, batches.list_dependency_files(directory))
    for each in (dependencies, *others):
        context.require_unchanged(each)
    batches.save_dependencies(dependencies, directory)
    marker = directory / (output.name + batches.TIMEOUT_MARKER)
    if has_timed_out:
        write_text(marker, "")
    else:
        marker.unlink(missing_ok=True)
    write_batch(rows, output, batches.get_batch_key(output))
    if released and is_migrated:
        write_text(Path(f"{released}{batches.MIGRATION_MARKER}"), "")
