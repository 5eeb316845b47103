"""The arguments that `crossbayes run` executes, as Snakemake's own parser reads them."""

import os
import shlex
from pathlib import Path

import pytest
from snakemake.cli import get_argument_parser, parse_args, parse_config

from crossbayes.commands.main import main


@pytest.fixture
def parse_command(tmp_path, monkeypatch):
    """Return a function from a command line to Snakemake's options, or None if it is refused."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)
    for name in ("study.yaml", "other.yaml"):
        Path(name).write_text("fits: [laplace]")
    Path("site").mkdir()
    Path("site/config.yaml").write_text("cores: 37")

    def parse_options(command_line):
        commands = []
        monkeypatch.setattr(os, "execv", lambda _, command: commands.append(command))
        main(["run", *shlex.split(command_line)])
        if not commands:
            return None
        return parse_args(commands[0][commands[0].index("snakemake") + 1 :])[1]

    return parse_options


@pytest.mark.parametrize(
    "option",
    [
        "--workflow-profile slurm",
        "--workflow-profile=slurm",
        "--workflow-p slurm",
        "--workflow-profile profiles/slurm",
        "--workflow-profile default --workflow=slurm",
    ],
)
def test_workflow_profile_selects_slurm_executor(parse_command, option):
    assert parse_command(f"study.yaml -- {option}").executor == "slurm"


@pytest.mark.parametrize(
    "option", ["--config seed=7", "--config=seed=7", "-C seed=7", "-Cseed=7", "-nC seed=7"]
)
def test_config_is_combined_with_default_override(parse_command, option):
    config = parse_config(parse_command(f"-- {option}").config)
    assert config == {"skip_missing_engines": "true", "seed": 7}


def test_repeated_config_options_accumulate(parse_command):
    options = parse_command("study.yaml -- --config seed=7 -n -C name=ab --config=seed=8 -- all")
    assert parse_config(options.config) == {"seed": 8, "name": "ab"}
    assert list(options.targets) == ["all"]


@pytest.mark.parametrize("option", ["--directory out", "--dir=out", "-d out", "-ndout"])
def test_directory_option_is_used(parse_command, option):
    assert Path(parse_command(f"study.yaml -- {option}").directory) == Path("out").absolute()


def test_configfile_option_is_the_study(parse_command):
    options = parse_command("-- --configfile=study.yaml")
    assert [Path(path) for path in options.configfile] == [Path("study.yaml").absolute()]
    assert not options.config


@pytest.mark.parametrize("option", ["--cores 37", "--core=37", "-c37", "-nc 37", "--profile site"])
def test_user_options_override_default_profile(parse_command, option):
    options = parse_command(f"study.yaml -- {option}")
    assert (options.cores, options.keep_going) == (37, True)


def test_environment_profile_overrides_default_profile(parse_command, monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "site")
    assert parse_command("study.yaml").cores == 37
    assert parse_command("study.yaml -- --profile none").cores != 37


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("study.yaml -- --configfile other.yaml", "Expected one study file"),
        ("-- --configfile study.yaml --configfiles=other.yaml", "Expected one study file"),
        ("--dir one -- -d two", "Expected one directory"),
        ("-- --snakef=Snakefile", "Remove --snakefile"),
        ("-- -ns Snakefile", "Remove --snakefile"),
        ("-- --workflow-profile slrum", "no profile 'slrum'. Did you mean 'slurm'?"),
        ("-- --workflow-profile missing/slurm", "no profile 'missing/slurm'"),
        ("-- --workflow-profile", "expected one argument"),
        ("-- --config sampling.chains=2", "sampling={chains: 2}"),
    ],
)
def test_conflicting_options_are_refused(parse_command, capsys, command_line, message):
    assert parse_command(command_line) is None
    assert message in capsys.readouterr().err


def test_option_parser_matches_installed_snakemake():
    from crossbayes.commands._snakemake_options import SHORT_FLAGS, parse_user_options

    actions = get_argument_parser()._option_string_actions
    flags = {name[1] for name, action in actions.items() if len(name) == 2 and action.nargs == 0}
    assert flags == set(SHORT_FLAGS)
    for name, action in actions.items():
        parsed = vars(parse_user_options([name, "value"]))
        recognized = {key for key, value in parsed.items() if value and key != "flag"}
        assert recognized == {action.dest} & parsed.keys(), name
