"""Run R as a test oracle. A test that does so carries the marker `r`."""

import subprocess


def run_rscript(*arguments, directory=None):
    """Run `Rscript ARGUMENTS` in `directory` and return its standard output."""
    process = subprocess.run(["Rscript", *arguments], cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout
