"""Build the data, starts and monitors of a BUGS file, and sample it through an R script."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crossbayes.engines.shared.bugs.dialects import check_bounds
from crossbayes.engines.shared.bugs.parser import BugsSource, read_bugs_source
from crossbayes.engines.shared.bugs.starts import build_latent_starts, plan_starts
from crossbayes.engines.shared.contract import Run, Task
from crossbayes.engines.shared.r.worker import send_request
from crossbayes.model.hooks import Values
from crossbayes.model.parameter_selection import get_variable_name, to_portable_name
from crossbayes.results.draws import build_element_names
from crossbayes.utils.errors import FitError

MAX_VALUES = 200_000_000  # of all monitored nodes, over all chains and kept draws


@dataclass(frozen=True)
class BugsInputs:
    source: BugsSource
    data: Values  # NaN marks a missing value
    starts: list[Values]  # one per chain
    monitors: list[str]
    available_names: list[str]  # of all data, including those that the file does not use
    start_plan: dict[str, Any] | None  # for the unobserved nodes that `starts` lacks
    sampled_names: list[str]


def build_bugs_inputs(task: Task) -> BugsInputs:
    source, hooks = read_bugs_source(task.file), task.model.bugs
    available = task.data | (hooks.inputs(task.data) if hooks.inputs else {})
    used = {name: np.asarray(available[name], float) for name in available if name in source.names}
    unobserved = source.stochastic - {name for name in used if not np.isnan(used[name]).any()}
    # A node that the file computes takes precedence over complete data of the same name.
    data = {
        name: array
        for name, array in used.items()
        if array.size and (name not in source.computed - source.stochastic or np.isnan(array).any())
    }
    check_bounds(task.file, source, unobserved)
    _reject_observed_parameters(task, source, data)
    _reject_ineffective_intervals(task, source, available)
    starts, sampled = [], unobserved - source.computed
    for seed in task.seeds:
        rng = np.random.default_rng([seed, 1])
        start = _rename_starts(_build_parameter_starts(task, seed), task.rename, sampled)
        start |= hooks.starts(available, start, rng) if hooks.starts else {}
        start |= build_latent_starts(source, data, rng)
        starts.append({name: np.asarray(start[name]) for name in start if name in sampled})
    monitors = _select_monitors(task, source, unobserved)
    start_plan = plan_starts(source, unobserved - starts[0].keys())
    free = unobserved - source.find_computed_observations()
    sampled_names = [name for name in source.parents if name in free]
    return BugsInputs(source, data, starts, monitors, list(available), start_plan, sampled_names)


def run_bugs_script(script: Path, task: Task, inputs: BugsInputs, **request: Any) -> Run:
    """Sample `inputs` with `script`, which returns each chain's nodes as (..., draw) arrays."""
    sampling = task.sampling
    request.setdefault("model", inputs.source.text)
    request |= {
        "data": inputs.data,
        "starts": inputs.starts,
        "start_plan": inputs.start_plan,
        "monitors": inputs.monitors,
        "seeds": task.seeds,
        "burn_in": sampling.burn_in,
        "thin": sampling.thin,
        "kept": sampling.kept,
        "threads": task.threads,
        "max_monitored": MAX_VALUES // (sampling.kept * sampling.chains),
    }
    try:
        reply = send_request(script, request)
    except FitError as error:
        if "Unknown variable" in error.cause:  # JAGS's own message, which nimble.R copies
            error.hint = f"The data are named {', '.join(inputs.available_names)}."
        raise error.replace(file=task.file.name) from None
    variables: Values = {}
    for name in inputs.monitors:
        draws = np.stack([np.moveaxis(chain[name], -1, 0) for chain in reply["chains"]])
        variables |= _select_unobserved(name, draws, inputs)
    seconds = reply["compile_seconds"], reply["sampling_seconds"]
    return Run(
        variables, {}, *seconds, warnings=reply["warnings"], sampled_names=inputs.sampled_names
    )


def _reject_observed_parameters(task: Task, source: BugsSource, data: Values) -> None:
    """BUGS treats any node whose name is in `data` as observed, and would not sample it."""
    allowed = task.model.bugs.OBSERVED
    parameters = task.posterior.parameters if task.posterior else task.parameters
    for name in sorted(source.stochastic & data.keys()):
        if allowed is not None:
            is_parameter = name not in allowed
        else:
            # An array with missing values may be partly a parameter. A node with no stochastic
            # ancestor is uninformative as an observation, so its distribution must be a prior.
            is_prior = not source.depends_on(name, source.stochastic)
            is_complete = not np.isnan(data[name]).any()
            is_listed = to_portable_name(name) in parameters
            is_parameter = is_complete and (is_prior or is_listed or name in task.counted)
        if is_parameter:
            choice = f" The data that may be observed are {', '.join(allowed)}." if allowed else ""
            raise FitError(
                f"{task.file.name} gives '{name}' a distribution, but the data have that name "
                f"too, which would fix its value. Rename the node.{choice}"
            )


def _reject_ineffective_intervals(task: Task, source: BugsSource, data: dict[str, Any]) -> None:
    """`dinterval` censors only missing values, so it has no effect on a complete column."""
    for latent in {rule.latent for rule in source.intervals} & data.keys() - source.computed:
        column = np.asarray(data[latent], dtype=float)
        for name, values in data.items():
            if np.shape(values) == column.shape and not np.isnan(column).any():
                is_missing = np.isnan(values)
                if is_missing.any() and (values == column)[~is_missing].all():
                    raise FitError(
                        f"{task.file.name} censors '{latent}' with dinterval, but it has no "
                        f"missing value, so every row would count as exact. Use '{name}'."
                    )


def _build_parameter_starts(task: Task, seed: int) -> Values:
    """Return starts for each name that a file might sample: parameters, labels, derived values."""
    start = task.start(seed)
    if task.posterior is None:
        return start
    point = task.posterior.flatten({name: value[None] for name, value in start.items()})
    names, values = task.posterior.with_derived(point)
    return dict(zip(names, values[0], strict=True)) | start


def _rename_starts(start: Values, rename: Mapping[str, str], nodes: set[str]) -> Values:
    """Return `start`, which has the study's names, under the file's names of `nodes`."""
    renamed = {node for node in nodes if to_portable_name(node) in map(get_variable_name, rename)}
    targets = {to_portable_name(old): new for old, new in rename.items()}
    result = {name: value for name, value in start.items() if name not in renamed}
    for node in sorted(renamed):
        if (target := targets.get(to_portable_name(node), "")) in start:
            result[node] = start[target]
    return result


def _select_monitors(task: Task, source: BugsSource, unobserved: set[str]) -> list[str]:
    varying = [
        name
        for name in source.parents
        if name in unobserved or (name in source.computed and source.depends_on(name, unobserved))
    ]
    mapped = {name for name in varying if to_portable_name(name) in task.mapping_inputs}
    if task.posterior is None:
        listed = {name for name in varying if to_portable_name(name) in task.parameters}
        if not listed or len(listed) < len(set(task.parameters)):
            return varying
        return [name for name in varying if name in listed | mapped]
    # Scalars are cheap, and the model's `recover` may compute a parameter from one.
    required = {*task.posterior.parameters, *(n.split("[")[0] for n in task.posterior.names)}
    required |= mapped
    return [name for name in varying if name in required or name not in source.indexed] or varying


def _select_unobserved(name: str, draws: np.ndarray, inputs: BugsInputs) -> Values:
    """Return the `draws` of node `name`, without its observed and undefined elements."""
    if name not in inputs.source.indexed and draws.shape[2:] == (1,):
        draws = draws[:, :, 0]
    flat = draws.reshape(*draws.shape[:2], -1)
    is_sampled = ~np.isnan(flat).all(axis=(0, 1))
    if name in inputs.data:
        is_sampled &= np.isnan(inputs.data[name]).ravel()
    if is_sampled.all() or not is_sampled.any():
        return {name: draws}
    labels = build_element_names(name, draws.shape[2:])
    return {labels[index]: flat[:, :, index] for index in np.flatnonzero(is_sampled)}
