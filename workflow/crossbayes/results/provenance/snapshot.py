"""A run's jobs as they were planned. Jobs read this file, and never the study file."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from crossbayes.results.provenance.dependencies import FileVersion
from crossbayes.utils.errors import UserError


class Job(BaseModel):
    """The `arguments` of `crossbayes.pipeline.jobs.<kind>.run`.

    `key` is the hash of the arguments, the engine's versions, the content of `files` and the keys
    of the `upstream` jobs. It does not depend on where a file is.
    """

    kind: str
    key: str
    arguments: dict[str, Any]
    files: dict[Path, FileVersion]
    roots: dict[str, Path]
    ignore_comments: bool
    upstream: list[str] = []
    outputs: list[Path] = []


class Snapshot(BaseModel):
    """The file exists only while its run does, and a job stops when it is gone."""

    study: dict[str, Any]
    jobs: dict[str, Job]

    @classmethod
    def load_snapshot(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            raise UserError("The run that started this job has ended.") from None
