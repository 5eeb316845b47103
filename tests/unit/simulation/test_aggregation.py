"""The labels of a grid's cells in the tables of a simulation study."""

import pandas as pd
import pytest

from crossbayes.config.simulation_grid import Cell
from crossbayes.results.layout import Layout
from crossbayes.simulation.aggregation import aggregate_batches
from crossbayes.simulation.batches import get_batch_key
from crossbayes.simulation.storage import write_batch
from crossbayes.simulation.table_specs import FAILURES, PERFORMANCE
from tests.helpers.files import write_files


@pytest.mark.parametrize(
    ("make_values", "expected"),
    [
        (lambda path: [path("a.csv")], ["a.csv"]),
        (lambda path: [path("a.csv"), path("b.csv")], ["a.csv", "b.csv"]),
        (lambda path: [path("set1/a.csv"), path("set2/a.csv")], ["set1/a.csv", "set2/a.csv"]),
        (lambda path: [[path("a.csv"), path("b.csv")], 1.0], ["[a.csv,b.csv]", "1"]),
        (lambda path: [{"file": path("a.csv")}, None], ['{"file": "a.csv"}', "null"]),
        (lambda path: ["/", "/per/unit", path("a.csv")], ["/", "/per/unit", "a.csv"]),
    ],
    ids=["one_file", "one_directory", "equal_names", "list", "mapping", "other_text"],
)
def test_cell_labels_omit_shared_directories(tmp_path, monkeypatch, make_values, expected):
    monkeypatch.chdir(tmp_path)
    files = dict.fromkeys(["a.csv", "b.csv", "set1/a.csv", "set2/a.csv"], "1\n")
    directory = write_files(tmp_path / "données", files)
    values = make_values(lambda name: str(directory / name))
    cells = [Cell(name=str(i), values={"errors": value}, data={}) for i, value in enumerate(values)]
    batch = tmp_path / "1-1.parquet"
    row = {"replicate": 1, "seed": 1, "failure": "It timed out.", "processor": "test"}
    write_batch([row], batch, get_batch_key(batch))

    layout = Layout("test")
    aggregate_batches(layout, cells, [{"gibbs": [batch]}] * len(cells), 1, is_calibration=False)

    tables = [spec.read_frame(layout.tables) for spec in (PERFORMANCE, FAILURES)]
    for table in [*tables, pd.read_parquet(layout.replicates)]:
        assert list(table.drop_duplicates("cell")["errors"]) == expected
