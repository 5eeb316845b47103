"""Studies give the same numbers on Slurm as locally, with one job cancelled midway.

Run it as `.ci/with-slurm python .ci/check_slurm.py`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

SIMULATION = """
replicates: 400
grid: {censoring: [0.1, 0.4]}
sampling: {iterations: 4000, chains: 2}
resources: {memory_mb: 1000}
fits: [gibbs]
"""
ORDINARY = """
sampling: {iterations: 4000, chains: 2}
fits: [gibbs]
"""
SLURM = ["--workflow-profile", "slurm", "--slurm-init-seconds-before-status-checks", "1"]
TIMEOUT_SECONDS = 300


def start_study(study: Path, directory: Path, *options: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "crossbayes", "run", study, "--dir", directory, "--", *options]
    return subprocess.Popen(command)


def wait_for_success(run: subprocess.Popen[bytes]) -> None:
    try:
        assert run.wait(TIMEOUT_SECONDS) == 0, "the study failed"
    finally:
        run.kill()


def list_jobs() -> pd.DataFrame:
    command = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%C|%m|%k"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    return pd.DataFrame(rows, columns=["id", "state", "cores", "memory", "comment"], dtype=str)


def cancel_running_batch(run: subprocess.Popen[bytes], directory: Path) -> str:
    """Wait for a batch that has begun and not finished. The result is its job's comment."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while run.poll() is None and time.monotonic() < deadline:
        for log in directory.glob("results/*/logs/batch_*.log"):
            time.sleep(1)  # past the imports, and into the replicates
            cell = log.stem.split("_")[2]
            if not list(directory.glob(f"results/*/batches/*/{cell}/*/*.parquet")):
                job = next(job for job in list_jobs().to_dict("records") if cell in job["comment"])
                subprocess.run(["scancel", job["id"]], check=True)
                return job["comment"]
        time.sleep(0.1)
    raise AssertionError("no batch was caught running")


def check_simulation(study: Path, local: Path, cluster: Path) -> None:
    run = start_study(study, cluster, *SLURM, "--config", "batch_size=400")
    try:
        cancelled = cancel_running_batch(run, cluster)
        study.write_text(f"seed: 1{SIMULATION}")  # the retry and the report must not see this
    finally:
        wait_for_success(run)
    study.write_text(SIMULATION)
    attempts = list_jobs().loc[lambda table: table["comment"] == cancelled]
    assert list(attempts["state"]) == ["CANCELLED", "COMPLETED"], attempts
    assert list(attempts["memory"]) == ["1000M", "2000M"], attempts
    assert len(list_jobs()) == 4, "expected two batches, a retry and one group"

    wait_for_success(start_study(study, local, "--quiet", "--config", "batch_size=200"))
    local_table, cluster_table = (
        pd.read_parquet(directory / "results/simulation/replicates.parquet").drop(columns="seconds")
        for directory in (local, cluster)
    )
    assert local_table["mean"].count() == 2 * 400 * 5
    pd.testing.assert_frame_equal(local_table, cluster_table, check_exact=True)


def check_ordinary(study: Path, local: Path, cluster: Path) -> None:
    wait_for_success(start_study(study, cluster, *SLURM))
    assert set(list_jobs()["cores"]) == {"1"}
    wait_for_success(start_study(study, local, "--quiet", "--until", "tables"))
    local_table, cluster_table = (
        directory / "reports/ordinary/tables/summary.csv" for directory in (local, cluster)
    )
    assert local_table.read_text() == cluster_table.read_text()
    assert (cluster / "reports/ordinary/index.html").is_file()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, text, check in (
            ("simulation", SIMULATION, check_simulation),
            ("ordinary", ORDINARY, check_ordinary),
        ):
            study = Path(scratch, f"{name}.yaml")
            study.write_text(text)
            check(study, Path(scratch, "local"), Path(scratch, "cluster"))
    print("Slurm and local runs gave the same numbers.")
