"""Merge the batches into replicates.parquet and the tables, one (cell, fit) pair at a time."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from crossbayes.config.simulation_grid import Cell
from crossbayes.engines.shared.warning_capture import summarize_warnings
from crossbayes.results.layout import Layout
from crossbayes.simulation import storage, table_specs, tables
from crossbayes.simulation.batches import get_batch_key
from crossbayes.utils.files import write_atomically


def aggregate_batches(
    layout: Layout,
    cells: Sequence[Cell],
    batch_files: Sequence[Mapping[str, list[Path]]],
    replicate_count: int,
    is_calibration: bool,
) -> None:
    """`batch_files[i]` maps each fit to its files in `cells[i]`."""
    design = _build_design(cells)
    labels = pa.Table.from_pandas(design, preserve_index=False)
    fields = [*labels.schema, ("fit", pa.string()), *storage.SCHEMA]
    schema, notes = pa.schema(fields, storage.FORMAT_METADATA), storage.ReplicateNotes()
    specs = table_specs.list_simulation_tables(is_calibration)
    rows = {spec: list[storage.Row]() for spec in specs}
    with write_atomically(layout.replicates) as path, pq.ParquetWriter(path, schema) as writer:
        for index, files_by_fit in enumerate(batch_files):
            reference = None
            for fit, files in files_by_fit.items():
                table = _read_replicates(files, replicate_count, fit, notes)
                grid_columns = labels.take(pa.repeat(index, len(table))).columns
                columns = [*grid_columns, pa.repeat(fit, len(table)), *table.columns]
                writer.write_table(pa.table(columns, schema=schema))

                frame = table.to_pandas(use_threads=False)
                performance, errors = tables.build_performance_rows(frame, reference)
                reference = errors if reference is None else reference
                new_rows = [performance, tables.build_failure_rows(frame)]
                if is_calibration:
                    new_rows.append(tables.build_calibration_rows(frame, len(cells)))
                for spec, part in zip(specs, new_rows, strict=True):
                    rows[spec] += [{"cell": index + 1, "fit": fit, **row} for row in part]
        notes.warnings = {fit: summarize_warnings(texts) for fit, texts in notes.warnings.items()}
        writer.add_key_value_metadata({storage.NOTES_KEY: notes.model_dump_json()})
    for spec in specs:
        header = [*spec.columns, "cell"]
        frame = pd.DataFrame(rows[spec], columns=header).merge(design, "left", "cell")
        spec.write_frame(frame[[*design.columns[:-1], *header]], layout.tables)


def _read_replicates(
    files: list[Path], replicate_count: int, fit: str, notes: storage.ReplicateNotes
) -> pa.Table:
    """Return replicates 1 to `replicate_count`, and add the batches' metadata to `notes`."""
    batches = {file: storage.read_batch(file, get_batch_key(file)) for file in files}
    for file, batch in batches.items():
        notes.warnings.setdefault(fit, []).extend(storage.get_batch_warnings(batch))
        if not batch["failure"].null_count:
            notes.failed_batches.append(file)
    table = pa.concat_tables(batches.values())
    table = table.slice(0, table["replicate"].to_numpy().searchsorted(replicate_count, "right"))
    notes.processors = sorted({*notes.processors, *table["processor"].unique().to_pylist()})
    return table


def _build_design(cells: Sequence[Cell]) -> pd.DataFrame:
    """Return each cell's grid values. A key that is a reserved column, as `sd` is, is prefixed."""
    specs = table_specs.list_simulation_tables(is_calibration=True)
    reserved = {"cell", *storage.SCHEMA.names, *(name for spec in specs for name in spec.columns)}
    columns = {}
    for key in cells[0].values:
        values = [cell.values[key] for cell in cells]
        if not all(isinstance(value, int | float) for value in values):
            values = [_format_grid_value(value) for value in _strip_shared_directories(values)]
        columns[f"grid_{key}" if key in reserved else key] = values
    return pd.DataFrame(columns | {"cell": range(1, len(cells) + 1)})


def _strip_shared_directories(values: list[Any]) -> list[Any]:
    """Make the file paths in `values` relative to their common directory, for publication."""
    if not (files := _find_input_files(values)):
        return values
    directory = os.path.commonpath([Path(file).parent for file in files])

    def make_relative(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: make_relative(item) for key, item in value.items()}
        if isinstance(value, list):
            return [make_relative(item) for item in value]
        return os.path.relpath(value, directory) if value in files else value

    return make_relative(values)


def _find_input_files(value: Any) -> set[str]:
    """Return the absolute file paths in `value`, as `InputFile` settings give them."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return {file for item in items for file in _find_input_files(item)}
    is_file = isinstance(value, str) and Path(value).is_absolute() and Path(value).is_file()
    return {value} if is_file else set()


def _format_grid_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_format_grid_value, value))}]"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
