"""A simulated meta-analysis. R gives the same from `set.seed`, then `rnorm` twice."""

from typing import Any

import numpy as np

from crossbayes.authoring import Dataset, RStream

from .study_data import build_dataset


def simulate_dataset(settings: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    se, mu, tau = np.array(settings["se"], dtype=float), settings["mu"], settings["tau"]
    stream = RStream(seed)
    theta = stream.rnorm(len(se), mu, tau)
    y = theta + se * stream.rnorm(len(se))
    return build_dataset(y, se, None, priors, mu=mu, tau=tau, theta=theta)
