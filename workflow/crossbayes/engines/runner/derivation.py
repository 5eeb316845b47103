"""A fit's `derive`: further variables, computed from each draw."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossbayes.model.derive_expression import DeriveExpression
from crossbayes.model.parameter_selection import get_variable_name, to_portable_name
from crossbayes.results.draws import Draws, build_element_names
from crossbayes.utils.errors import FitError, suggest_choice

SCALAR = ("",)
# The values of a variable by index suffix, such as `[1,2]`. A scalar's suffix is empty.
type Elements = dict[str, np.ndarray]


def add_derived_draws(draws: Draws, derive: Mapping[str, str], data: Mapping[str, Any]) -> Draws:
    """Append each entry of `derive`. It may read `draws`, earlier entries, and `data`."""
    for name, text in derive.items():
        try:
            draws = _add_variable(draws, name, DeriveExpression(text), data)
        except FitError as error:
            raise error.replace(key=f"derive.{name}") from None
    return draws


def list_derive_sources(derive: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the variables and data that each derived variable reads, directly or not."""
    sources: dict[str, list[str]] = {}
    for name, text in derive.items():
        direct = set(map(get_variable_name, DeriveExpression(text).operands))
        variable = get_variable_name(name)
        indirect = (sources.get(operand, ()) for operand in (*direct, variable))
        sources[variable] = sorted(direct.union(*indirect))
    return sources


def _add_variable(
    draws: Draws, name: str, expression: DeriveExpression, data: Mapping[str, Any]
) -> Draws:
    columns = dict(zip(draws.names, np.moveaxis(draws.values, 2, 0), strict=True))
    variable = get_variable_name(name)
    if _select_elements(name, columns) or variable in map(to_portable_name, columns):
        hint = "Derive another name, or `rename` the fit's own first."
        raise FitError(f"the fit already has '{name}'.", hint)
    operands = {operand: _find_operand(operand, columns, data) for operand in expression.operands}
    if not any(_select_elements(operand, columns) for operand in operands):
        raise FitError("the expression uses no variable of the fit.", "Remove it.")
    suffixes = _get_common_suffixes(operands)
    if suffixes != SCALAR and "[" in name:
        raise FitError("the expression gives an array.", "Remove the index from the name.")
    values = {
        operand: np.stack([elements[s] for s in (SCALAR if "" in elements else suffixes)], axis=-1)
        for operand, elements in operands.items()
    }
    names = draws.names + tuple(name + suffix for suffix in suffixes)
    derived = expression.evaluate(values)
    return replace(draws, names=names, values=np.concatenate([draws.values, derived], axis=2))


def _select_elements(operand: str, columns: Mapping[str, np.ndarray]) -> Elements:
    """Return the `columns` of `operand`. A dot matches an underscore if no name matches exactly."""
    for convert in (str, to_portable_name):
        target = convert(operand)
        elements = {
            name[len(target) :]: values
            for name, values in columns.items()
            if convert(name) == target or convert(name).startswith(f"{target}[")
        }
        if elements:
            return elements
    return {}


def _find_operand(
    operand: str, columns: Mapping[str, np.ndarray], data: Mapping[str, Any]
) -> Elements:
    if elements := _select_elements(operand, columns):
        return elements
    data_columns = {
        element: value
        for name, array in data.items()
        if to_portable_name(name) == get_variable_name(operand)
        for element, value in zip(
            build_element_names(name, np.shape(array)), np.ravel(array).astype(float), strict=True
        )
    }
    if elements := _select_elements(operand, data_columns):
        return elements
    known = columns if "[" in operand else dict.fromkeys([*map(get_variable_name, columns), *data])
    cause = f"the fit has no '{operand}', after any `rename`, and neither have the data."
    raise FitError(cause, suggest_choice(operand, known))


def _get_common_suffixes(operands: Mapping[str, Elements]) -> tuple[str, ...]:
    arrays = [(name, elements) for name, elements in operands.items() if "" not in elements]
    if not arrays:
        return SCALAR
    first_name, first = arrays[0]
    for name, elements in arrays:
        if elements.keys() != first.keys():
            cause = f"'{first_name}' and '{name}' have different shapes."
            raise FitError(cause, "Combine arrays of one shape, scalars, or single elements.")
    return tuple(first)
