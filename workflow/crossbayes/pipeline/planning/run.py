"""One run of the workflow: the snapshot that its jobs read, and how it starts and ends."""

import atexit
import os
import shlex
import signal
import sys
import uuid
from pathlib import Path
from types import FrameType

from crossbayes.pipeline.planning.locks import clear_stale_locks
from crossbayes.pipeline.planning.plan import Plan
from crossbayes.pipeline.planning.preflight import acquire_outputs, mark_stale_jobs
from crossbayes.results.outcome import Outcome
from crossbayes.results.provenance.snapshot import Snapshot
from crossbayes.utils.files import get_cache_directory, write_text
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY

# Cluster jobs inherit it, and read the Snakefile again.
SNAPSHOT_VARIABLE = "CROSSBAYES_SNAPSHOT"


class WorkflowRun:
    def __init__(self, plan: Plan, snapshot_path: Path | None = None) -> None:
        self.plan, self.layout = plan, plan.layout
        self.snapshot_path = snapshot_path or self.layout.snapshots / f"{uuid.uuid4().hex}.json"
        self.previous_outcome_time: int | None = None

    @property
    def job_command(self) -> str:
        python = ["env", f"PYTHONPATH={PACKAGE_DIRECTORY.parent}", sys.executable, "-P"]
        return shlex.join([*python, "-m", "crossbayes.pipeline.jobs", str(self.snapshot_path)])

    def prepare_run(self, study_file: Path) -> None:
        """Check the outputs, clear what a killed run left, and write the snapshot."""
        get_cache_directory()
        acquire_outputs(self.plan, study_file)
        clear_stale_locks(self.layout)
        if self.layout.outcome.exists():
            self._remove_failed_outputs(Outcome.load(self.layout.outcome))
        self.previous_outcome_time = self._get_outcome_time()
        mark_stale_jobs(self.plan)

        snapshot = Snapshot(study=self.plan.study.model_dump(mode="json"), jobs=self.plan.jobs)
        write_text(self.snapshot_path, snapshot.model_dump_json())
        os.environ[SNAPSHOT_VARIABLE] = str(self.snapshot_path)
        atexit.register(self.snapshot_path.absolute().unlink, missing_ok=True)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle_interrupt)

    def _handle_interrupt(self, signal_number: int, frame: FrameType | None) -> None:
        """A job that starts just after Ctrl-C gets no signal, and Snakemake would wait for it."""
        self.snapshot_path.unlink(missing_ok=True)
        raise KeyboardInterrupt

    def stop_orphaned_jobs(self) -> None:
        """Call with Snakemake's lock held: any other snapshot is then that of a killed run."""
        for path in set(self.layout.snapshots.iterdir()) - {self.snapshot_path}:
            path.unlink(missing_ok=True)

    def finish_run(self) -> None:
        """Print the result. Exit non-zero if a fit failed or the gate is not met."""
        if self._get_outcome_time() in (None, self.previous_outcome_time):  # another target
            return
        outcome = Outcome.load(self.layout.outcome)
        print(f"\n{outcome.text}\n\nReport: {self.layout.page.absolute()}", flush=True)
        self._remove_failed_outputs(outcome)
        if outcome.problems:
            raise SystemExit("\n".join(f"Error: {problem}" for problem in outcome.problems))

    def explain_failure(self) -> None:
        """Repeat the causes below Snakemake's own account of the jobs."""
        paths = sorted(self.layout.provenance.glob("errors/*"))
        for cause in dict.fromkeys(path.read_text(encoding="utf-8") for path in paths):
            print(f"\n{cause}", file=sys.stderr)
        for path in paths:
            path.unlink()

    def _get_outcome_time(self) -> int | None:
        return self.layout.outcome.stat().st_mtime_ns if self.layout.outcome.exists() else None

    def _remove_failed_outputs(self, outcome: Outcome) -> None:
        """Without these files, the next run tries again and cannot pass by doing nothing."""
        if outcome.problems:
            paths = [*map(self.layout.get_draws_path, outcome.failed_fits), *outcome.failed_batches]
            gathered = [self.layout.replicates] if outcome.failed_batches else []
            for path in (*paths, *gathered, self.layout.outcome):
                path.unlink(missing_ok=True)
