"""The declaration of a model's parameter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    """A continuous parameter.

    Args:
        shape: The shape of one value. By default, a scalar.
        lower, upper: The exclusive bounds of every element.
        labels: The elements' names, instead of `name[1]`, `name[2]`, ...
        shown: If False, it is stored with the draws but omitted from tables and figures.
    """

    shape: tuple[int, ...] = ()
    lower: float = -math.inf
    upper: float = math.inf
    labels: Sequence[str] | None = None
    shown: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.shape, tuple):  # as NumPy allows
            shape = self.shape if isinstance(self.shape, list) else [self.shape]
            object.__setattr__(self, "shape", tuple(shape))
