"""Bad studies, failed fits, the gate, and interrupted runs."""

import os
import signal
import subprocess
import time

import pytest

from tests.helpers.project import SNAKEMAKE, Project

SHORT = {"iterations": 3000, "burn_in": 500}
# Appended to the bundled implementation: it crashes or blocks, as the file `order` says.
CONTROLLED_PORT = """
import os, pathlib, signal, time
order = pathlib.Path("order")
if order.exists():
    pathlib.Path("started").touch()
    if order.read_text() == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    time.sleep(300)
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    bundled = (tmp_path / "models/tobit/numpyro_model.py").read_text()
    (tmp_path / "port.py").write_text(bundled + CONTROLLED_PORT)
    return project


def build_port_fit(**settings):
    return {"name": "port", "engine": "numpyro", "model_file": "port.py", **settings}


def test_a_bad_study_gets_one_line_before_any_job(project):
    printed = project.run_snakemake("--config", "sampling={burn_in: 10000}", expected_status=1)
    assert "Error: sampling: burn_in (10000) must be below iterations (10000)" in printed
    assert "Traceback" not in printed
    assert not (project.directory / "results").exists()


@pytest.mark.stan
@pytest.mark.numpyro
def test_failed_fits_are_reported_lose_nothing_and_are_tried_again(project):
    (project.directory / "order").write_text("crash")
    (project.directory / "slow.py").write_text("import time\ntime.sleep(300)\n")
    (project.directory / "typo.stan").write_text("parameters {\n  real x\n}\n// <script>\n")
    slow = {"name": "slow", "engine": "numpyro", "model_file": "slow.py", "timeout": 2}
    typo = {"name": "typo", "engine": "stan", "model_file": "typo.stan"}
    project.write_study(fits=["laplace", build_port_fit(), slow, typo], sampling=SHORT)

    printed = project.run_snakemake(expected_status=1)
    agreement = project.read_table("agreement").set_index("fit")
    assert agreement["verdict"].tolist() == ["approximate", "failed", "failed", "failed"]
    causes = {"port": "SIGSEGV", "slow": "Timed out after 2 s", "typo": "line 3"}
    for name, cause in causes.items():
        assert cause in agreement.loc[name, "reason"]
        assert cause in printed
        assert f"results/tobit/logs/fit_{name}.log" in printed
        assert f"results/tobit/logs/fit_{name}.log" in project.read_page()
        assert not (project.directory / f"results/tobit/fits/{name}/draws.nc").exists()
    assert "<script>" not in project.read_page()
    refits = {job for job in project.list_pending_jobs() if job.startswith("Fitting")}
    assert refits == {f"Fitting {name}" for name in causes}


@pytest.mark.numpyro
def test_the_gate_fails_every_run_until_the_fits_agree(project):
    project.write_study(fits=["numpyro"], sampling={"iterations": 130, "burn_in": 100, "chains": 1})
    project.run_snakemake()
    # As if killed between the report and the exit.
    project.run_snakemake("--no-hooks", "--config", "require_agreement=true")
    for _ in range(2):
        printed = project.run_snakemake("--config", "require_agreement=true", expected_status=1)
        assert "these do not agree: numpyro" in printed
    assert "inconclusive" in project.read_page()

    project.run_snakemake()
    other_data = project.run_snakemake("results/tobit/data.csv", "--config", "seed=7")
    assert "Report:" not in other_data


@pytest.mark.numpyro
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_run_after_an_interruption_finishes_the_job(project, stop):
    project.write_study(fits=[build_port_fit()], sampling=SHORT, require_agreement=True)
    (project.directory / "order").write_text("wait")
    run = subprocess.Popen(
        SNAKEMAKE,
        cwd=project.directory,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not (project.directory / "started").exists():
            assert run.poll() is None
            time.sleep(0.1)
        assert "cannot be locked" in project.run_snakemake(expected_status=1)
    finally:
        os.killpg(run.pid, stop)
    assert run.wait(60) != 0

    (project.directory / "order").unlink()
    partial = project.directory / "results/tobit/fits/port/draws.nc"
    if stop == signal.SIGKILL:
        partial.write_bytes(b"half a file")
    project.run_snakemake()
    assert project.load_fit("port").draws.values.shape == (4, 2500, 5)


@pytest.mark.jags
def test_moments_that_do_not_exist_are_left_empty(tmp_path):
    project, data = Project(tmp_path), {"simulate": {"se": [15, 10, 16]}}
    study = {"model": "hierarchical_normal", "data": data, "fits": ["jags"]}
    project.write_study(**study, sampling={"iterations": 2000, "burn_in": 500})
    assert "tau: median" in project.run_snakemake()
    empty = project.read_table("summary").set_index("parameter")[["mean", "sd", "mcse_mean"]].isna()
    assert empty.loc[["mu", "tau"]].all(axis=None)
    assert not empty.drop(["mu", "tau"]).any(axis=None)
    assert "no mean or sd for mu and tau" in project.read_page()

    project.write_study(**study, sampling={"iterations": 2000, "burn_in": 500}, replicates=4)
    project.run_snakemake()
    known = project.read_table("performance").dropna(subset="value").groupby("parameter")["measure"]
    assert set(known.get_group("tau")) == {"coverage", "interval_width", "power"}
    assert "bias" in set(known.get_group("theta[1]"))
