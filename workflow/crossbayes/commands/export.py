"""Write a fit's draws as CODA files, which R's coda::read.coda opens."""

import argparse
from dataclasses import replace
from pathlib import Path

from crossbayes.utils.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "fit", type=Path, help="a fit's directory or its draws.nc, such as results/tobit/fits/stan"
    )
    parser.add_argument(
        "--dir", type=Path, default=Path(), help="where the files go (default: here)"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace the CODA files that are there"
    )


def main(arguments: argparse.Namespace) -> int:
    from crossbayes.chains.coda import list_coda_files, write_coda
    from crossbayes.chains.reader import detect_format
    from crossbayes.results.fit import Fit

    path = arguments.fit / "draws.nc" if arguments.fit.is_dir() else arguments.fit
    if detect_format(path) != "netcdf":
        raise UserError(f"{path} is not a stored fit. Give one such as results/tobit/fits/stan.")
    existing = list_coda_files(arguments.dir)
    if existing and not arguments.overwrite:
        raise UserError(f"{existing[0]} exists. Choose another --dir, or add --overwrite.")
    fit = Fit.load(path)
    if fit.failed:
        raise UserError(f"The fit {fit.name} failed, so it has no draws.")
    draws = replace(fit.all_draws, start=fit.draws.start, thin=fit.draws.thin)
    written = write_coda(draws, arguments.dir)
    # A chain left from an earlier export would be read as part of this one.
    for stale in set(existing) - set(written):
        stale.unlink()
    print(*written, sep="\n")
    return 0
