"""A simulated normal sample. R gives the same from `set.seed`, then `rnorm`."""

from typing import Any

from crossbayes.authoring import Dataset, RStream, build_sample_dataset


def simulate_dataset(settings: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    mu, sigma = settings["mu"], settings["sigma"]
    y = RStream(seed).rnorm(settings["n"], mu, sigma)
    return build_sample_dataset(y, priors, mu=mu, sigma=sigma)
