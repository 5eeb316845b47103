"""Print the page of keys from the schema: `python docs/write_keys.py > docs/keys.md`."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from crossbayes.config.schema import Settings

# Reading the keys' docstrings would slow every job, so it is turned on only here, before the
# blocks are defined.
Settings.model_config["use_attribute_docstrings"] = True

from crossbayes.config.study import Study  # noqa: E402
from crossbayes.engines import find_engine, list_engine_names  # noqa: E402
from crossbayes.model.loader import find_model, list_bundled_models  # noqa: E402

INTRODUCTION = """# Keys of a study file

Generated from the schema by docs/write_keys.py. [Studies](studies.md) explains the file.
"""


def iter_nested_schemas(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from iter_nested_schemas(inner)


def format_default(field: FieldInfo) -> str:
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel) or value in (None, {}, []):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(to_jsonable_python(value))}`"


def iter_key_rows(schema: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in schema.model_fields.items():
        description = " ".join((field.description or "").split()).replace("|", "\\|")
        yield f"| `{prefix}{name}` | {format_default(field)} | {description} |"
        repeated = {list: "[]", dict: ".NAME"}.get(getattr(field.annotation, "__origin__", 0), "")
        for block in iter_nested_schemas(field.annotation):
            yield from iter_key_rows(block, f"{prefix}{name}{repeated}.")


def render_section(title: str, lines: list[str]) -> str:
    return "\n".join([f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|", *lines, ""])


def render_page() -> str:
    parts = [INTRODUCTION, render_section("Every study", list(iter_key_rows(Study)))]
    engines_by_options: dict[type[BaseModel], list[str]] = {}
    for name in list_engine_names():
        engines_by_options.setdefault(find_engine(name).options, []).append(name)
    for options, names in engines_by_options.items():
        if options.model_fields:
            parts.append(
                render_section(
                    f"Fits by {', '.join(names)}", list(iter_key_rows(options, "fits[]."))
                )
            )
    for name in list_bundled_models():
        hooks = find_model(name).settings
        lines = [*iter_key_rows(hooks.Data, "data."), *iter_key_rows(hooks.Priors, "priors.")]
        parts.append(render_section(f"The model {name}", lines))
    return "\n".join(parts)


if __name__ == "__main__":
    print(render_page(), end="")
