"""Dispersed starts for the nodes that only the BUGS implementations have."""

import numpy as np
from scipy.special import logit

from crossbayes.authoring import Data, Values


def starts(data: Data, start: Values, rng: np.random.Generator) -> Values:
    angle = np.arctan(start["tau"] * np.sqrt(data["tau_precision"]))
    return {
        "tau_logit": logit(angle / (np.pi / 2)),
        "eta": (start["theta"] - start["mu"]) / start["tau"],
    }
