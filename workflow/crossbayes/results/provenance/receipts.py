"""Receipts: for each job, the hash of what determined its outputs and the hashes of those files."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from crossbayes.results.layout import Layout
from crossbayes.results.provenance.dependencies import Dependencies
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import hash_file, read_stored, write_text


class Receipt(BaseModel):
    """`key` is None unless the job finished. Paths are relative to the output directory.

    An output's hash is None while the job may be writing it. `upstream` holds the outputs of the
    jobs that this one read.
    """

    key: str | None = None
    outputs: dict[Path, str | None] = {}
    upstream: dict[Path, str | None] = {}
    dependencies: Dependencies = Dependencies()

    def save_receipt(self, layout: Layout, job_name: str) -> None:
        write_text(layout.receipts / f"{job_name}.json", self.model_dump_json())
        # With this copy the study still knows its report after results/ has been deleted.
        if published := {p: h for p, h in self.outputs.items() if p.parts[0] == "reports"}:
            text = Receipt(outputs=published).model_dump_json()
            write_text(layout.report_receipts / f"{job_name}.json", text)


def load_receipts(layout: Layout) -> defaultdict[str, Receipt]:
    """Return the receipts by job. A job that has never started has an empty one."""
    directories = (layout.report_receipts, layout.receipts)
    paths = {path.stem: path for directory in directories for path in directory.glob("[!.]*.json")}
    receipts = defaultdict[str, Receipt](Receipt)
    for job_name, path in paths.items():
        with read_stored(path):
            receipts[job_name] = Receipt.model_validate_json(path.read_bytes())
    return receipts


def iter_files(base: Path, paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the files that exist at or below `paths`, relative to `base`."""
    for path in paths:
        if (base / path).is_dir(follow_symlinks=False):
            entries = (entry.relative_to(base) for entry in sorted((base / path).iterdir()))
            yield from iter_files(base, (e for e in entries if e.name != ".snakemake_timestamp"))
        elif os.path.lexists(base / path):
            yield path


def hash_outputs(base: Path, paths: Iterable[Path]) -> dict[Path, str | None]:
    return {path: _hash_output(base / path) for path in iter_files(base, paths)}


def _hash_output(path: Path) -> str:
    return f"link to {path.readlink()}" if path.is_symlink() else hash_file(path)


def require_study_files(
    layout: Layout, paths: Iterable[Path], receipts: Collection[Receipt]
) -> None:
    """Raise UserError unless each file at or below `paths` is as this study wrote it."""
    recorded: dict[Path, set[str | None]] = {}
    for receipt in receipts:
        for path, content_hash in receipt.outputs.items():
            recorded.setdefault(path, set()).add(content_hash)
    for path in iter_files(layout.base, dict.fromkeys(paths)):
        if any(None in recorded.get(each, ()) for each in (path, *path.parents)):
            continue
        if path not in recorded:
            raise UserError(
                f"{layout.base / path} was not written by this study, and would be replaced. "
                "Move it or its directory, or choose another name or output directory."
            )
        if _hash_output(layout.base / path) not in recorded[path]:
            raise UserError(
                f"{layout.base / path} was edited or damaged after this study wrote it. "
                "Move or delete it, and run the study again."
            )


def find_unchanged_outputs(layout: Layout, receipt: Receipt) -> list[Path]:
    """Return the outputs of `receipt` that nobody has edited since."""
    return [
        path
        for output, recorded in receipt.outputs.items()
        for path, content_hash in hash_outputs(layout.base, [output]).items()
        if recorded in (None, content_hash)
    ]


class OutputWriter:
    """Keeps one job's receipt while it writes, so that an interrupted job still owns its files."""

    def __init__(self, layout: Layout, job_name: str) -> None:
        self.layout, self.job_name = layout, job_name
        self.previous = load_receipts(layout)[job_name]
        self.outputs: list[Path] = []

    def register_outputs(self, paths: Iterable[Path]) -> None:
        """Call before writing `paths`. Raises UserError if one is not this study's file."""
        relative = [path.relative_to(self.layout.base) for path in paths]
        require_study_files(self.layout, relative, load_receipts(self.layout).values())
        self.outputs += relative
        pending = self.previous.outputs | dict.fromkeys(self.outputs)
        Receipt(outputs=pending).save_receipt(self.layout, self.job_name)

    def finish_job(self, receipt: Receipt) -> None:
        """Save `receipt` with the outputs' hashes. Without a `key`, the job has failed."""
        outputs = hash_outputs(self.layout.base, self.outputs)
        for path in set(find_unchanged_outputs(self.layout, self.previous)) - outputs.keys():
            if receipt.key:  # it would pass for a new result
                (self.layout.base / path).unlink()
            else:
                outputs |= hash_outputs(self.layout.base, [path])
        receipt.model_copy(update={"outputs": outputs}).save_receipt(self.layout, self.job_name)
