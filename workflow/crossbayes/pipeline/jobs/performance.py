"""Aggregate a simulation study's batches into replicates.parquet and its tables."""

from pathlib import Path
from typing import Any

from crossbayes.model.loader import ModelSpec
from crossbayes.results.layout import Layout
from crossbayes.simulation.aggregation import aggregate_batches
from crossbayes.simulation.batches import list_batch_files
from crossbayes.study.validation import build_grid


def run_job(
    name: str,
    model: Path,
    data: dict[str, Any],
    grid: list[tuple[str, list[Any]]],
    calibration: bool,
    replicates: int,
    timeouts: list[tuple[str, float | None]],
    directories: dict[str, dict[str, Path]],
) -> None:
    cells = build_grid(ModelSpec(model), data, calibration).build_cells(dict(grid))
    batch_files = [
        {
            fit: list_batch_files(directories[fit][cell.name], replicates, replicates, timeout)
            for fit, timeout in timeouts
        }
        for cell in cells
    ]
    aggregate_batches(Layout(name), cells, batch_files, replicates, calibration)
