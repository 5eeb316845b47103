"""A private copy of the project, run as a user would run it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import yaml

from crossbayes.results.fit import Fit
from crossbayes.results.tables import read_table
from crossbayes.utils.install_paths import ROOT_DIRECTORY

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


class Project:
    def __init__(self, directory):
        self.directory = directory
        for name in ("workflow", "models", "profiles"):
            shutil.copytree(ROOT_DIRECTORY / name, directory / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT_DIRECTORY / name, directory)

    def run_snakemake(self, *options, expected_status=0):
        """All that the run printed."""
        done = subprocess.run(
            [*SNAKEMAKE, *options],
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == expected_status, done.stdout
        return done.stdout

    def list_pending_jobs(self, *options):
        """The messages of the jobs that a run would start."""
        return set(re.findall(r"^Job \d+: (.*)$", self.run_snakemake("-n", *options), re.MULTILINE))

    def write_study(self, **settings):
        (self.directory / "config.yaml").write_text(yaml.safe_dump({"name": "tobit", **settings}))

    @contextmanager
    def edit_temporarily(self, name, old="", new="", suffix="EDITED = 1\n"):
        path = self.directory / name
        before = path.read_text()
        assert old in before
        path.write_text(before.replace(old, new, 1) if old else before + suffix)
        try:
            yield
        finally:
            path.write_text(before)

    def read_table(self, name):
        return read_table(self.directory / "reports/tobit/tables" / f"{name}.csv")

    def load_fit(self, name):
        return Fit.load(self.directory / "results/tobit/fits" / name / "draws.nc")

    def read_page(self):
        return (self.directory / "reports/tobit/index.html").read_text()
