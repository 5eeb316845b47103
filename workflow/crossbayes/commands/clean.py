"""Remove a study's batches of other settings, and the results of fits that it no longer has.

Nothing that the study's present settings use is removed, nor any file that it did not write.
"""

import argparse
from contextlib import chdir
from pathlib import Path

from crossbayes.utils.install_paths import DEFAULT_STUDY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", nargs="?", type=Path, help="a study file; by default, the bundled Tobit study"
    )
    parser.add_argument(
        "--dir", type=Path, default=Path(), help="where results/ and reports/ are (default: here)"
    )
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="as given to the run to keep"
    )
    parser.add_argument("--dry-run", action="store_true", help="list the files, and remove none")


def main(arguments: argparse.Namespace) -> int:
    from crossbayes.pipeline.planning.entry import plan_study
    from crossbayes.pipeline.planning.unused_results import find_unused_files, remove_files

    study_file = (arguments.study or DEFAULT_STUDY).absolute()
    with chdir(arguments.dir):
        plan = plan_study(study_file, arguments.config)
        paths = find_unused_files(plan, study_file)
        megabytes = sum(path.lstat().st_size for path in paths) / 1e6
        if arguments.dry_run:
            print(*paths, sep="\n")
        else:
            remove_files(paths, plan.layout.results)
    verb = "Would remove" if arguments.dry_run else "Removed"
    print(f"{verb} {len(paths):,} files ({megabytes:,.1f} MB) of the study {plan.layout.name}.")
    return 0
