"""The data of a Student t study."""

from typing import Any

from crossbayes.authoring import Dataset, build_sample_dataset, read_sample

from .simulate import simulate_dataset


def load(data: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    if data["simulate"]:
        return simulate_dataset(data["simulate"], priors, seed)
    return build_sample_dataset(read_sample(data), priors)
