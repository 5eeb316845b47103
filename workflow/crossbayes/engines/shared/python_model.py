"""Load a PyMC or NumPyro model file. docs/engines.md describes its hooks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crossbayes.data.dataset import Data
from crossbayes.engines.shared.contract import Task
from crossbayes.model.hook_loader import load_hooks
from crossbayes.model.hooks import PythonModelHooks
from crossbayes.utils.files import hash_text


def load_python_model(task: Task) -> tuple[Callable[[Any], Any], Data, Data | None]:
    """Return the `model` function, its data, and their `FIXED` entries (None without `FIXED`)."""
    hooks = load_hooks(PythonModelHooks, task.file)
    data = hooks.inputs(task.data) if hooks.inputs else task.data
    fixed = None if hooks.FIXED is None else {name: data[name] for name in hooks.FIXED}
    return hooks.model, data, fixed


def hash_values(values: Data) -> str:
    """Hash every element, since NumPy's `repr` truncates and rounds a long array."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    return hash_text(*((name, array.dtype, array.tolist()) for name, array in arrays.items()))
