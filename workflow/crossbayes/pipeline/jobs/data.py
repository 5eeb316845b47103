"""Simulate or read the data."""

from pathlib import Path
from typing import Any

import pandas as pd

from crossbayes.model.error_context import add_error_context
from crossbayes.model.loader import ModelSpec
from crossbayes.results.layout import Layout
from crossbayes.results.tables import write_table


def run_job(
    name: str, model: Path, data: dict[str, Any], priors: dict[str, Any], seed: int
) -> None:
    layout = Layout(name)
    with add_error_context(model):
        dataset = ModelSpec(model).data.load(data, priors, seed)
    write_table(pd.DataFrame(dataset.table), layout.data_table)
    dataset.save(layout.dataset)
