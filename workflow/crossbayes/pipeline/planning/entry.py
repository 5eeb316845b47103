"""From Snakemake's options to a run, or to a short refusal."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from crossbayes.config.loader import merge_settings, parse_overrides, read_study
from crossbayes.pipeline.planning.plan import Plan
from crossbayes.pipeline.planning.run import SNAPSHOT_VARIABLE, WorkflowRun
from crossbayes.pipeline.planning.simulation import SimulationPlan
from crossbayes.results.provenance.snapshot import Snapshot
from crossbayes.study.checked import CheckedStudy
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import UserError
from crossbayes.utils.install_paths import DEFAULT_STUDY


def start_run(files: Sequence[Path], config_args: Sequence[str], is_main: bool) -> WorkflowRun:
    """A study file stands alone: config.yaml is read only if none is given."""
    atexit.register(gc.freeze)  # or Python's last collections spend a second on Snakemake's objects
    try:
        if not is_main:
            return _restore_run(Path(os.environ[SNAPSHOT_VARIABLE]))
        if len(files) > 1:
            raise UserError("Give one study file. To change a key in it, use `--config key=value`.")
        study_file = Path(files[0] if files else DEFAULT_STUDY).absolute()
        run = WorkflowRun(plan_study(study_file, config_args))
        run.prepare_run(study_file)
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None
    for name, reason in run.plan.study.skipped_fits.items():
        print(f"Leaving out {name}: {reason}.", file=sys.stderr)
    return run


def plan_study(study_file: Path, config_args: Sequence[str] = ()) -> Plan:
    settings = merge_settings(read_study(study_file), parse_overrides(config_args))
    return _build_plan(check_study(settings, study_file.parent), study_file.parent)


def _restore_run(snapshot_path: Path) -> WorkflowRun:
    """On a cluster node: the plan as it was when the run started, whatever was edited since."""
    snapshot = Snapshot.load_snapshot(snapshot_path)
    plan = _build_plan(CheckedStudy.model_validate(snapshot.study), Path())
    plan.jobs = snapshot.jobs
    return WorkflowRun(plan, snapshot_path)


def _build_plan(study: CheckedStudy, study_directory: Path) -> Plan:
    return (SimulationPlan if study.settings.replicates else Plan)(study, study_directory)
