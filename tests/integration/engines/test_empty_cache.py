"""Jobs that start at once on an empty cache share it safely."""

import os
import subprocess
import sys

import pytest

from crossbayes.utils.install_paths import ROOT_DIRECTORY
from tests.helpers.engine_cases import mark_engines

JOB = """
import hashlib, sys
from tests.helpers.censored_datasets import CASES
from tests.helpers.studies import run_engine
spec = {"engine": sys.argv[1], "model_file": sys.argv[2] or None}
draws = run_engine(spec, CASES["none_censored"], iterations=600, chains=2).draws
print(hashlib.sha256(draws.values.tobytes()).hexdigest())
"""
# Each of eight jobs compiles its own density, so this one is small.
SMALL_PYMC_MODEL = """
import pymc as pm

def model(data):
    with pm.Model() as pymc_model:
        pm.Normal("beta", shape=2)
        pm.Exponential("tau", 1)
    return pymc_model
"""


def run_jobs(engine, directory, job_count):
    """Run concurrent jobs on the caches in `directory`, and return the hashes of their draws."""
    port = directory / "pymc_model.py"
    port.write_text(SMALL_PYMC_MODEL)
    command = [sys.executable, "-c", JOB, engine, str(port) if engine == "pymc" else ""]
    env = os.environ | {
        "CROSSBAYES_CACHE": str(directory / "cache"),
        "PYTENSOR_FLAGS": f"base_compiledir={directory / 'pytensor'}",
        "PYTHONPATH": os.pathsep.join([str(ROOT_DIRECTORY), str(ROOT_DIRECTORY / "workflow")]),
    }
    jobs = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE) for _ in range(job_count)]
    hashes = [job.communicate()[0].strip() for job in jobs]
    assert [job.returncode for job in jobs] == [0] * job_count
    return hashes


@pytest.mark.slow
@pytest.mark.parametrize("engine", mark_engines("stan", "pymc", "gibbs"))
def test_concurrent_fits_give_the_draws_of_a_serial_run(engine, tmp_path):
    concurrent, [serial] = run_jobs(engine, tmp_path, 8), run_jobs(engine, tmp_path, 1)
    assert len(serial) == 64
    assert concurrent == [serial] * 8


@pytest.mark.slow
@pytest.mark.pymc
def test_pymc_rebuilds_truncated_cache_files(tmp_path):
    expected = run_jobs("pymc", tmp_path, 1)
    files = [path for path in (tmp_path / "pytensor").rglob("*") if path.is_file()]
    assert files
    for path in files:
        os.truncate(path, path.stat().st_size // 2)
    assert run_jobs("pymc", tmp_path, 1) == expected
