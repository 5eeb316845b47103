"""A simulated Student t sample."""

from typing import Any

import numpy as np

from crossbayes.authoring import Dataset, build_sample_dataset, derive_seed


def simulate_dataset(settings: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    mu, sigma, nu = settings["mu"], settings["sigma"], settings["nu"]
    y = mu + sigma * np.random.default_rng(derive_seed(seed, "data")).standard_t(nu, settings["n"])
    return build_sample_dataset(y, priors, mu=mu, tau=sigma**-2, nu=nu)
