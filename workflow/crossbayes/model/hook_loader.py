"""Import of a model's Python file, and validation of its hooks."""

import importlib
import symtable
import sys
from dataclasses import MISSING, fields
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from crossbayes.utils.errors import FitError, UserError
from crossbayes.utils.files import hash_text

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def import_file(path: Path) -> ModuleType:
    """Import `path` as a submodule of its directory, so that relative imports work."""
    package = f"crossbayes_model_{hash_text(path.parent)}"
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(path.parent)]
        sys.modules[package] = module_from_spec(spec)
    if "." in path.stem:
        hint = "Write '_' for each '.' before '.py'."
        raise UserError(f"Python cannot import {path.name}.", hint)
    # A model directory is read-only, also for bytecode.
    previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(f"{package}.{path.stem}")
    finally:
        sys.dont_write_bytecode = previous


def load_hooks[T: DataclassInstance](schema: type[T], path: Path) -> T:
    """Return the hooks that `path` defines, as `schema`. A file that does not exist has none."""
    namespace = vars(import_file(path)) if path.is_file() else {}
    hooks = {}
    for field in fields(schema):
        if (hook := namespace.get(field.name)) is not None:
            hooks[field.name] = hook
        else:
            _reject_misspellings(field.name, namespace, path)
        if field.default is field.default_factory is MISSING and not callable(hook):
            raise FitError(f"{path.name} has no function `{field.name}`.", "Add it.")
    return schema(**hooks)


def _reject_misspellings(hook: str, namespace: dict[str, object], path: Path) -> None:
    """Reject a public name that `path` itself defines, if its spelling and type resemble `hook`."""
    for name, value in namespace.items():
        if name.startswith("_") or not (_is_similar(name, hook) and _has_hook_type(value, hook)):
            continue
        source = decode_source(path.read_bytes())
        symbols = symtable.symtable(source, path.name, "exec").get_symbols()
        if any(symbol.get_name() == name and symbol.is_assigned() for symbol in symbols):
            hint = f"Did you mean `{hook}`? If it is a helper, rename it `_{name}`."
            raise FitError(f"`{name}` is not a hook.", hint, file=path.name)


def _is_similar(name: str, hook: str) -> bool:
    """Allow one edit or transposition, besides case and underscores: `predictor` is no typo."""
    left, right = (text.lower().replace("_", "") for text in (name, hook))
    while left and right and left[0] == right[0]:
        left, right = left[1:], right[1:]
    is_transposed = left[:2] == right[1::-1] and left[2:] == right[2:]
    return is_transposed or left[1:] in (right, right[1:]) or left == right[1:]


def _has_hook_type(value: object, hook: str) -> bool:
    """An UPPER_CASE hook is a collection, a Capitalized one a class, and any other a function."""
    if hook.isupper():
        return isinstance(value, dict | list | tuple | set | frozenset)
    return callable(value) and isinstance(value, type) == hook.istitle()
