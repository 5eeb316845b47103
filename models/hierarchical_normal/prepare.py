"""Proper priors for the BUGS implementations: a flat prior becomes one far wider than the data."""

import numpy as np

from crossbayes.authoring import Data, Posterior

FLAT_PRIOR_SCALE_FACTOR = 1e6


def prepare(data: Data, posterior: Posterior) -> Data:
    flat_scale = FLAT_PRIOR_SCALE_FACTOR * (np.abs(data["y"]) + data["se"]).max()
    scales = {"mu_precision": data["mu_sd"], "tau_precision": data["tau_scale"]}
    return {
        name: (scale if scale < np.inf else flat_scale) ** -2.0 for name, scale in scales.items()
    }
