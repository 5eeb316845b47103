"""Draws as one labelled array, and their conversion to and from ArviZ data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from crossbayes.utils.errors import UserError

if TYPE_CHECKING:
    import xarray as xr

ELEMENT_PATTERN = re.compile(r"(.+)\[([1-9]\d*(?:,[1-9]\d*)*)\]")
# NetCDF reads "/" as a path, so stored names carry the look-alike division slash.
STORED_SLASH = "\N{DIVISION SLASH}"


def build_element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """Return `name[1]`, `name[2]`, ...: indexed from 1, in row-major order, for every engine."""
    if not shape:
        return [name]
    return [f"{name}[{','.join(str(i + 1) for i in index)}]" for index in np.ndindex(shape)]


def split_complex(variables: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Replace each complex variable `z` with the real variables `z_real` and `z_imag`."""
    components = []
    for name, array in variables.items():
        if np.iscomplexobj(array):
            components += [(add_suffix(name, "_real"), np.real(array))]
            components += [(add_suffix(name, "_imag"), np.imag(array))]
        else:
            components.append((name, array))
    return merge_components(components)


def add_suffix(name: str, suffix: str) -> str:
    """Insert `suffix` before the index of `name`, if it has one."""
    base, bracket, index = name.partition("[")
    return f"{base}{suffix}{bracket}{index}"


def merge_components(components: Iterable[tuple[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Return `components` as a dict. A repeated name must have equal values.

    A model may define `z_real` as the real part of its own complex `z`.
    """
    merged: dict[str, np.ndarray] = {}
    for name, array in components:
        if name in merged and not np.array_equal(merged[name], array, equal_nan=True):
            raise UserError(
                f"'{name}' names both a variable and a component of a complex number or tuple, "
                "and their values differ. Rename the variable."
            )
        merged[name] = array
    return merged


@dataclass(frozen=True)
class Draws:
    """The kept draws of scalar parameters.

    `values` has the shape (chain, draw, parameter). `stats` holds a sampler's (chain, draw)
    statistics under ArviZ's names: `diverging`, `energy`, `tree_depth`, `reached_max_treedepth`.
    Draw i, counted from 0, is iteration `start + i * thin`.
    """

    names: tuple[str, ...]
    values: np.ndarray
    stats: Mapping[str, np.ndarray] = field(default_factory=dict)
    start: int = 1
    thin: int = 1

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[:, :, self.names.index(name)]

    def select(self, names: Iterable[str]) -> Draws:
        index = {name: i for i, name in enumerate(self.names)}
        names = tuple(names)
        return replace(self, names=names, values=self.values[:, :, [index[n] for n in names]])

    def discard_first(self, count: int) -> Draws:
        """Return the draws without the first `count` draws of each chain."""
        stats = {name: values[:, count:] for name, values in self.stats.items()}
        start = self.start + count * self.thin
        return replace(self, values=self.values[:, count:], stats=stats, start=start)

    @property
    def pooled(self) -> np.ndarray:
        """The concatenated chains, with the shape (draw, parameter)."""
        return self.values.reshape(-1, len(self.names))

    @property
    def iterations(self) -> np.ndarray:
        return self.start + self.thin * np.arange(self.values.shape[1])

    @classmethod
    def from_variables(
        cls, variables: Mapping[str, np.ndarray], stats: Mapping[str, np.ndarray] | None = None
    ) -> Draws:
        """Flatten (chain, draw, ...) arrays, with complex ones split by `split_complex`."""
        arrays = {
            n: np.asarray(array, dtype=float) for n, array in split_complex(variables).items()
        }
        names = [
            e for name, array in arrays.items() for e in build_element_names(name, array.shape[2:])
        ]
        columns = [array.reshape(*array.shape[:2], -1) for array in arrays.values()]
        return cls(tuple(names), np.concatenate(columns, axis=2), dict(stats or {}))

    def to_variables(self) -> dict[str, np.ndarray]:
        """Return (chain, draw, ...) arrays. A complete set of elements becomes one array."""
        groups: dict[str, list[str]] = {}
        for name in self.names:
            match = ELEMENT_PATTERN.fullmatch(name)
            groups.setdefault(match[1] if match else name, []).append(name)
        variables = {}
        for base, members in groups.items():
            if shape := _infer_array_shape(members):
                block = self.select(build_element_names(base, shape)).values
                variables[base] = block.reshape(*block.shape[:2], *shape)
            else:
                block = self.select(members).values
                variables |= {name: block[:, :, i] for i, name in enumerate(members)}
        return variables

    @classmethod
    def from_tree(cls, tree: xr.DataTree, group: str = "posterior") -> Draws:
        """Read one `group` of ArviZ data, with its sampler statistics."""
        variables = {
            str(name).replace(STORED_SLASH, "/"): array.transpose("chain", "draw", ...).values
            for name, array in tree[group].data_vars.items()
        }
        recorded = tree["sample_stats"].data_vars if "sample_stats" in tree.children else {}
        stats = {
            str(name): array.transpose("chain", "draw").values
            for name, array in recorded.items()
            if set(array.dims) == {"chain", "draw"}
        }
        attrs = tree[group].attrs
        start, thin = int(attrs.get("first_iteration", 1)), int(attrs.get("thin", 1))
        return replace(cls.from_variables(variables, stats), start=start, thin=thin)

    def to_tree(self) -> xr.DataTree:
        import xarray as xr

        groups = {"posterior": to_dataset(self.to_variables())}
        groups["posterior"].attrs.update(first_iteration=self.start, thin=self.thin)
        if self.stats:
            groups["sample_stats"] = to_dataset(self.stats)
        return xr.DataTree.from_dict(groups)


def to_dataset(variables: Mapping[str, np.ndarray]) -> xr.Dataset:
    """Return an ArviZ group, with chains and draws indexed from 0 and elements from 1."""
    import xarray as xr

    arrays: dict[str, tuple[list[str], np.ndarray]] = {}
    coords: dict[str, np.ndarray] = {}
    for name, array in variables.items():
        stored = name.replace("/", STORED_SLASH)
        dims = [f"{stored}_dim_{i}" for i in range(array.ndim - 2)]
        arrays[stored] = (["chain", "draw", *dims], array)
        coords |= {"chain": np.arange(array.shape[0]), "draw": np.arange(array.shape[1])}
        coords |= {d: np.arange(1, n + 1) for d, n in zip(dims, array.shape[2:], strict=True)}
    return xr.Dataset(arrays, coords)


def _infer_array_shape(members: Sequence[str]) -> tuple[int, ...] | None:
    matches = [ELEMENT_PATTERN.fullmatch(name) for name in members]
    indices = {tuple(map(int, match[2].split(","))) for match in matches if match}
    if len(indices) < len(members) or len({len(index) for index in indices}) > 1:
        return None
    shape = tuple(max(axis) for axis in zip(*indices, strict=True))
    return shape if np.prod(shape, dtype=float) == len(indices) else None
