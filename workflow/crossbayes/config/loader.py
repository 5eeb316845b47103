"""Reading a study file, merging overrides, and validating a block against its schema."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from crossbayes.config.yaml_format import parse_yaml
from crossbayes.utils.errors import UserError


def read_study(path: Path) -> dict[str, Any]:
    """Return the unvalidated settings in `path`. The study's name defaults to the file's stem."""
    try:
        settings = parse_yaml(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the study file {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        hint = "A study is YAML: `key: value` lines, indented with spaces."
        raise UserError(f"{path}, line {line}: {error.problem}.", hint) from error
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not UTF-8 text.", "Save it again as UTF-8.") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} holds no settings.", "A study needs at least `fits: [stan]`.")
    return {"name": "_".join(path.stem.split()), **settings}


def parse_overrides(config_args: Sequence[str]) -> dict[str, Any]:
    """Return the settings in the `key=value` arguments of `--config`, read as a study file's."""
    overrides: dict[str, Any] = {}
    for argument in config_args:
        key, separator, text = argument.partition("=")
        if not separator or not re.fullmatch(r"[a-zA-Z_][\w-]*\w", key):
            hint = "Write a nested key as in 'sampling={chains: 2}'."
            raise UserError(f"--config: expected key=value, not {argument!r:.60}.", hint)
        text = text.strip("'\"")  # as Snakemake does
        try:
            value = text if key == "name" else parse_yaml(text)
        except yaml.YAMLError as error:
            problem = getattr(error, "problem", "invalid character")
            raise UserError(f"--config {key}: {problem}.", "Write the value as YAML.") from error
        overrides = merge_settings(overrides, {key: value})
    return overrides


def merge_settings(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `settings` with the keys in `overrides` replaced, at any depth."""
    result = dict(settings)
    for key, value in overrides.items():
        is_nested = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merge_settings(result[key], value) if is_nested else value
    return result


def validate_settings[T: BaseModel](
    schema: type[T], block: Any, key: str, directory: Path, data: dict[str, Any] | None = None
) -> T:
    """Validate `block`, found at `key`. Defaults, such as priors', may depend on `data`."""
    context = {"directory": directory, "data": data or {}}
    try:
        return schema.model_validate(block, context=context)
    except ValidationError as error:
        detail = error.errors()[0]
        # Pydantic also names the member of a union that it tried.
        parts = [str(part) for part in (key, *detail["loc"])]
        full_key = ".".join(part for part in parts if part and not part.startswith("function-"))
        raise UserError(_format_validation_error(detail), key=full_key or "study") from None


def _format_validation_error(error: Any) -> str:
    if error["type"] == "missing":
        return "this is required. Add it."
    if error["type"] in ("model_type", "dict_type"):
        return f"expected a block of `key: value` settings, not {error['input']!r}."
    if error["type"] == "string_type" and isinstance(error["input"], int | float):
        return f"expected text, not {error['input']!r:.60}. Put it in quotes."
    if error["type"] == "value_error":
        message = error["msg"].removeprefix("Value error, ")
        return message if message[-1] in ".?" else f"{message}."
    return f"{error['msg'].replace('Input should', 'must')}, not {error['input']!r:.60}."
