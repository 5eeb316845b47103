"""Batches belong to their settings, whatever is edited or interrupted."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from crossbayes.simulation.batch_migration import has_newer_user_file
from tests.helpers.small_study import REPLICATES, SmallStudy

pytestmark = [pytest.mark.slow, pytest.mark.laplace]
FORMAT1 = Path(__file__).parents[1] / "results/format1"
WARNING_PRIOR = """
import warnings
def log_prior(values, data):
    warnings.warn("step size")
    return 0
"""


@pytest.fixture
def study(tmp_path):
    return SmallStudy(tmp_path, replicates=4)


@pytest.fixture(scope="module")
def expected_means(tmp_path_factory):
    return SmallStudy(tmp_path_factory.mktemp("clean"), replicates=4).compute_means()


def start_paused_run(study, *options):
    (study.directory / "pause").mkdir()
    process = subprocess.Popen(
        study.build_command("run", "study.yaml", "--", REPLICATES, *options),
        cwd=study.directory,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (study.directory / "paused").exists():
        assert process.poll() is None
        time.sleep(0.05)
    return process


def test_undoing_a_change_refits_nothing_until_the_study_is_cleaned(study, expected_means):
    assert study.compute_means() == expected_means
    study.write_file("common/helper.py", "PRIOR_MEAN = 50\n")
    assert study.compute_means() != expected_means
    study.write_file("common/helper.py", "PRIOR_MEAN = 0  # restored\n")
    study.write_study(priors={"sd": 0.1})
    assert study.compute_means() != expected_means
    study.write_study()
    assert study.count_pending_batches() == 0
    assert study.compute_means() == expected_means

    notes = study.write_file("results/small/batches/laplace/notes.txt", "mine")
    assert "Removed 4 files" in study.run_command("clean", "study.yaml")
    assert notes.exists()
    assert study.count_pending_batches() == 0
    study.write_study(priors={"sd": 0.1})
    assert study.count_pending_batches() == 1


def test_the_batch_of_an_orphaned_job_is_not_accepted(study, expected_means, monkeypatch):
    study.write_study(priors={"sd": 0.1})
    process = start_paused_run(study)
    orphans = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    study.write_study()
    monkeypatch.setenv("IGNORE_PAUSE", "1")  # so that only the orphan waits, and ends last
    assert study.compute_means() == expected_means
    (study.directory / "pause").rmdir()
    psutil.wait_procs(orphans, timeout=5)
    (study.directory / REPLICATES).unlink()
    assert study.compute_means() == expected_means


def test_an_interrupt_stops_a_job_that_did_not_get_the_signal(study):
    process = start_paused_run(study)
    try:
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    finally:
        shutil.rmtree(study.directory / "pause")
    assert not list(study.directory.glob("results/small/batches/**/*.parquet"))


def test_an_edit_during_a_run_mixes_no_versions(study, expected_means):
    process = start_paused_run(study, "--cores", "1", "--config", "batch_size=2")
    study.write_file("common/helper.py", "PRIOR_MEAN = 50\n")
    (study.directory / "pause").rmdir()
    assert process.wait(120) != 0
    study.write_file("common/helper.py", "PRIOR_MEAN = 0\n")
    assert study.compute_means() == expected_means


def test_a_batch_under_another_name_is_refused(study):
    study.write_study(batch_size=2)
    study.compute_means()
    first, second = sorted(study.directory.glob("results/small/batches/**/*.parquet"))
    shutil.copy(first, second)
    os.utime(second, (time.time() + 1,) * 2)
    assert f"{second.name} comes from other settings" in study.run_study(expected_status=1)


@pytest.mark.parametrize(("prior_sd", "is_adopted"), [(10, True), (1, False)])
def test_format1_batches_are_kept_and_adopted_only_for_their_settings(study, prior_sd, is_adopted):
    shutil.copytree(FORMAT1, study.directory, dirs_exist_ok=True)
    gathered = study.directory / "results/simulation/replicates.parquet"
    released = pd.read_parquet(gathered)
    old_batches = {p: p.read_bytes() for p in study.directory.glob("results/*/batches/*/*/*")}
    options = ["--config", f"priors={{beta: {{mean: 0, sd: {prior_sd}}}}}"]
    study.run_study("--until", "performance", *options, study="simulation.yaml")
    assert {path: path.read_bytes() for path in old_batches} == old_batches
    columns = ["mean", "seconds"]  # a replicate that is computed again has another time
    assert pd.read_parquet(gathered)[columns].equals(released[columns]) == is_adopted


def test_a_warning_in_a_replicate_reaches_the_report(study):
    with (study.directory / "model/density.py").open("a") as file:
        file.write(WARNING_PRIOR)
    study.run_study()
    assert "laplace: step size" in (study.directory / "reports/small/report.md").read_text()


def test_cleaning_after_an_edit_leaves_no_old_result_current(study, expected_means):
    study.compute_means()
    study.write_file("common/helper.py", "PRIOR_MEAN = 50\n")
    study.run_command("clean", "study.yaml")
    assert study.compute_means() != expected_means


def test_a_format1_batch_is_not_adopted_after_an_edit_to_a_model_file(tmp_path):
    batch = shutil.copy(next(FORMAT1.glob("results/*/batches/*/*/*")), tmp_path / "1-3.parquet")
    edited = tmp_path / "data.py"
    edited.touch()
    for offset, is_newer in ((-10, False), (10, True)):
        os.utime(edited, (batch.stat().st_mtime + offset,) * 2)
        assert has_newer_user_file(batch, [edited]) == is_newer
