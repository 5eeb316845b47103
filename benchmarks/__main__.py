"""`python -m benchmarks [TOPIC ...]` measures and prints the tables of docs/benchmarks.md."""

import compileall
import importlib
import os
import sys
from pathlib import Path

from crossbayes.utils.environment import build_job_environment
from crossbayes.utils.hardware import describe_machine
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY

BENCHMARK_DIRECTORY = Path(__file__).parent


def list_topics():
    files = sorted(BENCHMARK_DIRECTORY.glob("[a-z]*.py"))
    return [path.stem for path in files if "\ndef run_benchmark(" in path.read_text()]


def format_row(row):
    ratio = "" if row.ratio is None else f"{row.ratio:,.{0 if row.ratio >= 100 else 2}f}"
    target = ""
    if row.target is not None:
        target = f"{row.target:g}, {'met' if row.ratio >= row.target else '**not met**'}"
    return f"| {row.title} | {row.result} | {row.baseline} | {ratio} | {target} |"


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(build_job_environment())
    for directory in (PACKAGE_DIRECTORY, BENCHMARK_DIRECTORY):
        compileall.compile_dir(directory, quiet=1)
    print("{processor}, {cores} cores, {system}".format(**describe_machine()))
    for topic in sys.argv[1:] or list_topics():
        rows = importlib.import_module(f"benchmarks.{topic}").run_benchmark()
        print(f"\n### {topic}\n\n| Work | crossbayes | Baseline | Ratio | Target |")
        print("|---|--:|--:|--:|---|", *map(format_row, rows), sep="\n", flush=True)
