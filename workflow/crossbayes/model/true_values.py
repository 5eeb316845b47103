"""The true parameter values of a simulated dataset, by their labels in the tables."""

from typing import Any

import numpy as np

from crossbayes.model.posterior import Posterior
from crossbayes.results.draws import Draws


def label_true_values(truth: dict[str, Any], posterior: Posterior | None) -> dict[str, float]:
    if posterior and truth.keys() >= posterior.parameters.keys():
        point = posterior.flatten({name: np.array([value]) for name, value in truth.items()})
        names, values = posterior.with_derived(point)
        return dict(zip(names, values[0].tolist(), strict=True))
    if not truth:
        return {}
    flat = Draws.from_variables({name: np.array([[value]]) for name, value in truth.items()})
    return dict(zip(flat.names, flat.pooled[0].tolist(), strict=True))
