import pickle

import pytest

from crossbayes.utils.errors import FitError, UserError
from tests.helpers.studies import build_study


def test_error_prints_its_fields_and_survives_pickling():
    error = pickle.loads(pickle.dumps(FitError("too low.", "Raise it.", key="a.b", file="s.yaml")))
    assert type(error) is FitError
    assert vars(error) == {"cause": "too low.", "hint": "Raise it.", "key": "a.b", "file": "s.yaml"}
    assert str(error) == "s.yaml: a.b: too low. Raise it."
    assert str(UserError("Only a cause.")) == "Only a cause."


def test_replace_returns_modified_copy():
    original = FitError("too low.", key="a")
    modified = original.replace(key="b", hint="Raise it.")
    assert type(modified) is FitError
    assert (str(original), str(modified)) == ("a: too low.", "b: too low. Raise it.")


def test_invalid_grid_value_error_has_grid_key():
    with pytest.raises(UserError) as raised:
        build_study(["gibbs"], replicates=2, grid={"n": ["data.simulate"]})
    assert raised.value.key == "grid.n"
    assert "'data.simulate'" in raised.value.cause
