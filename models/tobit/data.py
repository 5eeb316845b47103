"""The data of a Tobit study."""

from typing import Any

from crossbayes.authoring import Dataset

from .simulate import simulate_dataset


def load(data: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    if not data.get("file"):
        return simulate_dataset(data["simulate"], priors, seed)
    # Deferred: these imports are slow, and a simulation does not need them.
    from crossbayes.authoring import load_model_frame

    from .regress import build_dataset

    return build_dataset(load_model_frame(data), priors)
