import sys

import pytest

from crossbayes.model import hooks
from crossbayes.model.hook_loader import load_hooks
from crossbayes.model.loader import ModelSpec, find_model, list_bundled_models
from crossbayes.utils.errors import UserError
from tests.helpers.files import write_file, write_files

DENSITY = "parameters = log_prior = log_likelihood = print\n"


@pytest.mark.parametrize(
    ("schema", "source", "name", "hook"),
    [
        (hooks.DensityHooks, DENSITY + "def derived(v, d): ...", "derived", "derive"),
        (hooks.DensityHooks, DENSITY + "def dervie(v, d): ...", "dervie", "derive"),
        (hooks.DensityHooks, DENSITY + "tailIndex = lambda d: {}", "tailIndex", "tail_index"),
        (hooks.DensityHooks, DENSITY.replace("hood", "hod"), "log_likelihod", "log_likelihood"),
        (hooks.SettingsHooks, "OPTION = {}", "OPTION", "OPTIONS"),
        (hooks.SettingsHooks, "options = {}", "options", "OPTIONS"),
        (hooks.SettingsHooks, "class Prior: ...", "Prior", "Priors"),
        (hooks.BugsHooks, "def start(d, s, rng): ...", "start", "starts"),
        (hooks.PythonModelHooks, "model = print\nFIXES = ()", "FIXES", "FIXED"),
        (hooks.GibbsHooks, "def chains(): ...", "chains", "chain"),
    ],
)
def test_misspelt_hook_error_names_file_and_hook(tmp_path, schema, source, name, hook):
    path = write_file(tmp_path / "hooks.py", source)
    with pytest.raises(UserError, match=rf"^hooks\.py: `{name}` is not a hook.* `{hook}`\?"):
        load_hooks(schema, path)


@pytest.mark.parametrize(
    "helper",
    [
        "def derived(v, d): ...\nderive = derived",
        "from .helpers import derived",
        "from .helpers import *",
        "def _predict(v, d): ...",
        "def predictor(v, d): ...\ndef predicted(v, d): ...\ndef gauss(x): ...",
        "DERIVED = ['sigma']\nclass Guess: ...",
    ],
)
def test_helper_names_are_accepted(tmp_path, helper):
    write_files(tmp_path, {"density.py": DENSITY + helper, "helpers.py": "def derived(): ..."})
    density = ModelSpec(tmp_path).density
    assert (density.log_prior, density.predict, density.guess) == (print, None, None)


def test_imported_constant_and_file_name_constant_are_accepted(tmp_path):
    settings = "from .helpers import OPTION\nTABLE = 'counts.csv'"
    write_files(tmp_path, {"settings.py": settings, "helpers.py": "OPTION = {'a': 1}"})
    loaded = ModelSpec(tmp_path).settings
    assert (loaded.OPTIONS, loaded.TABLES) == ({}, ())


def test_misspelt_remedy_symptom_is_rejected(tmp_path):
    write_files(tmp_path, {"settings.py": "REMEDIES = {'centred': {'divergence': 'rescale'}}"})
    expected = r"^settings\.py: REMEDIES\['centred'\] .* 'divergence'\. Did you mean 'divergences'"
    with pytest.raises(UserError, match=expected):
        _ = ModelSpec(tmp_path).settings


def test_hook_file_is_imported_on_first_use(tmp_path):
    write_files(tmp_path, {"settings.py": "TABLES = [1]", "density.py": DENSITY})

    def list_imported_files():
        files = (vars(module).get("__file__") or "" for module in list(sys.modules.values()))
        return sorted(file.rpartition("/")[2] for file in files if file.startswith(f"{tmp_path}/"))

    model = ModelSpec(tmp_path)
    assert list_imported_files() == []
    assert model.settings.TABLES == [1]
    assert list_imported_files() == ["settings.py"]
    assert model.density is model.density
    assert list_imported_files() == ["density.py", "settings.py"]


def test_empty_directory_has_default_hooks(tmp_path):
    model = ModelSpec(tmp_path)
    assert (model.density, model.prepare.prepare, model.bugs.starts) == (None, None, None)
    assert model.shortcuts.SHORTCUTS == {}
    assert model.data.load({"values": {"k": 3}}, {}, 1).data == {"k": 3}


@pytest.mark.parametrize("name", list_bundled_models())
def test_bundled_model_has_valid_hooks(name):
    model = find_model(name)
    assert "simulate" in model.settings.Data.model_fields
    assert all([model.data, model.density, model.prepare, model.shortcuts, model.bugs])
