"""Fit a censored regression to your own data, in several engines.

Writes the study file NAME.yaml and runs it, as in
`crossbayes fit data.csv 'y ~ x + group' --lower 0`. Options after `--` go to Snakemake.
"""

import argparse
import re
from pathlib import Path
from typing import Any

from crossbayes.commands.run import run_workflow
from crossbayes.results.layout import Layout
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import write_text

DEFAULT_ENGINE_COUNT = 3
LARGE_CENSORED_COUNT = 20_000
DATA_KEYS = ("formula", "sheet", "lower", "upper", "censored", "observed", "side")
SAMPLING_KEYS = ("iterations", "burn_in", "thin", "chains")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a CSV, TSV, Excel, Stata or Parquet file")
    parser.add_argument("formula", help="such as 'log(y) ~ x + group' or 'interval(lo, hi) ~ x'")
    parser.add_argument("--sheet", help="the sheet to read, if a workbook has several")
    parser.add_argument("--predict", type=Path, metavar="FILE", help="new rows to predict")
    parser.add_argument(
        "--prior",
        nargs=3,
        action="append",
        metavar=("TERM", "MEAN", "SD"),
        help="a normal prior for one coefficient; may be repeated",
    )

    group = parser.add_argument_group("censoring", "Cells such as <0.5 and >4 need no option.")
    for side, direction in (("lower", "below"), ("upper", "above")):
        text = f"a number or a column: values at or {direction} it are censored"
        group.add_argument(f"--{side}", type=_parse_number_or_name, metavar="LIMIT", help=text)
    text = "a column of left, right and none, or of 1 or TRUE for censored; or the word none"
    group.add_argument("--censored", metavar="COLUMN", help=text)
    group.add_argument("--observed", metavar="COLUMN", help="a column of 1 or TRUE for uncensored")
    group.add_argument("--side", choices=("left", "right"), help="where a 0/1 column censors")

    group = parser.add_argument_group("running")
    text = f"separated by commas (default: the {DEFAULT_ENGINE_COUNT} fastest that are installed)"
    group.add_argument("--engines", help=text)
    for key in (*SAMPLING_KEYS, "seed"):
        group.add_argument(f"--{key.replace('_', '-')}", type=int, metavar="N")
    group.add_argument("--name", help="the study's name (default: the data file's)")
    text = "where the study file, results/ and reports/ go (default: here)"
    group.add_argument("--dir", type=Path, default=Path(), help=text)
    text = "replace a different study of the same name"
    group.add_argument("--overwrite", action="store_true", help=text)


def main(arguments: argparse.Namespace) -> int:
    run_workflow(write_study(arguments), arguments.dir, arguments.snakemake)


def write_study(arguments: argparse.Namespace) -> Path:
    """Validate the settings and the data, and only then write the study file."""
    from crossbayes.config.yaml_format import format_yaml
    from crossbayes.regression.model_frame import ModelFrame
    from crossbayes.regression.report.data_summary import describe_row_counts, list_input_warnings
    from crossbayes.regression.study_settings import build_study_settings
    from crossbayes.study.validation import check_study

    directory = arguments.dir.resolve()
    settings = build_study_settings(_read_arguments(arguments, directory), DEFAULT_ENGINE_COUNT)
    study = check_study(settings, directory)
    path = directory / f"{study.settings.name}.yaml"
    _check_overwrite(path, settings, arguments)

    dataset = study.model.data.load(study.settings.data, study.settings.priors, study.settings.seed)
    regression = ModelFrame.from_stored(dataset.columns, dataset.metadata)
    print(describe_row_counts(regression), *list_input_warnings(dataset), sep="\n")
    if dataset.data["censored"].sum() > LARGE_CENSORED_COUNT and not arguments.iterations:
        print("With this many censored rows, --engines and --iterations can save a long wait.")
    if not path.exists() or _find_changed_keys(path, settings):
        action = "Replaced" if path.exists() else "Wrote"
        write_text(path, format_yaml(settings))
        print(f"{action} the study {path}")
    return path


def _read_arguments(arguments: argparse.Namespace, directory: Path) -> dict[str, Any]:
    def get_options(*keys: str) -> dict[str, Any]:
        return {k: getattr(arguments, k) for k in keys if getattr(arguments, k) is not None}

    data = {"file": _format_data_path(directory, arguments.data)} | get_options(*DATA_KEYS)
    if arguments.predict:
        data["predict"] = _format_data_path(directory, arguments.predict)
    terms = {
        term: {"mean": _parse_number_or_name(mean), "sd": _parse_number_or_name(sd)}
        for term, mean, sd in arguments.prior or []
    }
    stem = re.sub(r"[^\w.-]+", "_", arguments.data.stem).strip("._-")[:80]
    return {
        "name": arguments.name or stem or "data",
        "seed": arguments.seed,
        "data": data,
        "priors": {"terms": terms} if terms else None,
        "sampling": get_options(*SAMPLING_KEYS),
        "fits": re.findall(r"[^,\s]+", arguments.engines or ""),
    }


def _parse_number_or_name(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _format_data_path(directory: Path, file: Path) -> str:
    """Return a relative path for a `file` in `directory`, so that both can move together."""
    path = file.expanduser().resolve()
    if not path.is_file():
        raise UserError(f"There is no file {file}.")
    return f"./{path.relative_to(directory)}" if path.is_relative_to(directory) else str(path)


def _check_overwrite(path: Path, settings: dict[str, Any], arguments: argparse.Namespace) -> None:
    layout = Layout(path.stem, path.parent)
    for file in filter(None, (arguments.data, arguments.predict)):
        if any(map(file.resolve().is_relative_to, (path, layout.results, layout.reports))):
            raise UserError(f"This study's outputs would replace {file}. Choose another --name.")
    if arguments.overwrite:
        return
    hint = "Keep both with --name NEW, or replace it with --overwrite."
    if path.exists() and (keys := _find_changed_keys(path, settings)):
        raise UserError(f"{path} is another study: it differs in {', '.join(keys)}.", hint)
    if not path.exists() and (layout.dataset.exists() or layout.page.exists()):
        raise UserError(f"{layout.base} holds the results of another '{layout.name}'.", hint)


def _find_changed_keys(path: Path, settings: dict[str, Any]) -> list[str]:
    from crossbayes.config.loader import read_study

    def flatten_settings(study: dict[str, Any]) -> dict[str, Any]:
        data = study.get("data")
        return study | {"data": None} | (data if isinstance(data, dict) else {})

    try:
        old, new = flatten_settings(read_study(path)), flatten_settings(settings)
    except UserError:
        return ["everything"]
    return [str(key) for key in new | old if old.get(key) != new.get(key)]
