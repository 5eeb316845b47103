"""Locate CmdStan, and compile a Stan file through the cache."""

import json
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossbayes.engines.shared import contract
from crossbayes.model.parameter_selection import expand_components, to_portable_name
from crossbayes.utils.errors import FitError
from crossbayes.utils.files import hash_file
from crossbayes.utils.path_redaction import remove_absolute_paths

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

HEADER = Path(__file__).with_name("stan_density.hpp")
DOUBLE_PRECISION_DIGITS = 17  # CmdStan's default of 8 does not round-trip a double


def find_cmdstan() -> Path | None:
    """Search $CMDSTAN, then the conda environment, then ~/.cmdstan from the newest version."""
    installed = sorted(Path.home().glob(".cmdstan/cmdstan-*"), reverse=True)
    configured = [Path(os.environ["CMDSTAN"])] if os.environ.get("CMDSTAN") else []
    candidates = [*configured, Path(sys.prefix, "bin", "cmdstan"), *installed]
    return next((path for path in candidates if (path / "bin" / "stanc").exists()), None)


def describe_missing() -> str | None:
    if find_cmdstan():
        return contract.describe_missing_packages("stan", "cmdstanpy")
    return (
        "it needs CmdStan and cmdstanpy. Run `pip install cmdstanpy && install_cmdstan`, "
        "or use the environment in environment.yml"
    )


def get_versions() -> dict[str, str]:
    makefile = Path(str(find_cmdstan()), "makefile").read_text()
    release = re.findall(r"CMDSTAN_VERSION := (\S+)", makefile)[0]
    return {"cmdstan": release, **contract.get_package_versions("cmdstanpy")}


define_engine = partial(
    contract.Engine,
    model_file="model.stan",
    language="stan",
    missing=describe_missing,
    versions=get_versions,
)


@dataclass(frozen=True)
class Program:
    """A compiled model, with the output of `stanc --info` and stanc's warnings."""

    model: CmdStanModel
    info: dict[str, Any]
    warnings: list[str]

    @contextmanager
    def write_data(self, data: dict[str, Any]) -> Iterator[Path]:
        """Yield a JSON file in a temporary directory, with only the declared entries of `data`."""
        from cmdstanpy import write_stan_json

        data = _add_portable_names(data, self.info["inputs"])
        if missing := [name for name in self.info["inputs"] if name not in data]:
            cause = f"The Stan file declares data that the study lacks: {', '.join(missing)}."
            raise FitError(cause, f"The data are named {', '.join(data)}.")
        with tempfile.TemporaryDirectory() as directory:
            file = Path(directory, "data.json")
            with translate_stan_errors():
                write_stan_json(str(file), {name: data[name] for name in self.info["inputs"]})
            yield file

    def list_sampled_names(self, variables: Collection[str]) -> list[str]:
        """Return those of `variables` that the `parameters` block declares, or their components."""
        names = expand_components(list(self.info["parameters"]), variables)
        return [name for name in names if name in variables]


def _add_portable_names(data: dict[str, Any], declared: Iterable[str]) -> dict[str, Any]:
    """Supply a `declared` name such as `x_1` from `x.1`, since Stan allows no dot in a name."""
    result = dict(data)
    for name in declared:
        matches = [] if name in data else [key for key in data if to_portable_name(key) == name]
        if len(matches) > 1:
            cause = f"The data {' and '.join(matches)} would both be '{name}' in Stan."
            raise FitError(cause, "Rename one.")
        if matches:
            result[name] = data[matches[0]]
    return result


# By Stan file: its program, and the change time of each file that the program depends on.
_programs: dict[Path, tuple[Program, dict[Path, int | None]]] = {}


def compile_program(file: Path) -> Program:
    if file in _programs:
        program, change_times = _programs[file]
        if _get_change_times(change_times) == change_times:
            return program
    program = _compile_program(file)
    dependencies = [file, *program.info["included_files"], program.model.exe_file]
    _programs[file] = program, _get_change_times(map(Path, dependencies))
    return program


def _get_change_times(paths: Iterable[Path]) -> dict[Path, int | None]:
    return {path: path.stat().st_ctime_ns if path.exists() else None for path in paths}


def _read_source_info(file: Path) -> tuple[dict[str, Any], list[str]]:
    """Return the output of `stanc --info` and stanc's warnings, which CmdStanPy would discard."""
    stanc = str(Path(str(find_cmdstan()), "bin", "stanc"))
    # Paths are relative, because stanc splits an include path at each comma.
    flags = ["--info", "--include-paths=.", f"--filename-in-msg={file.name}"]
    command = [stanc, *flags, f"./{file.name}"]
    result = subprocess.run(command, cwd=file.parent, capture_output=True, errors="replace")
    if result.returncode:
        raise FitError(_summarize_error(result.stderr))
    info = json.loads(result.stdout)
    info["included_files"] = [str(file.parent / name) for name in info["included_files"]]
    messages = re.split(r"^(?=Warning)", result.stderr, flags=re.MULTILINE)
    return info, [message.strip() for message in messages if message.strip()]


def _compile_program(file: Path) -> Program:
    import cmdstanpy

    from crossbayes.engines.shared.cache import get_or_build_cached

    cmdstanpy.set_cmdstan_path(str(find_cmdstan()))
    cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
    info, warnings = _read_source_info(file)

    def build_executable(target: Path) -> None:
        # Compile a copy, because make writes into the source's directory.
        with tempfile.TemporaryDirectory() as directory, translate_stan_errors():
            source = shutil.copy(file, Path(directory, "model.stan"))
            # make cannot take a space in the path of the include directory, so a link replaces it.
            include_directory = Path(directory, "include")
            include_directory.symlink_to(file.parent.absolute())
            options = {"include-paths": [str(include_directory)]} if info["included_files"] else {}
            header = shutil.copy(HEADER, directory)
            built = cmdstanpy.compile_stan_file(source, stanc_options=options, user_header=header)
            shutil.copy(built, target)

    hashes = [hash_file(Path(path)) for path in [file, *info["included_files"], HEADER]]
    # The executable links to CmdStan's libraries, so the key includes the installation.
    key = (*hashes, find_cmdstan(), get_versions()["cmdstan"], platform.machine())
    executable = get_or_build_cached("stan", key, build_executable)
    return Program(cmdstanpy.CmdStanModel(exe_file=executable), info, warnings)


@contextmanager
def translate_stan_errors() -> Iterator[None]:
    """Raise CmdStanPy's errors as FitError with Stan's message, without the command lines."""
    try:
        yield
    except (RuntimeError, ValueError) as error:
        message = str(error).split("Console:\n")[-1].split("Command and output files:")[0]
        raise FitError(_summarize_error(message)) from error


def _summarize_error(message: str) -> str:
    """Return the last 20 distinct lines of `message`, without absolute paths."""
    lines = dict.fromkeys(line for line in message.splitlines() if line.strip())
    return remove_absolute_paths("\n".join(list(lines)[-20:]))
