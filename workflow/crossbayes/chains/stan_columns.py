"""The column names of CmdStan's CSV, mapped to real-valued variables.

A component of a complex number or tuple becomes a variable with a suffix, and all indices follow
the name: the column `t.3:2.1.imag` is `t_2_imag[3,1]`.
"""

import re
from collections.abc import Sequence

import numpy as np

COLUMN = re.compile(r"[^.:]+(?:[.:]\d+)*(?:\.real|\.imag)?")
INDEX = re.compile(r"\.(\d+)")


def get_element_name(column: str) -> str:
    """Return the name that `Draws` uses for `column`: `b.1.2` is `b[1,2]`."""
    if not COLUMN.fullmatch(column):
        return column
    name, index = _get_variable_name(column), ",".join(INDEX.findall(column))
    return f"{name}[{index}]" if index else name


def _get_variable_name(column: str) -> str:
    return re.sub("[.:]", "_", INDEX.sub("", column))


def index_columns(columns: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    """Return each variable's name, and an array of its shape that holds its indices in `columns`.

    `columns` must include every element of each variable.
    """
    groups: dict[str, dict[tuple[int, ...], int]] = {}
    for column_index, column in enumerate(columns):
        element = tuple(int(n) - 1 for n in INDEX.findall(column))
        groups.setdefault(INDEX.sub("", column), {})[element] = column_index
    variables = []
    for component, elements in groups.items():
        indices = np.empty([max(axis) + 1 for axis in zip(*elements, strict=True)], dtype=int)
        for element, column_index in elements.items():
            indices[element] = column_index
        variables.append((_get_variable_name(component), indices))
    return variables
