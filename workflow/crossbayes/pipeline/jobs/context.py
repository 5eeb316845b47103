"""A running job's checks of its inputs, and its record of what it read and wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossbayes.results.layout import Layout
from crossbayes.results.provenance import recorder
from crossbayes.results.provenance.dependencies import Dependencies
from crossbayes.results.provenance.receipts import (
    OutputWriter,
    Receipt,
    hash_outputs,
    load_receipts,
)
from crossbayes.results.provenance.snapshot import Snapshot
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import get_cache_directory

# It runs in every job, and determines no result.
BOOKKEEPING_CODE = (Path(__file__), Path(recorder.__file__).parent)


class JobContext:
    """A job gets this as its argument `context`, if it takes one."""

    def __init__(self, snapshot: Snapshot, job_name: str) -> None:
        self.jobs, self.job = snapshot.jobs, snapshot.jobs[job_name]
        self.layout = layout = Layout(self.job.arguments["name"])
        self.writer = OutputWriter(layout, job_name)
        ignored = [get_cache_directory(), layout.provenance, layout.batches, *BOOKKEEPING_CODE]
        ignored += (path for job in self.jobs.values() for path in job.outputs)
        self.recorder = recorder.DependencyRecorder(self.job.roots, ignored)

    @contextmanager
    def record_job(self) -> Iterator[None]:
        """Check the inputs before and after the block, and leave a receipt for its outputs."""
        receipt = Receipt()
        if self.job.outputs:
            self.writer.register_outputs(self.job.outputs)
        try:
            self.require_unchanged(Dependencies(files=self.job.files))
            upstream = self._read_upstream_hashes()
            if hash_outputs(Path(), upstream) != upstream:
                raise _build_stale_input_error(self.layout)
            self.recorder.start()
            yield
            dependencies = self.collect_dependencies()
            if self._read_upstream_hashes() != upstream:
                raise _build_stale_input_error(self.layout)
            receipt = Receipt(key=self.job.key, upstream=upstream, dependencies=dependencies)
        finally:
            if self.job.outputs:
                self.writer.finish_job(receipt)

    def collect_dependencies(self) -> Dependencies:
        """Return the files that the job has used, beyond those that its key covers."""
        self.require_unchanged(Dependencies(files=self.job.files))
        job, journal = self.job, self.recorder.journal
        excluded = [*job.files, *self.writer.outputs]
        return journal.build_dependencies(job.roots, excluded, job.ignore_comments)

    def require_unchanged(self, dependencies: Dependencies) -> None:
        if path := dependencies.find_changed_file(self.job.roots):
            raise _build_changed_file_error(path)

    def _read_upstream_hashes(self) -> dict[Path, str | None]:
        hashes: dict[Path, str | None] = {}
        receipts = load_receipts(self.layout) if self.job.upstream else {}
        for name in self.job.upstream:
            receipt = receipts[name]
            if receipt.key != self.jobs[name].key:
                raise _build_stale_input_error(self.layout)
            if path := receipt.dependencies.find_changed_file(self.jobs[name].roots):
                raise _build_changed_file_error(path)
            hashes |= receipt.outputs
        return hashes


def _build_changed_file_error(path: Path) -> UserError:
    return UserError(
        f"{path} changed while the study was running. Run the study again. "
        "If the model itself writes this file, write it in a temporary directory."
    )


def _build_stale_input_error(layout: Layout) -> UserError:
    return UserError(
        f"A file in {layout.results} was not computed from the study's present settings. "
        "Run the study again."
    )
