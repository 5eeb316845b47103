"""What a fit produced, and its stored form: ArviZ NetCDF."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr
from pydantic import BaseModel

from crossbayes.results.draws import Draws, to_dataset
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import read_stored, write_atomically

FORMAT_VERSION = 1
JSON_ATTRIBUTES = (
    *("versions", "settings", "remedies", "machine", "warnings"),
    *("sampled_names", "derived_from"),
)
DRAW_GROUPS = ("posterior", "sample_stats", "auxiliary")


class Record(BaseModel):
    """A fit's metadata. Later stages use only this, and never name an engine."""

    engine: str
    kind: Literal["mcmc", "approximation"] = "mcmc"
    seed: int | None = None
    coding: str | None = None  # the implementation's hash, with any shortcut; a stored key
    versions: dict[str, str] = {}
    machine: dict[str, str] = {}
    # The sampling settings, and the engine's options.
    settings: dict[str, Any] = {}
    # A symptom, such as "divergences", and the change to this fit that the model recommends.
    remedies: dict[str, str] = {}
    compile_seconds: float | None = None
    sampling_seconds: float | None = None
    failure: str | None = None
    warnings: list[str] = []
    # The variables that the implementation samples, reported or not, except those in `exclude`.
    sampled_names: list[str] | None = None  # None if unknown
    # For each key of the fit's `derive`, the variables that determine it.
    derived_from: dict[str, list[str]] = {}


@dataclass(frozen=True)
class Fit:
    """One fit. `draws` is what is reported, and `auxiliary` the parameters that are not.

    An approximation's `draws.stats` may hold, up to a constant, `log_q` (its own log density on
    the natural scale) or `log_weight` (the log of the posterior density over its own). Resampled
    draws have `proposal_log_weight` instead: the weights of the draws before resampling.
    `extras` holds further groups of the stored file:
    `normal` (the `mode` and `sd` of each reported parameter), and `density_probe`.
    """

    name: str
    record: Record
    draws: Draws = field(default_factory=lambda: Draws((), np.empty((0, 0, 0))))
    auxiliary: Draws | None = None
    extras: Mapping[str, xr.Dataset] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.record.failure is not None

    @property
    def is_mcmc(self) -> bool:
        return self.record.kind == "mcmc"

    @property
    def all_draws(self) -> Draws:
        if self.auxiliary is None:
            return self.draws
        values = np.concatenate([self.draws.values, self.auxiliary.values], axis=2)
        return replace(self.draws, names=self.draws.names + self.auxiliary.names, values=values)

    def to_tree(self) -> xr.DataTree:
        tree = xr.DataTree() if self.failed else self.draws.to_tree()
        if self.auxiliary is not None:
            tree["auxiliary"] = to_dataset(self.auxiliary.to_variables())
        for group, dataset in self.extras.items():
            tree[group] = dataset
        # NetCDF attributes cannot be mappings or None.
        attrs = self.record.model_dump(exclude_none=True)
        attrs |= {
            key: json.dumps(attrs[key], sort_keys=True) for key in JSON_ATTRIBUTES if key in attrs
        }
        tree.attrs = {"crossbayes_format": FORMAT_VERSION, "fit": self.name, **attrs}
        return tree

    @classmethod
    def from_tree(cls, tree: xr.DataTree) -> Fit:
        attrs = {
            str(k): v.item() if isinstance(v, np.generic) else v for k, v in tree.attrs.items()
        }
        if attrs.get("crossbayes_format") != FORMAT_VERSION:
            raise UserError("These draws come from another program, or from a newer crossbayes.")
        decoded = {key: json.loads(attrs[key]) for key in JSON_ATTRIBUTES if key in attrs}
        record = Record(**attrs | decoded)
        if record.failure is not None:
            return cls(attrs["fit"], record)
        return cls(
            attrs["fit"],
            record,
            Draws.from_tree(tree),
            Draws.from_tree(tree, "auxiliary") if "auxiliary" in tree.children else None,
            {n: node.to_dataset() for n, node in tree.children.items() if n not in DRAW_GROUPS},
        )

    def save(self, path: Path) -> None:
        with write_atomically(path) as partial:
            self.to_tree().to_netcdf(partial, engine="h5netcdf")

    @classmethod
    def load(cls, path: Path) -> Fit:
        with read_stored(path):
            return cls.from_tree(xr.load_datatree(path, engine="h5netcdf"))
