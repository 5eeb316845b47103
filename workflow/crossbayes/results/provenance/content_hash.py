"""Hashes of file content that can ignore comments and layout."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from crossbayes.utils.files import hash_file, hash_text

LANGUAGES = {".py": "python", ".stan": "stan", ".stanfunctions": "stan"}
# The group matches a string literal, in which comment marks and spaces are content.
COMMENT_OR_SPACE = {
    "stan": re.compile(r'("[^"\n]*")|(?://[^\n]*|/\*.*?\*/|\s)+', re.DOTALL),
    "jags": re.compile(r'("[^"\n]*")|(?:#[^\n]*|/\*.*?\*/|[^\S\n])+', re.DOTALL),
}
PLAIN_DECORATORS = ("property", "cached_property", "classmethod", "cache", "contextmanager")
GENERATED_ENTRIES = ("__pycache__", "results", "reports")


def hash_content(
    path: Path, language: str | None = None, functions: Collection[str] | None = None
) -> str | None:
    """Return the hash of a file or of a directory's listing, or None if `path` does not exist.

    With a `language`, comments, docstrings and layout do not change the hash. With `functions`, nor
    do a Python module's other functions.
    """
    if path.is_dir():
        names = (entry.name for entry in path.iterdir() if not entry.name.startswith("."))
        return hash_text(*sorted(name for name in names if name not in GENERATED_ENTRIES))
    if not path.is_file():
        return None
    if language == "python":
        return _hash_python(path, functions)
    if language in COMMENT_OR_SPACE:
        source = path.read_text(encoding="latin-1")  # maps every byte, whatever the encoding
        code = COMMENT_OR_SPACE[language].sub(lambda match: match[1] or " ", source)
        return hash_text(*filter(None, map(str.strip, code.split("\n"))))
    return hash_file(path)


def _hash_python(path: Path, functions: Collection[str] | None) -> str:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError, RecursionError:
        return hash_file(path)
    for node in iter_statements(tree):
        is_scope = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if is_scope and ast.get_docstring(node, clean=False) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
        if functions is not None and isinstance(node, ast.Module | ast.ClassDef):
            node.body = [part for part in node.body if not _is_unused_function(part, functions)]
    return hash_text(ast.dump(tree))


def iter_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node`, then its nested statements. `ast.walk` also visits every expression."""
    yield node
    for block in ("body", "orelse", "handlers", "finalbody"):
        for child in getattr(node, block, ()):
            yield from iter_statements(child)


def _is_unused_function(node: ast.stmt, used: Collection[str]) -> bool:
    """A special method or a decorated function, as by Numba, may act without being called."""
    if not isinstance(node, ast.FunctionDef) or node.name in used or node.name.startswith("__"):
        return False
    return all(ast.unparse(decorator) in PLAIN_DECORATORS for decorator in node.decorator_list)
