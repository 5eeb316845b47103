"""Validate a study, load its dataset and run its fits in the test's own process."""

from pathlib import Path

from crossbayes.config.loader import read_study
from crossbayes.engines.runner.fit import run_fit
from crossbayes.study.validation import check_study
from crossbayes.utils.install_paths import ROOT_DIRECTORY

EXAMPLES = ROOT_DIRECTORY / "examples"


def build_study(fits, directory=Path(), **settings):
    """Validate a study with these fits. Relative paths in it start at `directory`."""
    return check_study({"name": "test", "fits": fits} | settings, directory)


def load_study(path, **overrides):
    """Read and validate a study file, with top-level keys replaced by `overrides`."""
    return check_study(read_study(path) | overrides, path.parent)


def load_example(name, **overrides):
    return load_study(EXAMPLES / f"{name}.yaml", **overrides)


def load_dataset(study):
    settings = study.settings
    return study.model.data.load(settings.data, settings.priors, settings.seed)


def run_single_fit(study, data=None, **options):
    """Run the only fit of `study`, on its own dataset by default. `options` go to `run_fit`."""
    (plan,) = study.fits
    if data is None:
        data = load_dataset(study).data
    return run_fit(plan, study.model, data, study.settings.seed, **options)


def run_engine(fit, data, threads=1, seed=20, model="tobit", study=None, **sampling):
    """Run `fit` (an engine name or an entry of `fits`) on `data`. `study` holds more study keys."""
    settings = {"model": str(model), "seed": seed, **(study or {})}
    settings["sampling"] = {"iterations": 3_000, "burn_in": 500} | sampling
    return run_single_fit(build_study([fit], **settings), data, threads=threads)
