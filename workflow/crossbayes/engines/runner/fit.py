"""Run one engine on one dataset, and label its draws with the model's parameter names."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from crossbayes import __version__
from crossbayes.config.fit_plan import FitPlan
from crossbayes.data.dataset import COUNTED_KEY, Data, select_numeric
from crossbayes.engines import find_engine
from crossbayes.engines.runner import name_mapping
from crossbayes.engines.shared.contract import Run, Stopwatch, Task
from crossbayes.engines.shared.warning_capture import log_warnings, summarize_warnings
from crossbayes.model import parameter_selection
from crossbayes.model.error_context import add_error_context
from crossbayes.model.loader import ModelSpec
from crossbayes.model.posterior import Posterior
from crossbayes.results.draws import Draws, build_element_names, split_complex
from crossbayes.results.fit import Fit, Record
from crossbayes.results.provenance.content_hash import hash_content
from crossbayes.utils.errors import FitError
from crossbayes.utils.files import hash_text
from crossbayes.utils.hardware import describe_machine
from crossbayes.utils.seeds import derive_seed


def run_fit(
    plan: FitPlan, model: ModelSpec, data: Data, seed: int, threads: int = 1, probe: bool = False
) -> Fit:
    """Fit `data` with the study's `seed`, or raise FitError. `probe` adds the density probe."""
    with add_error_context(model.directory, Path(plan.file or model.directory)):
        with (preparing := Stopwatch()).measure_time():
            task = make_task(plan, model, data, seed, threads)
        with log_warnings(plan.name) as messages:
            run = find_engine(plan.engine).sample(task)
            messages.extend(run.warnings)
        fit = _build_fit(plan, task, replace(run, warnings=messages), seed, preparing.seconds)
    # The probe uses the study's `data`, even if `plan.shortcut` changed the fit's.
    return _add_probe(fit, run, plan, task, Posterior.from_model(model, data)) if probe else fit


def _add_probe(fit: Fit, run: Run, plan: FitPlan, task: Task, posterior: Posterior | None) -> Fit:
    from crossbayes.engines.density_check.check import PROBE_GROUP
    from crossbayes.engines.density_check.probe import probe_density

    if run.open_log_density is None or posterior is None:
        return fit

    def convert_to_points(variables: Mapping[str, np.ndarray]) -> np.ndarray:
        chain = {name: values[None] for name, values in variables.items()}
        mapped = name_mapping.map_variables(chain, plan, task.data)
        return posterior.extract_points(label_draws(mapped, posterior))

    dataset = probe_density(run.open_log_density, posterior, convert_to_points)
    return replace(fit, extras={**fit.extras, PROBE_GROUP: dataset})


def make_task(plan: FitPlan, model: ModelSpec, data: Data, seed: int, threads: int = 1) -> Task:
    if plan.shortcut:
        data = model.shortcuts.SHORTCUTS[plan.shortcut](data)
    posterior = Posterior.from_model(model, data)
    prepared = model.prepare.prepare(data, posterior) if model.prepare.prepare else {}
    chains = range(1, plan.sampling.chains + 1)
    numeric = select_numeric(data | prepared)
    return Task(
        model=model,
        file=Path(plan.file or model.directory),
        data=numeric,
        posterior=posterior,
        sampling=plan.sampling,
        seeds=[derive_seed(seed, "fit", plan.name, "chain", chain) for chain in chains],
        options=find_engine(plan.engine).options(**plan.options),
        threads=min(threads, plan.sampling.chains),
        parameters=name_mapping.list_file_parameters(plan, numeric),
        counted=tuple(data.get(COUNTED_KEY, ())),
        rename=plan.rename,
        mapping_inputs=name_mapping.list_mapping_inputs(plan),
    )


def build_record(plan: FitPlan, seed: int) -> Record:
    """Return the record of `plan` with the fields that are known before it runs."""
    engine = find_engine(plan.engine)
    options = plan.options | plan.model_dump(include={"rename", "derive"})
    if not engine.samples:
        return Record(engine=plan.engine, kind=engine.kind, settings=options)
    source_hash = hash_content(Path(plan.file), engine.language) if plan.file else None
    return Record(
        engine=plan.engine,
        kind=engine.kind,
        seed=seed,
        coding=hash_text(source_hash, plan.shortcut) if plan.file else None,
        versions={"crossbayes": __version__, **engine.versions()},
        machine=describe_machine(),
        settings=plan.sampling.model_dump() | options,
        remedies=plan.remedies,
    )


def _build_fit(plan: FitPlan, task: Task, run: Run, seed: int, prepare_seconds: float) -> Fit:
    record, posterior = build_record(plan, seed), task.posterior
    if record.seed is not None and record.kind == "mcmc":
        record.settings["chain_seeds"] = task.seeds
    record.settings |= run.settings
    record.warnings = summarize_warnings(run.warnings)
    record.compile_seconds = run.compile_seconds
    if run.sampling_seconds is not None:
        # The model's `prepare` speeds up the engine, so its time is part of the cost.
        record.sampling_seconds = run.sampling_seconds + prepare_seconds
    record.sampled_names = name_mapping.list_sampled_names(run, plan)
    variables = name_mapping.map_variables(run.variables, plan, task.data)
    record.derived_from = name_mapping.list_derived_from(plan, variables)
    draws = label_draws(variables, posterior) if posterior else _select_draws(variables, plan)
    _require_finite_draws(draws, record)
    if posterior:
        draws = _add_predictions(draws, posterior, derive_seed(seed, "fit", plan.name, "predict"))
    first, thin = run.numbering or (plan.sampling.burn_in + 1, plan.sampling.thin)
    draws = replace(draws, stats=run.stats, start=first, thin=thin)
    hidden = dict.fromkeys(_list_hidden_names(draws, posterior, plan))
    shown = _remove_names(draws, hidden)
    extras = {}
    if run.normal and posterior:
        extras["normal"] = _summarise_normal(posterior, *run.normal)
    return Fit(plan.name, record, shown, draws.select(hidden) if hidden else None, extras)


def _select_draws(variables: Mapping[str, np.ndarray], plan: FitPlan) -> Draws:
    draws = Draws.from_variables(parameter_selection.select_variables(variables, plan.parameters))
    excluded = {name for name in draws.names if parameter_selection.is_excluded(name, plan.exclude)}
    return _remove_names(draws, excluded) if excluded else draws


def _remove_names(draws: Draws, names: Collection[str]) -> Draws:
    if not (kept := [name for name in draws.names if name not in names]):
        raise FitError("no variable is left to report.", "Shorten the list.", key="exclude")
    return draws.select(kept)


def _require_finite_draws(draws: Draws, record: Record) -> None:
    if not (names := [name for name in draws.names if not np.isfinite(draws[name]).all()]):
        return
    if (variable := parameter_selection.get_variable_name(names[0])) in record.derived_from:
        hint = "Check for a division by 0, and for a root or logarithm of a negative value."
        raise FitError("some values are missing or infinite.", hint, key=f"derive.{variable}")
    raise FitError(f"The engine gave missing or infinite draws of {', '.join(names[:5])}.")


def label_draws(variables: Mapping[str, np.ndarray], posterior: Posterior) -> Draws:
    """Return the parameters in `variables` under the model's labels, and the derived values."""
    recover = posterior.density.recover
    reported = split_complex({**(recover(variables) if recover else {}), **variables})
    columns = [_extract_parameter(name, reported, posterior) for name in posterior.parameters]
    points = np.concatenate(columns, axis=2)
    names, values = posterior.with_derived(points.reshape(-1, posterior.size))
    return Draws(tuple(names), values.reshape(*points.shape[:2], -1))


def _extract_parameter(
    name: str, reported: Mapping[str, np.ndarray], posterior: Posterior
) -> np.ndarray:
    """Return `name` as (chain, draw, element), from one array or from an entry per element."""
    shape, labels = posterior.parameters[name].shape, posterior.labels[name]
    for elements in (labels, build_element_names(name, shape)):
        if all(e in reported and reported[e].ndim == 2 for e in elements):
            return np.stack([reported[element] for element in elements], axis=2).astype(float)
    if name not in reported:
        raise FitError(
            f"The fit has no parameter '{name}'. It has {', '.join(list(reported)[:12])}.",
            f"Rename one of them to '{name}', or compute it, with the fit's `rename` or `derive`.",
        )
    array = np.asarray(reported[name], dtype=float)
    if [n for n in array.shape[2:] if n != 1] != [n for n in shape if n != 1]:
        raise FitError(f"'{name}' has the shape {array.shape[2:]}, and the model's has {shape}.")
    return array.reshape(*array.shape[:2], -1)


def _list_hidden_names(draws: Draws, posterior: Posterior | None, plan: FitPlan) -> list[str]:
    if posterior is None:
        return parameter_selection.find_constant_elements(draws)
    find_listed = partial(
        parameter_selection.find_listed_names, draws.names, labels=posterior.labels
    )
    hidden = posterior.hidden
    if plan.parameters:
        listed = set(find_listed(plan.parameters, key="parameters"))
        hidden = [name for name in draws.names if name not in listed]
    return [*hidden, *find_listed(plan.exclude, key="exclude")] if plan.exclude else hidden


def _add_predictions(draws: Draws, posterior: Posterior, seed: int) -> Draws:
    """Append one draw from the model's `predict`, if it has one, for each posterior draw."""
    if posterior.density.predict is None:
        return draws
    values, shape = posterior.unflatten(posterior.extract_points(draws)), draws.values.shape[:2]
    new = posterior.density.predict(values, posterior.data, np.random.default_rng(seed))
    extra = Draws.from_variables({name: x.reshape(*shape, *x.shape[1:]) for name, x in new.items()})
    return Draws(draws.names + extra.names, np.concatenate([draws.values, extra.values], axis=2))


def _summarise_normal(posterior: Posterior, mode: np.ndarray, scale: np.ndarray) -> xr.Dataset:
    """Return the mode and sd of each quantity, by the delta method for derived ones."""
    step = 1e-4
    names, centre = posterior.with_derived(mode[None])
    forward, backward = (posterior.with_derived(mode + s * scale.T)[1] for s in (step, -step))
    gradients = np.hstack([scale.T, (forward - backward)[:, posterior.size :] / (2 * step)])
    columns = {"mode": centre[0], "sd": np.linalg.norm(gradients, axis=0)}
    normal = xr.Dataset({k: ("parameter", v) for k, v in columns.items()}, {"parameter": names})
    # A step function such as `mu > 0` has zero gradient, so it is summarised from its draws.
    return normal.isel(parameter=columns["sd"] > 0)
