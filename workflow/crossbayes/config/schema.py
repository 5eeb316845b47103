"""The base class and field types of the study file's schema, also for models and engines."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializationInfo,
    ValidationInfo,
    WrapSerializer,
    model_validator,
)

from crossbayes.utils.errors import suggest_choice


class Settings(BaseModel):
    """A block of the study file. An unknown key is an error that suggests the closest field."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def reject_unknown_keys(cls, block: Any) -> Any:
        if isinstance(block, dict) and cls.model_config["extra"] == "forbid":
            fields = cls.model_fields
            for key in block:
                if key not in fields:
                    hint = suggest_choice(str(key), fields) if fields else "Remove it."
                    raise ValueError(f"unknown key '{key}'. {hint}")
        return block


def _reject_boolean(value: Any) -> Any:
    # Pydantic would read `true` as 1. Strict mode would also reject a quoted number.
    if isinstance(value, bool):
        raise ValueError(f"write a number, not {str(value).lower()}")
    return value


def validate_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise ValueError(
            f"{name!r} cannot name a directory. Use up to 80 letters, digits, '_', '-' and '.', "
            "and start with a letter or digit"
        )
    return name


def _convert_integer_to_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _resolve_input_file(name: str, info: ValidationInfo) -> str:
    path = (info.context or {}).get("directory", Path.cwd()) / Path(name).expanduser()
    if not path.is_file():
        raise ValueError(f"there is no file {path}. Paths are relative to the study file")
    return str(path.resolve())


def _serialize_input_file(path: str, handler: Callable[[str], str], info: SerializationInfo) -> str:
    """With a `hash_file` function in the context, return the file's name and content hash."""
    hash_file, text = (info.context or {}).get("hash_file"), handler(path)
    if hash_file and Path(text).is_absolute():
        return f"{Path(text).name}:{hash_file(Path(text))}"
    return text


Integer = Annotated[int, BeforeValidator(_reject_boolean)]
Count = Annotated[Integer, Field(ge=1)]
Number = Annotated[float, BeforeValidator(_reject_boolean), Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Probability = Annotated[Number, Field(gt=0, lt=1)]
Name = Annotated[str, BeforeValidator(_convert_integer_to_text), AfterValidator(validate_name)]
# Becomes an absolute path. A job that is given one reruns when the file's content changes.
InputFile = Annotated[
    str, AfterValidator(_resolve_input_file), WrapSerializer(_serialize_input_file)
]
