"""Fit one Bayesian model in several engines, and check that they found the same posterior."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `import crossbayes` stays instant.
    if name == "diagnostics":
        return import_module(f"{__name__}.diagnostics")
    if name == "compare_draws":
        return import_module(f"{__name__}.comparison.api").compare_draws
    if name in ("fit", "effects", "predict"):
        return getattr(import_module(f"{__name__}.regression.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
