"""The stored results that a study's present settings do not use."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from crossbayes.pipeline.planning.locks import is_run_active
from crossbayes.pipeline.planning.plan import Plan
from crossbayes.pipeline.planning.preflight import require_ownership
from crossbayes.pipeline.planning.simulation import SimulationPlan
from crossbayes.results.provenance.receipts import find_unchanged_outputs, load_receipts
from crossbayes.simulation.batches import BATCH_OR_MARKER, list_dependency_files
from crossbayes.utils.errors import UserError


def find_unused_files(plan: Plan, study_file: Path) -> list[Path]:
    if not plan.layout.results.is_dir():
        raise UserError(f"There is no {plan.layout.results} here. Give its parent with --dir.")
    if is_run_active():
        raise UserError("A study is running in this directory. Wait until it ends.")
    if plan.layout.owner.exists():
        require_ownership(plan, study_file)
    receipts = load_receipts(plan.layout)
    used = {path for name in plan.jobs for path in receipts[name].outputs}
    inputs = {path for job in plan.jobs.values() for path in job.files}
    paths = set(_iter_unused_batch_files(plan))
    # Until the study has a report of its own, the earlier outputs are all that it has.
    if receipts["report"].key:
        for name in receipts.keys() - plan.jobs.keys():
            paths |= {*find_unchanged_outputs(plan.layout, receipts[name])} - used
    return sorted(path for path in paths if path.resolve() not in inputs)


def _iter_unused_batch_files(plan: Plan) -> Iterator[Path]:
    kept: set[Path] = set()
    if isinstance(plan, SimulationPlan):
        kept = {path for fit in plan.fits for path in plan.get_batch_directories(fit).values()}
        # A batch of release 0.1.0 may still be adopted where the new directory is incomplete.
        kept |= {path.parents[1] for path in map(Path, plan.list_batches()) if not path.exists()}
    root = plan.layout.batches
    for directory in {*root.glob("*/*/"), *root.glob("*/*/*/")} - kept:
        yield from (path for path in directory.iterdir() if BATCH_OR_MARKER.fullmatch(path.name))
        yield from list_dependency_files(directory)


def remove_files(paths: Sequence[Path], root: Path) -> None:
    """Remove `paths`, and the directories below `root` that this leaves empty."""
    # A batch without its list of dependencies could not be checked, so that list goes last.
    for path in sorted(paths, key=lambda path: path.suffix == ".json"):
        path.unlink()
        with suppress(OSError):
            for directory in (parent for parent in path.parents if root in parent.parents):
                directory.rmdir()
