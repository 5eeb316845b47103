"""The paths of a study's outputs."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    """The outputs of the study called `name`, under `base`."""

    name: str
    base: Path = Path()

    @property
    def results(self) -> Path:
        return self.base / "results" / self.name

    @property
    def reports(self) -> Path:
        return self.base / "reports" / self.name

    @property
    def data_table(self) -> Path:
        return self.results / "data.csv"

    @property
    def dataset(self) -> Path:
        return self.results / "data.npz"

    @property
    def reference(self) -> Path:
        return self.results / "reference.json"

    @property
    def replicates(self) -> Path:
        return self.results / "replicates.parquet"

    @property
    def outcome(self) -> Path:
        return self.results / "outcome.json"

    @property
    def page(self) -> Path:
        return self.reports / "index.html"

    @property
    def markdown(self) -> Path:
        return self.reports / "report.md"

    @property
    def figures(self) -> Path:
        return self.reports / "figures"

    def get_draws_path(self, fit: str) -> Path:
        return self.results / "fits" / fit / "draws.nc"

    @property
    def tables(self) -> Path:
        return self.reports / "tables"

    def get_table_path(self, name: str) -> Path:
        return self.tables / f"{name}.csv"

    def get_chapter_directory(self, name: str) -> Path:
        return self.results / "chapters" / name

    def get_log_path(self, job: str) -> Path:
        return self.results / "logs" / f"{job}.log"

    @property
    def batches(self) -> Path:
        return self.results / "batches"

    @property
    def provenance(self) -> Path:
        return self.results / "provenance"

    @property
    def owner(self) -> Path:
        return self.provenance / "owner.json"

    @property
    def snapshots(self) -> Path:
        return self.provenance / "runs"

    @property
    def receipts(self) -> Path:
        return self.provenance / "receipts"

    @property
    def report_receipts(self) -> Path:
        return self.reports / ".receipts"

    def get_stamp_path(self, job: str) -> Path:
        return self.provenance / "stamps" / job
