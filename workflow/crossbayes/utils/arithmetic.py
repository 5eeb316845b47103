"""The operators and functions that formulas and `derive` expressions share.

Every function accepts complex numbers, for complex-step differentiation.
"""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np


def _compute_power(base: Any, exponent: Any) -> Any:
    """A root is not differentiable at 0, where the complex step would give a huge finite value."""
    result = np.power(base, exponent)
    if np.iscomplexobj(base):
        result.imag[(base.real == 0) & (base.imag != 0) & (np.real(exponent) < 1)] = np.nan
    return result


MATH_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "abs": lambda x: x * np.sign(x.real),
    "sqrt": lambda x: _compute_power(x, 0.5),
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sin", "cos")},
}
ARITHMETIC: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: _compute_power, ast.USub: np.negative, ast.UAdd: np.positive},
}
