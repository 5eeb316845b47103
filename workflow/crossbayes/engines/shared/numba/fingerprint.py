"""A hash of the code and constants that Numba embeds in a compiled function."""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from crossbayes.results.provenance.content_hash import hash_content
from crossbayes.utils.files import hash_text

# Covered by the engine's versions, and far too large to traverse.
LIBRARY_PACKAGES = ("numba", "numpy", "scipy", "math", "builtins")


def hash_jitted_functions(functions: Iterable[Any]) -> str:
    """Return a hash of the functions' code, and of every global value that they can reach.

    Numba's own cache key misses a helper in another file, and an array that was read from a file.
    """
    visited: set[int] = set()
    return hash_text(*(part for f in functions for part in _describe_value(f, (), visited)))


def _describe_value(value: Any, names: tuple[str, ...], visited: set[int]) -> Iterator[object]:
    """`names` are the identifiers in the calling code: the attributes to follow in a module."""
    value = getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
    if isinstance(value, ModuleType):
        key = hash((value, names))
        if value.__name__.partition(".")[0] not in LIBRARY_PACKAGES and key not in visited:
            visited.add(key)
            for name in filter(vars(value).__contains__, names):
                yield from _describe_value(vars(value)[name], names, visited)
    elif isinstance(value, FunctionType):
        yield value.__qualname__
        if id(value) not in visited and value.__module__.partition(".")[0] not in LIBRARY_PACKAGES:
            visited.add(id(value))
            yield from _describe_function(value, visited)
    elif isinstance(value, np.ndarray | np.generic | int | float | complex | str | bytes):
        yield pickle.dumps(value)
    elif isinstance(value, tuple):
        for item in value:
            yield from _describe_value(item, names, visited)
    else:
        yield getattr(value, "__name__", type(value).__name__)


def _describe_function(function: FunctionType, visited: set[int]) -> Iterator[object]:
    codes = [function.__code__]
    # The file also holds the decorators' options, and any overload of the function.
    yield hash_content(Path(function.__code__.co_filename))
    for code in codes:  # grows by the nested functions
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield code.co_code, code.co_names, [c for c in code.co_consts if type(c) is not CodeType]
    names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    for value in (*values, function.__defaults__):
        yield from _describe_value(value, names, visited)
