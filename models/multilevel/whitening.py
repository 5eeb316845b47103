"""From the sampled `z` to the varying coefficients `u`, for PyMC and NumPyro. See README.md.

Each name indexed by batch holds a vector over that batch's groups, so all groups move at once.
"""

from typing import Any

import numpy as np


def transform_varying_coefficients(
    z: Any, sd: Any, partial: Any, data: dict[str, Any], xp: Any
) -> tuple[Any, Any]:
    """Return `u`, and its log prior with the Jacobian from `z`. `xp` is the array namespace."""
    batches = range(data["q"])
    members = [slice(data["first"][a] - 1, data["last"][a]) for a in batches]
    remaining = [range(a, a + data["reach"][a] + 1) for a in batches]  # of a's term

    # z is rescaled in directions confounded with other terms, as u's mean is with the intercept.
    prior_information = data["slack_weights"] @ sd**-2
    stretch = xp.sqrt((1 + prior_information) / (data["slack_information"] + prior_information))
    z = data["z_centre"] + z + ((stretch - 1) * (data["slack"] @ z)) @ data["slack"]

    # root @ (one group's coefficients) is standard normal under the prior.
    root = [np.eye(data["q"])[a] / sd[a] for a in batches]
    for p, (a, b) in enumerate(zip(data["earlier"] - 1, data["later"] - 1, strict=True)):
        root[b] = (root[b] - partial[p] * root[a]) / xp.sqrt(1 - partial[p] ** 2)

    # Each group's precision is the prior's plus the data's. Elimination makes it triangular.
    precision = {
        (a, b): sum(root[c][a] * root[c][b] for c in remaining[b])
        + data["information"][b - a, members[a]]
        for a in batches
        for b in remaining[a]
    }
    for a, b in precision:
        for c in remaining[b] if a < b else ():
            precision[b, c] -= precision[a, b] * precision[a, c] / precision[a, a]
    u: dict[int, Any] = {}
    for a in reversed(batches):
        offset = sum(precision[a, b] * u[b] for b in remaining[a][1:])
        u[a] = (z[members[a]] * xp.sqrt(precision[a, a]) - offset) / precision[a, a]

    log_prior = xp.log(stretch).sum()
    for b in batches:
        standardised = sum(root[b][a] * u[a] for a in batches if b in remaining[a])
        log_prior += (xp.log(root[b][b]) - (standardised**2 + xp.log(precision[b, b])) / 2).sum()
    return xp.concatenate([u[a] for a in batches]), log_prior
