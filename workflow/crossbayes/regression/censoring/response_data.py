"""The censoring codes, and the model data that describe a censored response."""

import numpy as np

from crossbayes.data.dataset import Data

LEFT, EXACT, RIGHT, INTERVAL = -1, 0, 1, 2


def classify_censoring(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Return each row's code. An exact value has equal bounds, and an open end is infinite."""
    conditions = [lower == upper, np.isneginf(lower), np.isposinf(upper)]
    return np.select(conditions, [EXACT, LEFT, RIGHT], INTERVAL)


def build_response_data(lower: np.ndarray, upper: np.ndarray) -> Data:
    """Return the data of bounds `lower` and `upper`. `y` is a row's value, limit or midpoint."""
    side = classify_censoring(lower, upper)
    y = np.where(side == LEFT, upper, lower)
    y = np.where(side == INTERVAL, (y + upper) / 2, y)
    censored = (side != EXACT).astype(int)
    return {"n": len(y), "y": y, "censored": censored, "side": side, "lower": lower, "upper": upper}
