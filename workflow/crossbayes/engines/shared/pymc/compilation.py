"""PyMC models compiled for nutpie, once for any number of datasets."""

from collections import Counter, UserDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt

from crossbayes.engines.shared.contract import Task
from crossbayes.engines.shared.numba.cache import enable_cache_checksums
from crossbayes.engines.shared.python_model import hash_values, load_python_model
from crossbayes.results.draws import add_suffix, merge_components
from crossbayes.utils.errors import FitError

# Marks the components of a complex variable within PyMC, where `z_real` may already be in use.
COMPONENT_MARKER = "#component"

# Imported without `cxx`, PyTensor's virtual machine loads no C extension from the cache, where a
# damaged one would crash the process. It evaluates only shapes and starts.
with pytensor.config.change_flags(cxx=""):
    import pytensor.link.c.cvm


class _ReadCountingData(UserDict[str, Any]):
    """Data that count how often a model reads each entry."""

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self.reads: Counter[str] = Counter()

    def __getitem__(self, name: str) -> Any:
        self.reads[name] += 1
        return super().__getitem__(name)


@dataclass(frozen=True)
class _Program:
    """A compiled model. `containers` names its replaceable data, and `constants` all others."""

    compiled: Any
    containers: list[str]
    constants: list[str]
    compiled_data: dict[str, Any]
    free_names: list[str]

    def can_reuse_for(self, data: dict[str, Any]) -> bool:
        def get_signature(dataset: dict[str, Any]) -> tuple[object, ...]:
            dtypes = [np.asarray(dataset[name]).dtype for name in self.containers]
            return *dtypes, hash_values({name: dataset[name] for name in self.constants})

        return get_signature(data) == get_signature(self.compiled_data)


_programs: dict[tuple[Path, str], _Program] = {}


@numba.njit
def _raise_shape_mismatch(actual: tuple[int, ...], expected: tuple[int, ...]) -> None:
    raise ValueError("cannot assign a slice from an array of another shape")


# Numba takes seconds to compile this error's message, which nutpie then discards.
@patch("numba.np.arrayobj.raise_with_shape_context", _raise_shape_mismatch, create=True)
# With fast math, code loaded from PyTensor's cache rounds differently from fresh code.
@pytensor.config.change_flags(numba__fastmath=False)
def compile_model(task: Task) -> tuple[Any, list[str]]:
    """Return the model for nutpie, and the names of its free variables."""
    enable_cache_checksums()
    function, data, fixed = load_python_model(task)
    if fixed is None:
        model = _build_model(function, data)
        deterministics = [variable.name for variable in model.deterministics]
        return _compile_real(model, deterministics), _list_free_names(model)
    key = (task.file, hash_values(fixed))
    if key not in _programs or not _programs[key].can_reuse_for(data):
        counting_data = _ReadCountingData(data)
        model = _build_model(function, counting_data)
        compiled, names = _compile_packed(model, data)
        constants = list(counting_data.reads - Counter(names))
        _programs[key] = _Program(compiled, names, constants, data, _list_free_names(model))
    compiled, names = _programs[key].compiled, _programs[key].containers
    if not names:
        return compiled, _programs[key].free_names
    packed = _pack_arrays([data[name] for name in names])
    # `with_data` does not update the function that draws the starts, which reads these variables.
    for variable in compiled.shared_var_keys:
        if variable.name in packed:
            variable.set_value(packed[variable.name])
    return compiled.with_data(**packed), _programs[key].free_names


def _list_free_names(model: pm.Model) -> list[str]:
    return [variable.name for variable in model.free_RVs]


def remove_component_markers(variables: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Rename the `variables` of a compiled model as `draws.split_complex` would name them."""
    return merge_components((n.removesuffix(COMPONENT_MARKER), v) for n, v in variables.items())


def _compile_real(model: pm.Model, deterministics: Sequence[str]) -> Any:
    """Compile `model` with each complex variable as two real ones, since nutpie stores doubles."""
    reported = _list_free_names(model)
    for variable in (model[name] for name in deterministics):
        if not variable.dtype.startswith("complex"):
            reported.append(variable.name)
            continue
        tensor = pt.as_tensor(variable, allow_xtensor_conversion=True)
        for suffix, component in (("_real", pt.real(tensor)), ("_imag", pt.imag(tensor))):
            name = add_suffix(variable.name, suffix) + COMPONENT_MARKER
            reported.append(pm.Deterministic(name, component, model=model).name)
    return nutpie.compile_pymc_model(model, var_names=reported)


def _build_model(function: Callable, data: Any) -> pm.Model:
    model = function(data)
    if discrete := model.discrete_value_vars:
        raise FitError(f"NUTS cannot sample the discrete '{discrete[0].name}'.", "Marginalize it.")
    return model


def _compile_packed(model: pm.Model, data: dict[str, Any]) -> tuple[Any, list[str]]:
    """Put all `pm.Data` in one array: nutpie compiles code for each, which it cannot cache."""
    containers = model.data_vars
    names = [variable.name for variable in containers]
    for name, variable in zip(names, containers, strict=True):
        if name not in data or not np.array_equal(variable.get_value(), data[name], equal_nan=True):
            raise FitError(
                f"With FIXED, write pm.Data('{name}', data['{name}']) and change nothing in it.",
                "Other datasets replace its value, so compute new arrays in `inputs(data)`.",
            )
    reported = [variable.name for variable in model.deterministics]
    packed = _pack_arrays([data[name] for name in names])
    values, layout = (pytensor.shared(array, name) for name, array in packed.items())
    views, offset = {}, 0
    for variable in containers:
        start, stop, *shape = (layout[offset + i] for i in range(2 + variable.ndim))
        view = values[start:stop].reshape(shape) if shape else values[start]
        views[variable] = view.astype(variable.dtype)
        offset += 2 + variable.ndim
    packed_model = pm.do(model, views)
    packed_model.check_bounds = model.check_bounds
    return _compile_real(packed_model, reported), names


def _pack_arrays(arrays: Sequence[Any]) -> dict[str, np.ndarray]:
    """Concatenate `arrays`. The layout has the start index, stop index and shape of each."""
    layout: list[int] = []
    stop = 0
    for array in arrays:
        start, stop = stop, stop + np.size(array)
        layout += [start, stop, *np.shape(array)]
    values = np.concatenate([np.empty(0), *map(np.ravel, arrays)], dtype=float)
    return {"packed_values": values, "packed_layout": np.array(layout, dtype=np.int64)}
