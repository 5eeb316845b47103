"""The log of a job's file accesses, and the dependencies that follow from it."""

import ast
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path

from crossbayes.results.provenance.content_hash import LANGUAGES, hash_content, iter_statements
from crossbayes.results.provenance.dependencies import Dependencies, FileVersion


class Access(StrEnum):
    READ = auto()  # the detail is the content's hash
    CHECKED = auto()  # for existence; the detail is the content's hash
    WRITTEN = auto()
    EXECUTED = auto()  # the detail is the name of a library function
    LITERAL = auto()  # an absolute path that model code spells out


class Journal:
    """Forks share it, so what a child used is known even if the child crashes."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def append_entry(self, access: Access, path: str, detail: str | None = None) -> None:
        self._file.write(f"{json.dumps([access, path, detail])}\n".encode())

    def build_dependencies(
        self, roots: Mapping[str, Path], excluded: Collection[Path], ignore_comments: bool
    ) -> Dependencies:
        """Return the files used so far, other than `excluded` and those that the job wrote."""
        descriptor = self._file.fileno()
        entries: dict[str, dict[Path, list]] = defaultdict(lambda: defaultdict(list))
        for line in os.pread(descriptor, os.fstat(descriptor).st_size, 0).splitlines():
            access, path, detail = json.loads(line)
            entries[access][Path(path)].append(detail)
        # A result follows from what was first read, or from the end of a wait for a file.
        hashes = {path: details[-1] for path, details in entries[Access.CHECKED].items()}
        hashes |= {path: details[0] for path, details in entries[Access.READ].items()}
        functions = entries[Access.EXECUTED]
        library = roots["library"]
        importers = [p for p in hashes if p.suffix == ".py" and p.parent != library / "authoring"]
        for module in {m for path in importers for m in _iter_constant_modules(path, library)}:
            if module not in hashes:
                hashes[module], functions[module] = hash_content(module), []

        files = {}
        skipped = {*entries[Access.WRITTEN], *(path.absolute() for path in excluded)}
        for path in sorted(hashes.keys() - skipped):
            language = LANGUAGES.get(path.suffix) if ignore_comments else None
            names = sorted(set(functions[path])) if language and path in functions else None
            version = FileVersion.from_path(path, language, names)
            is_unchanged = version.content_hash == hashes[path]
            files[path] = version if is_unchanged else FileVersion(content_hash=hashes[path])
        literals = entries[Access.LITERAL]
        fixed = [path for path in files if any(map(path.is_relative_to, literals))]
        return Dependencies(roots=dict(roots), files=files, fixed_paths=fixed)


def _iter_constant_modules(
    path: Path, library: Path, names: Collection[str] = ()
) -> Iterator[Path]:
    """Yield the library modules from which `path` imports a constant, or one of `names`."""
    with suppress(OSError, SyntaxError):  # the job itself reports a file that cannot be imported
        for node in iter_statements(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(library.name):
                module = library.parent.joinpath(*str(node.module).split("."))
                imported = {alias.name for alias in node.names if alias.name.isupper()}
                constants = imported.intersection(names or imported)
                if constants and module.is_dir():  # a re-export, as by `authoring`
                    yield from _iter_constant_modules(module / "__init__.py", library, constants)
                elif constants:
                    yield module.with_suffix(".py")
