"""Combine the user's Snakemake options with the options that `crossbayes run` sets.

Snakemake keeps the last of a repeated option. The user's arguments are passed on unchanged, so that
it validates them, and the combined values follow.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.install_paths import ROOT_DIRECTORY

BUNDLED_PROFILES = ROOT_DIRECTORY / "profiles"
# Snakemake's short options without a value, which can precede another, as in `-nC seed=7`.
SHORT_FLAGS = "aDfFhklnpStv"


def build_snakemake_arguments(
    study: Path | None, output_directory: Path, options: Sequence[str]
) -> list[str]:
    """Return Snakemake's arguments. Raises `UserError` if `options` conflict with the others."""
    from crossbayes.config.loader import parse_overrides, read_study

    targets_index = options.index("--") if "--" in options else len(options)
    user_options = parse_user_options(options[:targets_index])
    if user_options.snakefile is not None:
        raise UserError("crossbayes runs its own Snakefile. Remove --snakefile.")

    base_profiles, workflow_profile = _select_profiles(user_options)
    arguments = [f"--profile={profile}" for profile in base_profiles]
    arguments += [*options[:targets_index], "--workflow-profile", workflow_profile]

    # Snakemake's own messages for a malformed file or value name neither line nor key.
    config_args = user_options.config
    parse_overrides(config_args)
    if study := _select_path([study, *user_options.configfile], "study file", "--configfile"):
        read_study(study)
        arguments += ["--configfile", str(study)]
    else:
        config_args = ["skip_missing_engines=true", *config_args]
    if config_args:
        arguments += ["--config", *config_args]

    directories = [None if output_directory == Path() else output_directory]
    directory = _select_path(directories + user_options.directory, "directory", "--directory")
    arguments += ["--snakefile", str(ROOT_DIRECTORY / "Snakefile")]
    return [*arguments, "--directory", str(directory or Path.cwd()), *options[targets_index:]]


def parse_user_options(options: Sequence[str]) -> argparse.Namespace:
    """Return the options that crossbayes also sets, in any spelling that Snakemake accepts.

    Snakemake's parser is also argparse, but takes over a second to import.
    """
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", type=Path, default=[]
    )
    parser.add_argument("--directory", "-d", action="append", type=Path, default=[])
    parser.add_argument("--snakefile", "-s")
    parser.add_argument("--profile", action="append", default=[])
    parser.add_argument("--workflow-profile")
    parser.add_argument(*(f"-{flag}" for flag in SHORT_FLAGS), dest="flag", action="store_true")
    try:
        return parser.parse_known_args(options)[0]
    except argparse.ArgumentError as error:
        raise UserError(f"Invalid Snakemake option after `--`: {error}.") from None


def _select_path(paths: Sequence[Path | None], description: str, option: str) -> Path | None:
    """Return the only distinct path in `paths`, or None if there is none."""
    distinct = list({path.resolve(): path.absolute() for path in paths if path}.values())
    if len(distinct) > 1:
        raise UserError(
            f"Expected one {description}, not {distinct[0]} and {distinct[1]}. Remove {option}."
        )
    return distinct[0] if distinct else None


def _select_profiles(user_options: argparse.Namespace) -> tuple[list[str], str]:
    """Return the profiles that precede the user's `--profile`, and the workflow profile."""
    if user_options.workflow_profile is not None:
        return [], _find_workflow_profile(user_options.workflow_profile)
    default_profile = str(BUNDLED_PROFILES / "default")
    environment_profile = os.environ.get("SNAKEMAKE_PROFILE")
    inherited = [environment_profile] if environment_profile and not user_options.profile else []
    if (user_options.profile or inherited) in ([], ["none"]):
        return [], default_profile
    # A workflow profile overrides `--profile`, so the defaults become the first profile instead.
    return [default_profile, *inherited], "none"


def _find_workflow_profile(name: str) -> str:
    """Return the profile's path. Snakemake would ignore a missing one, and run locally."""
    if name == "none":
        return name
    for directory in (Path(), Path("profiles"), BUNDLED_PROFILES, ROOT_DIRECTORY):
        if name and (directory / name).exists():
            return str((directory / name).absolute())
    hint = suggest_choice(name, sorted(path.name for path in BUNDLED_PROFILES.iterdir()))
    raise UserError(f"--workflow-profile: there is no profile '{name}'. {hint}")
