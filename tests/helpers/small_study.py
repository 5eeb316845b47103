"""A study of a user's own model that runs in seconds, through the `crossbayes` command."""

import re
import subprocess
import sys

import pandas as pd
import yaml

MODEL = {
    "model/settings.py": """
from crossbayes.config.schema import Settings
class Simulate(Settings):
    n: int = 20
class Data(Settings):
    simulate: Simulate = Simulate()
class Priors(Settings):
    sd: float = 10
""",
    "model/data.py": """
import numpy as np
from crossbayes.data.dataset import Dataset
def load(data, priors, seed):
    y = np.random.default_rng(seed).normal(1, 1, data["simulate"]["n"])
    return Dataset({"y": y, **priors}, truth={"mu": 1.0}, table={"y": y})
""",
    "model/density.py": """
import os, pathlib, sys, time
from crossbayes.model.parameter import Parameter
sys.path.append(str(pathlib.Path(__file__).parents[1] / "common"))
import helper
def parameters(data):
    if os.path.exists("pause"):
        pathlib.Path("paused").touch()
    while os.path.exists("pause") and "IGNORE_PAUSE" not in os.environ:
        time.sleep(0.05)
    return {"mu": Parameter()}
def log_prior(values, data):
    return -0.5 * ((values["mu"] - helper.PRIOR_MEAN) / data["sd"]) ** 2
def log_likelihood(values, data):
    return -0.5 * (data["y"] - values["mu"][:, None]) ** 2
""",
    "common/helper.py": "PRIOR_MEAN = 0\n",
}
SETTINGS = {
    "name": "small",
    "model": "./model",
    "sampling": {"iterations": 200, "burn_in": 0, "chains": 1},
    "fits": ["laplace"],
    "figures": {"dpi": 50},
}
REPLICATES = "results/small/replicates.parquet"


class SmallStudy:
    """Fits wait while `directory` holds a directory named `pause`."""

    def __init__(self, directory, **settings):
        self.directory, self.settings = directory, SETTINGS | settings
        for name, text in MODEL.items():
            self.write_file(name, text)
        self.write_study()

    def write_file(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def write_study(self, name="study.yaml", **changes):
        self.write_file(name, yaml.safe_dump(self.settings | changes))

    def build_command(self, *arguments):
        return [sys.executable, "-m", "crossbayes", *arguments]

    def run_command(self, *arguments, expected_status=0):
        """Return all that the command printed."""
        process = subprocess.run(
            self.build_command(*arguments),
            cwd=self.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert process.returncode == expected_status, process.stdout
        assert "Traceback" not in process.stdout
        return process.stdout

    def run_study(self, *options, study="study.yaml", expected_status=0):
        return self.run_command("run", study, "--", *options, expected_status=expected_status)

    def count_pending_batches(self):
        return len(re.findall(r"^Job \d+: Fitting", self.run_study("-n"), re.MULTILINE))

    def compute_means(self):
        self.run_study(REPLICATES)
        return pd.read_parquet(self.directory / REPLICATES)["mean"].tolist()
