"""The declaration of a CSV table. The Snakefile reads these, so they import nothing heavy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TableSpec:
    """The table `name`.csv, which has at least `columns`.

    It is a Snakemake output of each study whose `data` block satisfies `condition`.
    """

    name: str
    columns: tuple[str, ...]
    condition: Callable[[Mapping[str, Any]], object] = lambda data: True

    def get_path(self, directory: Path) -> Path:
        return directory / f"{self.name}.csv"

    def write_frame(self, frame: pd.DataFrame, directory: Path) -> None:
        from crossbayes.results.tables import write_table

        missing = [column for column in self.columns if column not in frame]
        if missing and len(frame):
            raise KeyError(f"{self.name}.csv lacks its declared columns {missing}")
        write_table(frame.assign(**dict.fromkeys(missing)), self.get_path(directory))

    def read_frame(self, directory: Path) -> pd.DataFrame:
        from crossbayes.results.tables import read_table

        return read_table(self.get_path(directory))
