"""Run a study, and write its report.

Options after `--` go to Snakemake, as in `crossbayes run study.yaml -- --cores 4`.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from crossbayes.commands._snakemake_options import build_snakemake_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", nargs="?", type=Path, help="a study file; by default, the bundled Tobit study"
    )
    parser.add_argument(
        "--dir", type=Path, default=Path(), help="where results/ and reports/ go (default: here)"
    )


def main(arguments: argparse.Namespace) -> int:
    run_workflow(arguments.study, arguments.dir, arguments.snakemake)


def run_workflow(study: Path | None, directory: Path, options: Sequence[str] = ()) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    command = [sys.executable, "-P", "-m", "snakemake"]
    command += build_snakemake_arguments(study, directory, options)
    sys.stdout.flush()
    os.execv(sys.executable, command)
