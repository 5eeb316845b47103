"""A table with groups and a nonlinear term, for the multilevel model."""

import numpy as np
import pandas as pd

RNG = np.random.default_rng(4)
FRAME = pd.DataFrame(
    {
        "x": RNG.normal(size=120),
        "w": RNG.uniform(1, 5, 120),
        "g": np.repeat(list("abcdefghij"), 12),
        "h": np.tile([7, 8, 9], 40),
        "f": RNG.choice(["p", "q"], 120),
        "id": np.arange(120),
    }
)
FRAME["y"] = FRAME.x + np.sin(2 * FRAME.w) + np.repeat(RNG.normal(size=10), 12)
FRAME["y"] += RNG.normal(0, 0.3, 120)
