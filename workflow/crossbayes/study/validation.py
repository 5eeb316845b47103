"""Validation of a study against its model and engines, before any job starts."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from crossbayes.config.fit_plan import FitPlan
from crossbayes.config.loader import validate_settings
from crossbayes.config.sampling import Sampling
from crossbayes.config.schema import Settings
from crossbayes.config.simulation_grid import Grid, check_simulation
from crossbayes.config.study import FitSpec, Study
from crossbayes.engines import find_engine, list_engine_names
from crossbayes.model.loader import ModelSpec, find_model
from crossbayes.model.parameter_selection import to_portable_name
from crossbayes.study.checked import CheckedStudy
from crossbayes.utils.errors import UserError, suggest_choice

RESERVED_FIT = "exact"


def check_study(
    settings: dict[str, Any], directory: Path, data_schema: type[Settings] | None = None
) -> CheckedStudy:
    """Validate `settings`, whose paths are relative to `directory`.

    `data_schema` replaces the model's schema of the `data` block, for data that are not in a file.
    """
    study = validate_settings(Study, settings, "", directory)
    model = find_model(study.model, directory)
    data = validate_settings(
        data_schema or model.settings.Data, study.data, "data", directory, study.data
    )
    priors = validate_settings(model.settings.Priors, study.priors, "priors", directory, study.data)
    blocks = {"data": data.model_dump(mode="json"), "priors": priors.model_dump(mode="json")}
    study = study.model_copy(update={"model": str(model.directory), **blocks})
    _check_names(study.fits)
    _check_reference(study, model)
    _check_exclude(study)
    make_grid = partial(build_grid, model, study.data, study.calibration, directory)
    study = check_simulation(study, make_grid)
    plans = [plan_fit(spec, study, model, directory) for spec in study.fits]
    missing = {p.name: reason for p in plans if (reason := find_engine(p.engine).missing())}
    if missing and (not study.skip_missing_engines or len(missing) == len(plans)):
        name, reason = next(iter(missing.items()))
        raise UserError(f"the engine is not installed: {reason}.", key=f"fits.{name}")
    if study.reference in missing:
        cause = f"the engine of '{study.reference}' is not installed: {missing[study.reference]}."
        raise UserError(cause, "The reference cannot be left out.", key="reference")
    installed = [plan for plan in plans if plan.name not in missing]
    return CheckedStudy(settings=study, fits=installed, skipped_fits=missing)


def build_grid(
    model: ModelSpec, data: dict[str, Any], calibration: bool, directory: Path = Path()
) -> Grid:
    validate_data = partial(validate_settings, model.settings.Data, key="data", directory=directory)
    return Grid(data, validate_data, calibration, model.settings.DRAWN_FROM_PRIOR)


def _check_names(fits: list[FitSpec]) -> None:
    # Case is ignored because some file systems ignore it.
    for name, count in Counter(fit.name.casefold() for fit in fits).items():
        if count > 1:
            raise UserError(f"{count} fits are named '{name}'.", "Give each a `name`.", key="fits")
        if name == RESERVED_FIT:
            raise UserError(f"'{name}' names the exact posterior.", "Change `name`.", key="fits")


def _check_reference(study: Study, model: ModelSpec) -> None:
    if (name := study.reference) is None:
        return
    engines = {fit.name: fit.engine for fit in study.fits}
    if study.replicates:
        cause = "a simulation study judges its fits against the true values."
        raise UserError(cause, "Remove `reference` or `replicates`.", key="reference")
    if model.get_source_path("density").is_file():
        cause = f"the model '{model.name}' has a density.py, which is the reference."
        raise UserError(cause, "Remove `reference`.", key="reference")
    if name not in engines:
        raise UserError(
            f"there is no fit '{name}'.", suggest_choice(name, engines), key="reference"
        )
    # `plan_fit` reports an unknown engine.
    if engines[name] in list_engine_names() and find_engine(engines[name]).kind != "mcmc":
        cause = f"'{name}' is an approximation."
        raise UserError(cause, "Name an MCMC fit, or imported draws.", key="reference")


def _check_exclude(study: Study) -> None:
    for name in study.exclude:
        if to_portable_name(name) in map(to_portable_name, study.parameters):
            cause = f"`parameters` lists '{name}' too."
            raise UserError(cause, "Remove it from one of them.", key="exclude")


def _check_mapping(spec: FitSpec) -> None:
    for old, new in spec.rename.items():
        if not new.strip():
            key = f"fits.{spec.name}.rename.{old}"
            raise UserError("the name is empty.", "To drop it, use the study's `exclude`.", key=key)
    if not spec.derive:
        return
    from crossbayes.model.derive_expression import VARIABLE, DeriveExpression  # imports SciPy

    for name, text in spec.derive.items():
        try:
            if not VARIABLE.fullmatch(name) or " " in name:
                raise UserError(
                    "this is not a name.", "Write `NAME: EXPRESSION`, as in `b[1]: -a`."
                )
            DeriveExpression(text)
        except UserError as error:
            raise error.replace(key=f"fits.{spec.name}.derive.{name}") from None


def plan_fit(spec: FitSpec, study: Study, model: ModelSpec, directory: Path) -> FitPlan:
    key = f"fits.{spec.name}"
    if spec.engine not in list_engine_names():
        hint = suggest_choice(spec.engine, list_engine_names())
        raise UserError(f"unknown engine '{spec.engine}'.", hint, key=key)
    engine = find_engine(spec.engine)
    known_keys = [*FitSpec.model_fields, *engine.options.model_fields]
    for option in spec.options:
        if option not in known_keys:
            raise UserError(f"unknown key '{option}'.", suggest_choice(option, known_keys), key=key)
    if spec.sampling and not engine.samples:
        raise UserError(f"{spec.engine} does no sampling.", "Remove `sampling`.", key=key)
    if study.replicates and not engine.samples:
        hint = "Remove it or `replicates`."
        raise UserError(f"{spec.engine} cannot fit new datasets.", hint, key=key)
    if spec.shortcut and spec.shortcut not in (names := model.shortcuts.SHORTCUTS):
        hint = suggest_choice(spec.shortcut, names) if names else "Remove it."
        cause = f"the model has no shortcut '{spec.shortcut}'."
        raise UserError(cause, hint, key=f"{key}.shortcut")
    _check_mapping(spec)
    options = {k: v for k, v in model.settings.OPTIONS.items() if k in known_keys} | spec.options
    sampling = study.sampling.model_dump() | spec.sampling
    return FitPlan(
        name=spec.name,
        engine=spec.engine,
        parameters=[to_portable_name(name) for name in study.parameters],
        remedies={} if spec.model_file else model.settings.REMEDIES.get(spec.variant, {}),
        shortcut=spec.shortcut,
        rename=spec.rename,
        derive=spec.derive,
        exclude=[to_portable_name(name) for name in study.exclude],
        file=_resolve_model_file(spec, engine.model_file, model, directory),
        sampling=validate_settings(Sampling, sampling, f"{key}.sampling", directory),
        options=validate_settings(engine.options, options, key, directory).model_dump(mode="json"),
    )


def _resolve_model_file(
    spec: FitSpec, default: str | None, model: ModelSpec, directory: Path
) -> str | None:
    key = f"fits.{spec.name}"
    if spec.model_file and spec.variant:
        raise UserError("give `model_file` or `variant`, not both.", key=key)
    if default in (None, "density.py") and (spec.model_file or spec.variant):
        raise UserError(f"{spec.engine} takes no `model_file` or `variant`.", "Remove it.", key=key)
    if default is None:
        return None
    if spec.model_file:
        path = directory / Path(spec.model_file).expanduser()
        if not path.is_file():
            hint = "Paths are relative to the study file."
            raise UserError(f"there is no file {path}.", hint, key=f"{key}.model_file")
        return str(path.resolve())
    cause = f"{spec.engine} cannot fit the model '{model.name}'"
    if reason := model.settings.UNSUITED.get(spec.engine):
        raise UserError(f"{cause}: {reason}.", "Remove the fit.", key=key)
    path = model.get_file_path(default, spec.variant)
    if not path.is_file():
        hint = "Add that file, or remove the fit."
        raise UserError(f"{cause}, which has no {path.name}.", hint, key=key)
    return str(path)
