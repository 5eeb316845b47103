"""A simulation study's stored results, each read when it is first used."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow.parquet as pq

from crossbayes.results.layout import Layout
from crossbayes.simulation.storage import NOTES_KEY, ReplicateNotes
from crossbayes.simulation.table_specs import CALIBRATION, PERFORMANCE
from crossbayes.study.checked import CheckedStudy


@dataclass(frozen=True)
class SimulationOutputs:
    layout: Layout
    study: CheckedStudy

    @property
    def fits(self) -> list[str]:
        return [fit.name for fit in self.study.fits]

    @property
    def replicate_count(self) -> int:
        return self.study.settings.replicates or 0

    @cached_property
    def performance(self) -> pd.DataFrame:
        return PERFORMANCE.read_frame(self.layout.tables)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        return CALIBRATION.read_frame(self.layout.tables)

    @cached_property
    def design(self) -> pd.DataFrame:
        """The grid values as text, indexed by cell number."""
        cells = self.performance.drop_duplicates("cell").set_index("cell")
        values = cells.iloc[:, : cells.columns.get_loc("fit")]
        return values.map(lambda value: f"{value:.12g}" if isinstance(value, float) else str(value))

    @cached_property
    def labels(self) -> pd.Series:
        """The label of each cell, which is empty without a grid."""
        return format_cell_labels(self.design)

    @property
    def parameters(self) -> list[str]:
        return list(self.performance["parameter"].dropna().unique())

    @cached_property
    def notes(self) -> ReplicateNotes:
        metadata = pq.read_metadata(self.layout.replicates).metadata
        return ReplicateNotes.model_validate_json(metadata[NOTES_KEY])

    def select_measure(self, name: str, fit: str | None = None) -> pd.DataFrame:
        rows = self.performance[self.performance["measure"] == name]
        return rows if fit is None else rows[rows["fit"] == fit]

    def format_cell_suffix(self, cell: int) -> str:
        return f" at {label}" if (label := self.labels[cell]) else ""

    def read_replicates(self, cells: list[int], columns: list[str], last: int) -> pd.DataFrame:
        """Read `columns` of the replicates 1 to `last` in `cells`."""
        filters = [("cell", "in", cells), ("replicate", "<=", last)]
        names = ["cell", "fit", "parameter", *columns]
        return pq.read_table(self.layout.replicates, columns=names, filters=filters).to_pandas()


def format_cell_labels(values: pd.DataFrame) -> pd.Series:
    rows = values.to_numpy()
    texts = [", ".join(f"{k} = {v}" for k, v in zip(values, row, strict=True)) for row in rows]
    return pd.Series(texts, values.index)
