import subprocess
import sys
from pathlib import Path

import pytest

from crossbayes.comparison.report.terminal import build_outcome
from crossbayes.results.layout import Layout

DATA_FILE = Path(__file__).parents[1] / "regression" / "heteroscedastic.csv"


@pytest.mark.slow
@pytest.mark.gibbs
def test_misfit_and_prior_warnings_reach_findings_and_the_terminal(tmp_path):
    options = "--lower 0 --prior x 0 0.05 --engines gibbs --iterations 2000 --name uneven"
    command = [sys.executable, "-m", "crossbayes", "fit", DATA_FILE, "y ~ x + g", *options.split()]
    terminal = subprocess.check_output(command, cwd=tmp_path, text=True)
    layout = Layout("uneven", tmp_path)
    findings = layout.markdown.read_text().split("## Findings")[1].split("\n## ")[0]
    for expected in ("misfit", "The residual sd depends on", "prior matters", "prior conflict"):
        assert expected in findings
        assert expected in terminal
    assert "misfit" not in build_outcome(layout, False, chapters=["comparison"]).text
