"""The data of a multilevel study."""

from typing import Any

from crossbayes.authoring import Dataset, load_model_frame

from .regress import build_dataset
from .simulate import simulate_dataset


def load(data: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    if data["simulate"]:
        return simulate_dataset(data["simulate"], priors, seed)
    return build_dataset(load_model_frame(data), priors)
