"""Diagnose chains made elsewhere, and write a report.

The files are those of one run: a CODA index with its chain files, CmdStan CSV files, an ArviZ
NetCDF file, or tables with a column for each parameter and optionally `chain` and `draw`.
"""

import argparse
from pathlib import Path

from crossbayes.results.layout import Layout
from crossbayes.utils.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="in any order")
    parser.add_argument(
        "--dir", type=Path, default=Path(), help="where results/ and reports/ go (default: here)"
    )
    parser.add_argument(
        "--name", default="diagnose", help="names the report's directory (default: diagnose)"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a report of other chains with that name"
    )
    parser.add_argument(
        "--discard", type=int, default=0, metavar="N", help="drop each chain's first N draws"
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="NAME",
        help="leave out a parameter or a whole array, such as a constant; may be repeated",
    )
    parser.add_argument(
        "--require-convergence",
        action="store_true",
        help="exit non-zero, once the report is written, unless the chains have converged",
    )


def main(arguments: argparse.Namespace) -> int:
    from crossbayes.config.schema import validate_name
    from crossbayes.pipeline.standalone_report import write_diagnosis_report

    try:
        layout = Layout(validate_name(arguments.name), arguments.dir)
    except ValueError as error:
        raise UserError(f"--name: {error}.") from None
    converged, lines = write_diagnosis_report(
        arguments.files, layout, arguments.discard, arguments.exclude, arguments.overwrite
    )
    print(*lines, f"\nReport: {layout.page.absolute()}", sep="\n")
    return int(arguments.require_convergence and not converged)
