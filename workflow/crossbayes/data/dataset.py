"""The dataset that a model is fitted to, and its file format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from crossbayes.utils.errors import UserError
from crossbayes.utils.files import read_stored, write_atomically

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
Data = dict[str, Any]
COUNTED_KEY = "counted from the table"  # its value lists the entries that the loader added


@dataclass(frozen=True)
class Dataset:
    """The result of a model's `load` function.

    Args:
        data: The data and priors that implementations receive: numbers, arrays, strings and lists
            of strings, by name.
        truth: The parameter values from which the data were simulated, by name.
        metadata: JSON values for the model's report sections. Engines do not receive them.
        table: The columns of data.csv. `save` does not store them.
        columns: Arrays for the model's report sections. Engines do not receive them.
    """

    data: Data
    truth: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    table: dict[str, np.ndarray] | pd.DataFrame = field(default_factory=dict)
    columns: dict[str, np.ndarray] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {k: v for k, v in self.data.items() if isinstance(v, np.ndarray)}
        header = {
            "format": FORMAT_VERSION,
            "data": {k: v for k, v in self.data.items() if k not in arrays},
            "truth": self.truth,
            "about": self.metadata,
        }
        text = json.dumps(header, default=lambda value: value.tolist())
        arrays = {f"data.{k}": v for k, v in arrays.items()}
        arrays |= {f"columns.{k}": v for k, v in self.columns.items()}
        with write_atomically(path) as temporary_path:
            np.savez(temporary_path, **arrays, json=np.array(text))

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with read_stored(path), np.load(path) as stored:
            header = json.loads(stored["json"].item())
            if header["format"] != FORMAT_VERSION:
                raise UserError(f"{path} comes from a newer crossbayes. Upgrade to read it.")
            arrays, columns = (
                {k.removeprefix(group): stored[k] for k in stored.files if k.startswith(group)}
                for group in ("data.", "columns.")
            )
        return cls(header["data"] | arrays, header["truth"], header["about"], columns=columns)


def flatten_priors(priors: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values in `priors`, named `prefix` + key path: `mu: {sd: 10}` gives `mu_sd`."""
    for key, value in priors.items():
        if isinstance(value, dict):
            yield from flatten_priors(value, f"{prefix}{key}_")
        elif value is not None:
            yield prefix + key, value


def select_numeric(data: Data) -> Data:
    """Return the numeric entries of `data`: modelling languages accept no strings."""
    return {name: value for name, value in data.items() if np.asarray(value).dtype.kind in "biuf"}
