"""R's default random stream, so that simulated data equal those of an R script."""

import numpy as np
from scipy.special import ndtri

STATE_WORDS = 624
DISCARDED_STEPS = 51
UINT32_SCALE = 2.3283064365386963e-10  # R's constant for 2⁻³²


class RStream:
    """`runif` and `rnorm` after `set.seed(seed)`, with R's defaults: MT19937 and inversion."""

    def __init__(self, seed: int) -> None:
        # R fills the state by s ← 69069·s + 1 (mod 2³²), here in closed form.
        powers = np.full(DISCARDED_STEPS + STATE_WORDS, 69069, np.uint32).cumprod(dtype=np.uint32)
        sums = powers.cumsum(dtype=np.uint32) - powers + np.uint32(1)
        key = (powers * np.uint32(seed % 2**32) + sums)[DISCARDED_STEPS:]
        self._mt19937 = np.random.MT19937(0)
        self._mt19937.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": len(key)}}

    def runif(self, n: int, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        uniform = self._mt19937.random_raw(n) * UINT32_SCALE
        # R never returns 0.
        return low + (high - low) * np.where(uniform > 0, uniform, 0.5 * 2.328306437080797e-10)

    def rnorm(self, n: int, mean: float | np.ndarray = 0.0, sd: float = 1.0) -> np.ndarray:
        high_bits, low_bits = self.runif(2 * n).reshape(n, 2).T
        return mean + sd * ndtri((np.floor(2**27 * high_bits) + low_bits) / 2**27)
