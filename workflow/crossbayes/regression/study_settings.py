"""The study that `crossbayes fit` and `crossbayes.fit` build for a formula."""

from typing import Any

from crossbayes.engines import find_engine
from crossbayes.model.loader import ModelSpec, find_model
from crossbayes.regression.formula.parser import parse_formula
from crossbayes.utils.errors import UserError

ENGINES_BY_SPEED = ("gibbs", "stan", "numpyro", "pymc")
STUDY_KEYS = ("name", "model", "seed", "data", "priors", "sampling", "fits")


def build_study_settings(requested: dict[str, Any], engine_count: int) -> dict[str, Any]:
    """Add to `requested` the formula's model, its sampling, and by default its fastest engines."""
    # The model does not depend on the columns that `.` stands for.
    formula = parse_formula(requested["data"]["formula"], ["any column"])
    name = "multilevel" if formula.varying_terms else "tobit"
    model = find_model(name)
    settings = requested | {
        "model": name,
        "sampling": {**model.settings.SAMPLING, **requested["sampling"]},
        "fits": requested["fits"] or _list_installed_engines(model)[:engine_count],
    }
    return {key: settings[key] for key in STUDY_KEYS if settings[key] not in (None, {})}


def _list_installed_engines(model: ModelSpec) -> list[str]:
    names = [
        name
        for name, engine in zip(ENGINES_BY_SPEED, map(find_engine, ENGINES_BY_SPEED), strict=True)
        if model.get_file_path(str(engine.model_file)).is_file() and not engine.missing()
    ]
    if not names:
        raise UserError(f"No engine for '{model.name}' is installed.", "Install crossbayes[all].")
    return names
