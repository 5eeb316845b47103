"""Validation of a simulation study's keys, and the cells of its grid."""

import itertools
import json
import math
import os
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from pydantic import BaseModel

from crossbayes.config.study import Rerun, Study
from crossbayes.utils.errors import UserError, suggest_choice
from crossbayes.utils.files import hash_file, hash_text
from crossbayes.utils.seeds import derive_replicate_seed

MAX_REPLICATES = 1_000_000
MAX_FITS = 10_000_000
MAX_CELLS = 1_000
MAX_CELL_FIT_PAIRS = 8_000  # of a cell and a fit, each of which is at least one job
MAX_BATCHES = 20_000


class Cell(BaseModel):
    """One combination of the grid's `values`, and the whole `data` block that follows from it.

    `name` depends only on the settings, so a cell keeps its seeds and results as the grid changes.
    """

    name: str
    values: dict[str, Any]
    data: dict[str, Any]

    @property
    def label(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.values.items())


def check_simulation(study: Study, make_grid: Callable[[], Grid]) -> Study:
    """Return `study` validated, or the ordinary study of the replicate that `rerun` names."""
    if not study.replicates:
        for key in ("grid", "calibration", "batch_size", "rerun"):
            if getattr(study, key):
                raise UserError("this needs a dataset count.", "Add `replicates: 200`.", key=key)
        return study
    _check_size(study.grid, study.replicates, len(study.fits))
    if not study.rerun:
        if study.require_agreement and not study.calibration:
            cause = "a simulation study has verdicts only with `calibration: true`."
            raise UserError(cause, "Add that, or remove this.", key="require_agreement")
        cells = make_grid().build_cells(study.grid)
        return study.model_copy(update={"grid": _resolve_paths(study.grid, cells)})
    if (replicate := study.rerun.replicate) > study.replicates:
        cause = f"choose one from 1 to {study.replicates}, not {replicate}."
        raise UserError(cause, key="rerun.replicate")
    cell = make_grid().find_cell(study.rerun, study.grid)
    overrides = {
        "name": f"{study.name[:45]}_{cell.name}_{replicate}",
        "seed": derive_replicate_seed(study.seed, cell.name, replicate),
        "data": cell.data,
    }
    unset = dict.fromkeys(["replicates", "batch_size", "rerun"])
    return study.model_copy(update={**overrides, **unset, "grid": {}, "calibration": False})


def _resolve_paths(grid: dict[str, list[Any]], cells: list[Cell]) -> dict[str, list[Any]]:
    """Return `grid` with the absolute paths of `cells`, since jobs lack the study's directory."""
    resolved = dict(grid)
    for key in grid:
        distinct = {repr(cell.values[key]): cell.values[key] for cell in cells}
        if any(os.sep in text for text in distinct):
            resolved[key] = list(distinct.values())
    return resolved


def _check_size(grid: dict[str, list[Any]], replicates: int, fits: int) -> None:
    cells = math.prod(map(len, grid.values()))
    total = cells * replicates * fits
    size = f"{cells:,} cells × {replicates:,} replicates × {fits:,} fits is {total:,} fits"
    for key, count, limit, unit in (
        ("grid", cells, MAX_CELLS, "cells"),
        ("grid", cells * fits, MAX_CELL_FIT_PAIRS, "cells × fits"),
        ("replicates", replicates, MAX_REPLICATES, "replicates"),
        ("replicates", total, MAX_FITS, "fits in all"),
    ):
        if count > limit:
            cause = f"{size}, and the limit is {limit:,} {unit}."
            raise UserError(cause, "Split the study.", key=key)


class Grid:
    """`validate_data` applies the model's schema to a `data` block. `data` is already valid.

    `drawn_keys` has the settings that calibration replaces by a draw from the prior.
    """

    def __init__(
        self,
        data: dict[str, Any],
        validate_data: Callable[[dict[str, Any]], Any],
        calibration: bool,
        drawn_keys: Collection[str],
    ) -> None:
        self.data, self.validate_data = data, validate_data
        self.drawn_keys = drawn_keys if calibration else ()
        if not isinstance(data.get("simulate"), dict) or data.get("file"):
            hint = "Add `data.simulate`, if the model has a simulator, or remove `replicates`."
            raise UserError("a simulation study needs simulated data.", hint, key="replicates")
        if calibration and "from_prior" not in data["simulate"]:
            cause = "the simulator has no `from_prior` setting, to draw true values from the prior."
            raise UserError(cause, "Add one, or remove `calibration`.", key="calibration")
        self.settings = data["simulate"] | ({"from_prior": True} if calibration else {})
        self.keys = [key for key in self.settings if key != "from_prior"]
        self._hash_file = cache(hash_file)

    def build_cells(self, grid: dict[str, list[Any]]) -> list[Cell]:
        for key, values in grid.items():
            if key not in self.keys:
                raise UserError(f"unknown key '{key}'.", suggest_choice(key, self.keys), key="grid")
            if key in self.drawn_keys:
                cause = "calibration draws it from the prior."
                raise UserError(cause, "Remove the key.", key=f"grid.{key}")
            if not values:
                hint = "Add a value, or remove it."
                raise UserError("the list is empty.", hint, key=f"grid.{key}")
        cells: dict[str, Cell] = {}
        for combination in itertools.product(*grid.values()):
            cell = self.build_cell(dict(zip(grid, combination, strict=True)), "grid")
            if cells.setdefault(cell.name, cell) is not cell:
                raise UserError(f"{cell.label} occurs twice.", "Give each value once.", key="grid")
        return list(cells.values())

    def build_cell(self, values: dict[str, Any], key: str) -> Cell:
        try:
            block = self.validate_data(self.data | {"simulate": self.settings | values})
        except UserError as error:
            parts = error.key.split(".")
            if parts[:2] == ["data", "simulate"]:
                raise error.replace(key=".".join([key, *parts[2:]])) from None
            raise
        data = block.model_dump(mode="json")
        # An absolute path would give a copy of the study's directory other seeds.
        context = {"hash_file": self._hash_file}
        changed = block.simulate.model_dump(mode="json", exclude_defaults=True, context=context)
        name = hash_text(json.dumps(changed, sort_keys=True))[:12]
        return Cell(name=name, values={k: data["simulate"][k] for k in values}, data=data)

    def find_cell(self, rerun: Rerun, grid: dict[str, list[Any]]) -> Cell:
        cells, selected = self.build_cells(grid), rerun.model_extra or {}
        for key in selected.keys() - grid.keys():
            hint = suggest_choice(key, ["replicate", *grid])
            raise UserError(f"unknown key '{key}'.", hint, key="rerun")
        for key, values in grid.items():
            if key not in selected and len(values) > 1:
                raise UserError(f"add `{key}`, with one of its values in the grid.", key="rerun")
        cell = self.build_cell({key: selected.get(key, grid[key][0]) for key in grid}, "rerun")
        if cell not in cells:
            hint = "Use values that `grid` lists."
            raise UserError(f"the grid has no cell with {cell.label}.", hint, key="rerun")
        return cell
