"""Simulation studies, run through Snakemake as a user would."""

import os
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
import yaml

from crossbayes.results.tables import read_table
from tests.helpers.project import SNAKEMAKE, Project

pytestmark = [pytest.mark.gibbs, pytest.mark.laplace]

STUDY = {
    "replicates": 12,
    "grid": {"n": [30], "censoring": [0.2, 0.5]},
    "sampling": {"iterations": 1500, "burn_in": 300, "chains": 2},
    "fits": ["gibbs", {"name": "naive", "engine": "laplace", "shortcut": "drop_censored"}],
}
REPLICATES_PATH = "results/tobit/replicates.parquet"


def read_estimates(project):
    return pd.read_parquet(project.directory / REPLICATES_PATH).drop(columns="seconds")


def list_pending_fits(project, *options):
    return {
        job.split(" of cell")[0] for job in project.list_pending_jobs(*options) if "Fitting" in job
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("with space"))
    study = yaml.safe_dump({"name": "tobit", **STUDY}, sort_keys=False)
    (project.directory / "config.yaml").write_text(study)
    project.run_snakemake()
    return project


@pytest.fixture
def new_project(tmp_path):
    project = Project(tmp_path)
    project.write_study(**STUDY)
    return project


def test_study_writes_tables_and_report(finished):
    table, rows = finished.read_table("performance"), read_estimates(finished)
    header = ["n", "censoring", "fit", "parameter", "measure", "value", "mcse", "replicates"]
    assert list(table.columns[:8]) == header
    query = "fit == 'naive' and parameter == 'beta1' and censoring == 0.5"
    bias = table.query(f"{query} and measure == 'bias'")
    assert bias["value"].item() == pytest.approx(rows.query(query)["mean"].mean() - 2)
    assert bias["replicates"].item() == 12
    seeds = rows.groupby("fit")["seed"].apply(list)
    assert seeds["gibbs"] == seeds["naive"]
    assert rows["seed"].nunique() == 24
    figures = {path.stem for path in (finished.directory / "reports/tobit/figures").iterdir()}
    assert figures >= {"bias", "coverage", "zip_beta1"}
    assert "needs 475 replicates" in finished.read_page()


def test_only_invalidated_batches_are_recomputed(finished):
    assert list_pending_fits(finished, "--config", "replicates=15", "batch_size=5") == {
        f"Fitting {fit} to replicates 13 to 15" for fit in ("gibbs", "naive")
    }
    wider = finished.list_pending_jobs("--config", "grid={censoring: [0.1, 0.2, 0.5]}")
    assert sum("Fitting" in job for job in wider) == 2
    assert finished.list_pending_jobs("--config", "figures={dpi: 90}") == {"Writing the report"}
    with finished.edit_temporarily("models/tobit/gibbs.py"):
        assert list_pending_fits(finished) == {"Fitting gibbs to replicates 1 to 12"}
    with finished.edit_temporarily("models/tobit/simulate.py"):
        assert len(list_pending_fits(finished)) == 2
    assert not list_pending_fits(finished, "--config", "fits=[{engine: gibbs, timeout: 99}]")
    with (
        finished.edit_temporarily("models/tobit/gibbs.py", suffix="# a comment\n"),
        finished.edit_temporarily("workflow/crossbayes/data/tabular.py"),
        finished.edit_temporarily("workflow/crossbayes/regression/formula/parser.py"),
    ):
        assert not list_pending_fits(finished)
    with finished.edit_temporarily("workflow/crossbayes/simulation/fast_rhat_ess.py"):
        # A Laplace fit has no R-hat or ESS, so it never runs this module.
        assert list_pending_fits(finished) == {"Fitting gibbs to replicates 1 to 12"}
    with finished.edit_temporarily("workflow/crossbayes/simulation/replicate.py"):
        assert len(list_pending_fits(finished)) == 2
    with finished.edit_temporarily("workflow/crossbayes/simulation/performance_measures.py"):
        assert finished.list_pending_jobs() == {
            "Measuring the fits' performance",
            "Writing the report",
        }


@pytest.mark.slow
def test_rerun_reproduces_replicate(finished):
    finished.run_snakemake("--until", "tables", "--config", "rerun={replicate: 7, censoring: 0.5}")
    [path] = finished.directory.glob("reports/tobit_*_7/tables/summary.csv")
    single = read_table(path).query("fit != 'exact'")
    batched = read_estimates(finished).query("replicate == 7 and censoring == 0.5")
    columns = ["fit", "parameter", "truth", "mean", "sd", "q2.5", "rhat"]
    pd.testing.assert_frame_equal(
        single[columns], batched[columns].reset_index(drop=True), check_exact=True
    )


@pytest.mark.slow
def test_interruption_and_replicate_count_do_not_change_estimates(finished, new_project):
    command = [*SNAKEMAKE, "--cores", "1", "--config", "replicates=8", "batch_size=5"]
    with subprocess.Popen(command, cwd=new_project.directory, start_new_session=True) as run:
        while (
            run.poll() is None
            and len(list(new_project.directory.glob("results/*/logs/batch*"))) < 3
        ):
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (new_project.directory / REPLICATES_PATH).exists()
    new_project.run_snakemake(REPLICATES_PATH, "--config", "replicates=15")
    new_project.run_snakemake(REPLICATES_PATH)
    expected = read_estimates(finished)
    pd.testing.assert_frame_equal(
        read_estimates(new_project)[expected.columns], expected, check_exact=True
    )


@pytest.mark.slow
def test_failures_are_reported_and_failed_batch_is_retried(new_project):
    (new_project.directory / "broken").touch()
    with (new_project.directory / "models/tobit/shortcuts.py").open("a") as file:
        file.write(
            "import os\n"
            "SHORTCUTS['crash'] = lambda d: os.abort() if d['X'][0, 1] < 2 else d\n"
            "SHORTCUTS['broken'] = lambda d: 1 / 0 if os.path.exists('broken') else d\n"
        )
    fits = [{"name": name, "engine": "laplace", "shortcut": name} for name in ("crash", "broken")]
    new_project.write_study(replicates=12, calibration=True, sampling=STUDY["sampling"], fits=fits)
    assert "[failed] broken" in new_project.run_snakemake(expected_status=1)
    crashed = new_project.read_table("failures").query("fit == 'crash'")
    assert 0 < len(crashed) < 12
    assert f"{len(crashed)} of 12 replicates failed" in new_project.read_page()
    assert "SIGABRT" in new_project.read_page()
    assert set(new_project.read_table("calibration")["replicates"]) == {12 - len(crashed)}

    (new_project.directory / "broken").unlink()
    assert list_pending_fits(new_project) == {"Fitting broken to replicates 1 to 12"}
    new_project.run_snakemake()
    assert set(new_project.read_table("failures")["fit"]) == {"crash"}


def test_copied_results_are_invalidated_without_snakemake_metadata(finished, tmp_path):
    copy = Project(tmp_path)
    for name in ("results", "reports"):
        shutil.copytree(finished.directory / name, tmp_path / name)
    shutil.copy(finished.directory / "config.yaml", tmp_path)
    assert not list_pending_fits(copy)
    copy.run_snakemake("--config", "seed=2")
    assert not read_estimates(copy).equals(read_estimates(finished))
    shutil.rmtree(tmp_path / ".snakemake")
    assert copy.list_pending_jobs() == {"Measuring the fits' performance", "Writing the report"}


def test_a_copy_of_the_directory_and_library_refits_nothing(finished, tmp_path):
    copy = Project(tmp_path)
    subprocess.run(["cp", "-a", f"{finished.directory}/.", tmp_path], check=True)
    assert not list_pending_fits(copy)
    with copy.edit_temporarily("models/tobit/simulate.py"):
        assert len(list_pending_fits(copy)) == 2
