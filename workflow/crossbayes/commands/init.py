"""Write a small working study, and a model directory to edit.

By default the model is a straight line in Stan, BUGS, PyMC and NumPyro, with nothing else.
No file is ever overwritten.
"""

import argparse
import re
import shlex
from pathlib import Path

from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.files import write_atomically
from crossbayes.utils.install_paths import DEFAULT_STUDY, MODELS_DIRECTORY, ROOT_DIRECTORY

EXAMPLES = ROOT_DIRECTORY / "examples"
STARTER = EXAMPLES / "starter"
STUDY = Path("study.yaml")
Files = dict[Path, bytes]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dir", type=Path, help="the directory to write into; it may exist")
    parser.add_argument("--model", metavar="NAME", help="start from a copy of a bundled model")


def main(arguments: argparse.Namespace) -> int:
    from crossbayes.config.yaml_format import format_yaml

    directory = arguments.dir.expanduser()
    files = _collect_bundled_files(arguments.model) if arguments.model else _read_files(STARTER)
    # An existing file in model/ would become part of the model, even if no name collides.
    for name in ["model", *files]:
        if (directory / name).exists(follow_symlinks=False):
            raise UserError(
                f"{directory / name} exists, so nothing was written. Name another directory."
            )
    # Studies that share an output directory need different names.
    study_name = re.sub(r"[^\w.-]+", "_", directory.resolve().name).strip("._-")[:80] or STUDY.stem
    line = format_yaml({"name": study_name}).strip()
    files[STUDY] = re.sub(rb"(?m)^name:.*", lambda _: line.encode(), files[STUDY])
    for name, content in files.items():
        with write_atomically(directory / name) as partial:
            partial.write_bytes(content)
    command = shlex.join(["crossbayes", "run", str(directory / STUDY), "--dir", str(directory)])
    print(
        f"Wrote {directory / STUDY} and {directory / 'model'}. Run the study with:\n\n    {command}"
    )
    return 0


def _read_files(directory: Path) -> Files:
    paths = [*directory.glob("[!.]*.*"), *directory.glob("model/[!.]*.*")]
    return {path.relative_to(directory): path.read_bytes() for path in sorted(paths)}


def _collect_bundled_files(name: str) -> Files:
    """The model's directory, with the first study that uses it and that study's data."""
    from crossbayes.config.loader import read_study
    from crossbayes.model.loader import list_bundled_models

    if name not in (names := list_bundled_models()):
        raise UserError(f"There is no bundled model '{name}'.", suggest_choice(name, names))
    studies = [DEFAULT_STUDY, *sorted(EXAMPLES.glob("*.yaml"))]
    study = next(path for path in studies if read_study(path).get("model") == name)
    text = study.read_text(encoding="utf-8")
    text = re.sub(r"(?m)^model:.*", "model: ./model", text)
    files = {
        "model" / path: content for path, content in _read_files(MODELS_DIRECTORY / name).items()
    }
    if data := read_study(study).get("data", {}).get("file"):
        credit = Path(data).with_name("README.md")
        files |= {Path(file): (study.parent / file).read_bytes() for file in (data, credit)}
    return files | {STUDY: text.encode()}
