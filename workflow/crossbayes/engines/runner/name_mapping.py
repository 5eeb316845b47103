"""The variables of a run under the study's names, by the fit's `rename` and `derive`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from crossbayes.config.fit_plan import FitPlan
from crossbayes.engines.runner import renaming
from crossbayes.engines.runner.derivation import add_derived_draws, list_derive_sources
from crossbayes.engines.shared.contract import Run
from crossbayes.model.parameter_selection import (
    get_variable_name,
    is_excluded,
    to_portable_name,
)
from crossbayes.results.draws import Draws, build_element_names


def map_variables(
    variables: Mapping[str, np.ndarray], plan: FitPlan, data: Mapping[str, Any]
) -> Mapping[str, np.ndarray]:
    """Apply `plan.rename`, join single elements into arrays, and then apply `plan.derive`."""
    if not (plan.rename or plan.derive or any("[" in name for name in variables)):
        return variables
    draws = Draws.from_variables(variables)
    names = renaming.shift_zero_based_indices(renaming.rename_parameters(draws.names, plan.rename))
    return add_derived_draws(replace(draws, names=names), plan.derive, data).to_variables()


def list_sampled_names(run: Run, plan: FitPlan) -> list[str] | None:
    """Return `Record.sampled_names`. A BUGS node that is not monitored has no entry in `run`."""
    if run.sampled_names is None:
        return None
    elements: dict[str, list[str]] = {}
    if plan.rename or plan.exclude:  # only these can name single elements
        for name, draws in run.variables.items():
            array = name.partition("[")[0]
            elements.setdefault(array, []).extend(build_element_names(name, draws.shape[2:]))
    renamed = (
        renaming.rename_element(element, plan.rename)
        for name in run.sampled_names
        for element in elements.get(name, [name])
    )
    kept = (name for name in renamed if not is_excluded(name, plan.exclude))
    return list(dict.fromkeys(map(get_variable_name, kept)))


def list_derived_from(plan: FitPlan, variables: Iterable[str]) -> dict[str, list[str]]:
    """Return `Record.derived_from`, given the result of `map_variables`."""
    known = set(map(get_variable_name, variables))
    sources = list_derive_sources(plan.derive)
    return {name: sorted(known.intersection(names)) for name, names in sources.items()}


def list_mapping_inputs(plan: FitPlan) -> tuple[str, ...]:
    """Return the model file's variables, and the data, that `rename` and `derive` read."""
    operands = set().union(*list_derive_sources(plan.derive).values())
    return tuple(sorted(operands - _list_outputs(plan) | set(map(get_variable_name, plan.rename))))


def list_file_parameters(plan: FitPlan, data: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the variables of the model file that the study's `parameters` need."""
    if not plan.parameters:
        return ()
    outputs = _list_outputs(plan)
    unmapped = (name for name in plan.parameters if name not in outputs)
    data_names = set(map(to_portable_name, data))
    return (*unmapped, *(name for name in list_mapping_inputs(plan) if name not in data_names))


def _list_outputs(plan: FitPlan) -> set[str]:
    return set(map(to_portable_name, [*plan.rename.values(), *plan.derive]))
