"""Summaries of replicates as Parquet: a row for each parameter, or one row for a failure."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from crossbayes.utils.errors import UserError
from crossbayes.utils.files import read_stored, write_atomically

FORMAT_METADATA = {b"crossbayes_format": b"1"}
BATCH_KEY = b"crossbayes_key"
WARNINGS_KEY = b"crossbayes_warnings"
NOTES_KEY = b"crossbayes_notes"  # holds ReplicateNotes, in the metadata of replicates.parquet
RANKED_DRAWS = 99
LOG_LIKELIHOOD = "log_likelihood"
Row = dict[str, Any]
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["replicate", "seed"], pa.int32()),
        "parameter": pa.string(),
        **dict.fromkeys(["truth", "mean", "sd", "q2.5", "q50", "q97.5"], pa.float64()),
        **dict.fromkeys(["mcse_mean", "ess_bulk", "ess_tail", "rhat"], pa.float64()),
        "converged": pa.bool_(),
        **dict.fromkeys(["divergences", "rank", "ranked_draws", "redrawn"], pa.int32()),
        "seconds": pa.float64(),
        **dict.fromkeys(["failure", "processor"], pa.string()),
    },
    FORMAT_METADATA,
)


class ReplicateNotes(BaseModel):
    failed_batches: list[Path] = []  # in which every replicate failed
    processors: list[str] = []
    warnings: dict[str, list[str]] = {}  # by fit


def write_batch(rows: Sequence[Row], path: Path, key: str) -> None:
    warnings = list(dict.fromkeys(text for row in rows for text in row.get("warnings", ())))
    metadata = FORMAT_METADATA | {BATCH_KEY: key, WARNINGS_KEY: json.dumps(warnings)}
    with write_atomically(path) as temporary_path:
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA.with_metadata(metadata)), temporary_path)


def read_batch(path: Path, expected_key: str = "") -> pa.Table:
    """Read a batch and check its key, which is empty in a batch of release 0.1.0."""
    with read_stored(path):
        table = pq.ParquetFile(path).read(use_threads=False)
    metadata = table.schema.metadata or {}
    if not FORMAT_METADATA.items() <= metadata.items():
        raise UserError(f"{path} has another format. Delete it, and run the study again.")
    if metadata.get(BATCH_KEY, b"").decode() != expected_key:
        raise UserError(f"{path} comes from other settings. Move it, and run the study again.")
    return table


def get_batch_warnings(batch: pa.Table) -> list[str]:
    """Return the distinct warnings that the engine gave in the batch's replicates."""
    return json.loads(batch.schema.metadata.get(WARNINGS_KEY, "[]"))
