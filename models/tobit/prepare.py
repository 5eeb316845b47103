"""The data of the bundled implementations, in terms of the whitened parameter `z`.

With beta = beta_centre + beta_scale @ z, the distance from a row's mean up to its value or bound
is `gap - slope @ z`. README.md says why this is fast.
"""

import numpy as np

from crossbayes.authoring import EXACT, INTERVAL, Data, Posterior


def prepare(data: Data, posterior: Posterior) -> Data:
    k, side = data["k"], data["side"]
    centre, scale = posterior.guess
    fitted, slope = data["X"] @ centre[:k], data["X"] @ scale[:k]
    gap = data["y"] - fitted
    exact, tail, interval = side == EXACT, np.abs(side) == 1, side == INTERVAL

    # The zero rows keep the factor's shape fixed when few rows are exact.
    rows = np.column_stack([data["X"][exact], gap[exact]])
    factor = np.linalg.qr(np.vstack([rows, np.zeros((k + 1, k + 1))]), mode="r")
    mirror = -side[tail]
    return {
        "beta_centre": centre[:k],
        "beta_scale": scale[:k],
        "log_tau_centre": centre[k],
        "log_tau_scale": scale[k, k],
        "n_exact": int(exact.sum()),
        "exact_gap": factor[:, k],
        "exact_slope": factor[:, :k] @ scale[:k],
        "n_tail": int(tail.sum()),
        "tail_gap": mirror * gap[tail],
        "tail_slope": mirror[:, None] * slope[tail],
        "n_interval": int(interval.sum()),
        "interval_gap": gap[interval],
        "interval_slope": slope[interval],
        "interval_radius": (data["upper"][interval] - data["lower"][interval]) / 2,
    }
