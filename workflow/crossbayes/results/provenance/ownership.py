"""Which study a results directory belongs to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from crossbayes.results.layout import Layout
from crossbayes.results.provenance.migration import MIGRATED_JOB_NAME
from crossbayes.results.provenance.receipts import load_receipts
from crossbayes.utils.files import read_stored, write_text
from crossbayes.utils.install_paths import DEFAULT_STUDY


class Owner(BaseModel):
    """A study file, or the files given to `diagnose`, by location and by `content_hash`."""

    absolute_paths: list[Path]
    relative_paths: list[str]
    content_hash: str

    @classmethod
    def from_files(cls, files: Sequence[Path], layout: Layout, content_hash: str) -> Self:
        absolute = sorted(file.resolve() for file in files)
        relative = [
            "<default study>" if path == DEFAULT_STUDY else os.path.relpath(path, layout.base)
            for path in absolute
        ]
        return cls(absolute_paths=absolute, relative_paths=relative, content_hash=content_hash)

    def save_owner(self, layout: Layout) -> None:
        write_text(layout.owner, self.model_dump_json(indent=1))


def acquire_results(layout: Layout, candidate: Owner) -> Owner | None:
    """Make `candidate` the owner of the results, or return the other study that owns them."""
    # A dry run also gets here, so an owner counts only once one of its jobs has started.
    if layout.owner.exists() and load_receipts(layout).keys() - {MIGRATED_JOB_NAME}:
        with read_stored(layout.owner):
            owner = Owner.model_validate_json(layout.owner.read_bytes())
        is_same_location = (
            owner.absolute_paths == candidate.absolute_paths
            or owner.relative_paths == candidate.relative_paths
        )
        if not is_same_location and owner.content_hash != candidate.content_hash:
            return owner
        # An exact copy may use the results, but takes them over only if the original was moved.
        locations = (owner.absolute_paths[0], layout.base / owner.relative_paths[0])
        if owner == candidate or (not is_same_location and all(map(Path.exists, locations))):
            return None
    candidate.save_owner(layout)
    return None
