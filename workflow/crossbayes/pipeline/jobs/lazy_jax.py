"""Keep JAX out of jobs that only use ArviZ."""

import importlib
import sys
from types import ModuleType


def remove_lazy_jax() -> None:
    """ArviZ leaves a stand-in for JAX, which SciPy and matplotlib would load to see its types."""
    importlib.import_module("arviz_stats")
    if type(sys.modules.get("jax")) is not ModuleType:
        sys.modules.pop("jax", None)
