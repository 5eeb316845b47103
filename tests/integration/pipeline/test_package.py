"""The wheel, installed in a clean environment and run far from the checkout."""

import os
import subprocess
import sys

import pytest

from crossbayes.utils.install_paths import ROOT_DIRECTORY


def run_program(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the command of a wheel that has no engine but those that need no extra."""
    home = tmp_path_factory.mktemp("a path with spaces")
    run_program(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "-t",
        "wheel",
        "-d",
        home,
        cwd=ROOT_DIRECTORY,
        check=True,
    )
    run_program(sys.executable, "-m", "venv", home / "env", check=True)
    (wheel,) = home.glob("*.whl")
    pip = [home / "env/bin/python", "-m", "pip", "install", "--no-compile"]
    run_program(*pip, "-c", ROOT_DIRECTORY / "requirements.lock", wheel, check=True)
    bare = {"PATH": os.defpath, "HOME": str(home)}

    def run_crossbayes(*words, cwd):
        return run_program(home / "env/bin/crossbayes", *words, cwd=cwd, env=bare)

    return run_crossbayes


def test_the_default_study_uses_the_engines_that_are_installed(installed, tmp_path):
    done = installed("run", "--dir", "my results", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "-2.687 (0.479)" in done.stdout
    page = (tmp_path / "my results/reports/tobit/index.html").read_text()
    for advice in ("install_cmdstan", "pip install pymc nutpie", "pip install numpyro"):
        assert advice in done.stderr
        assert advice in page


def test_a_named_engine_that_is_missing_stops_the_study(installed, tmp_path):
    (tmp_path / "my study.yaml").write_text("fits: [laplace, pymc]")
    done = installed("run", "my study.yaml", cwd=tmp_path)
    assert done.returncode == 1
    assert "fits.pymc: the engine is not installed" in done.stderr
    assert not (tmp_path / "results").exists()
