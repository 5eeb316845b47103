"""The files that a job used, and the check that they still have the same content."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from crossbayes.results.provenance.content_hash import hash_content

# Model code can reach any file by a path that is relative to one of these roots.
ANCHOR_ROOTS = ("model", "model_file", "study", "output")


class FileVersion(BaseModel, frozen=True):
    """`content_hash` is None for a missing file. For `code_hash`, see `hash_content`."""

    content_hash: str | None
    language: str | None = None
    functions: list[str] | None = None
    code_hash: str | None = None

    @classmethod
    def from_path(
        cls, path: Path, language: str | None = None, functions: list[str] | None = None
    ) -> Self:
        hashes = {"content_hash": hash_content(path)}
        hashes["code_hash"] = language and hash_content(path, language, functions)
        return cls(language=language, functions=functions, **hashes)

    def matches_file(self, path: Path) -> bool:
        return hash_content(path) == self.content_hash or bool(
            self.language and hash_content(path, self.language, self.functions) == self.code_hash
        )


class Dependencies(BaseModel):
    """`roots` names the directories, as they were, by which `files` are found after a move.

    The code names `fixed_paths` absolutely, so they do not move with a root.
    """

    roots: dict[str, Path] = {}
    files: dict[Path, FileVersion] = {}
    fixed_paths: list[Path] = []

    def find_changed_file(self, roots: Mapping[str, Path]) -> Path | None:
        """Return a file whose content has changed, given the present location of each root."""
        for path, version in self.files.items():
            candidates = self._locate_file(path, roots)
            for candidate in [c for c in candidates if c.exists()] or candidates[:1]:
                if not version.matches_file(candidate):
                    return candidate
        return None

    def _locate_file(self, path: Path, roots: Mapping[str, Path]) -> list[Path]:
        """Return every location that the code which opened `path` could open now."""
        moved = {
            name: Path(os.path.normpath(roots[name] / os.path.relpath(path, root)))
            for name, root in self.roots.items()
            if roots.get(name, root) != root
        }
        if not moved or path in self.fixed_paths:
            return [path]
        enclosing = [name for name, root in self.roots.items() if path.is_relative_to(root)]
        depth = max((len(self.roots[name].parts) for name in enclosing), default=0)
        innermost = [name for name in enclosing if len(self.roots[name].parts) == depth]
        if innermost and innermost[0] not in ANCHOR_ROOTS:
            return [moved.get(innermost[0], path)]
        if candidates := [moved[name] for name in innermost if name in moved]:
            return candidates
        return [path, *(moved[name] for name in ANCHOR_ROOTS if name in moved)]
