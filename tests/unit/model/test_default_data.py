"""The default `data.py` and `settings.py` of a model directory."""

import json

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.data.arrays import to_array
from crossbayes.data.dataset import COUNTED_KEY
from crossbayes.utils.errors import UserError
from tests.helpers.files import write_files
from tests.helpers.studies import build_study, load_dataset


def build_user_study(directory, files, **settings):
    write_files(directory, {"model/gibbs.py": ""} | files)
    return build_study(["gibbs"], directory, model="./model", **settings)


def test_columns_values_and_priors_become_named_data(tmp_path):
    table = "body mass;site;count\n1,5;b;3\n;a;4\n2,5;b;5\n"
    data = {"file": "d.csv", "values": {"n": 9, "cuts": [1, 2.5]}}
    priors = yaml.safe_load("{mu: {mean: 0, sd: 1e-3}, rate: 2}")
    actual = load_dataset(
        build_user_study(tmp_path, {"d.csv": table}, data=data, priors=priors)
    ).data
    np.testing.assert_equal(
        actual,
        {"body_mass": [1.5, np.nan, 2.5], "site": [2, 1, 2], "count": [3, 4, 5], "N": 3, "n": 9}
        | {"n_site": 2, "cuts": [1, 2.5], "mu_mean": 0, "mu_sd": 0.001, "rate": 2}
        | {COUNTED_KEY: ["N", "n_site"]},
    )
    assert (actual["site"].dtype.kind, actual["count"].dtype.kind) == ("i", "i")


def test_json_supports_arrays_missing_and_infinite_values(tmp_path):
    text = '\ufeff{"K": 2.0, "m": [[1, 2], [3, 4]], "y": [null, "NA", "-Inf", 1.5], "ok": true}'
    actual = load_dataset(
        build_user_study(tmp_path, {"d.json": text}, data={"file": "d.json"})
    ).data
    expected = {"K": 2, "m": [[1, 2], [3, 4]], "y": [np.nan, np.nan, -np.inf, 1.5], "ok": 1}
    np.testing.assert_equal(actual, expected)
    assert type(actual["K"]) is int


@given(st.lists(st.floats(), max_size=5))
def test_json_numbers_round_trip(numbers):
    np.testing.assert_array_equal(to_array("x", json.loads(json.dumps(numbers))), numbers)


@pytest.mark.parametrize(
    ("file", "text", "settings", "message"),
    [
        ("d.json", '{"a": 1,\n "b": }', {}, "d.json, line 2"),
        ("d.json", '{"a": 1, "a": 2}', {}, "Duplicate key 'a'"),
        ("d.json", "[1, 2]", {}, "must name each"),
        ("d.json", '{"a": [[1], [2, 3]]}', {}, "'a' is a ragged array"),
        ("d.json", '{"a": ["x"]}', {}, "'a' holds 'x'"),
        ("d.json", '{"a_sd": 1}', {"priors": {"a": {"sd": 2}}}, "'a_sd' is given twice"),
        ("d.json", '{"a": 1}', {"priors": {"b": "wide"}}, "priors.b: .*not 'wide'"),
        ("d.csv", "x,y\n1,2\n3,four\n5,6\n", {}, "Row 3, column 'y'.*cell. Or name only"),
        ("d.csv", "a b,a_b\n1,2\n3,4\n", {}, "'a_b' is given twice"),
    ],
)
def test_invalid_data_error_names_cause(tmp_path, file, text, settings, message):
    with pytest.raises(UserError, match=message):
        load_dataset(build_user_study(tmp_path, {file: text}, data={"file": file}, **settings))


def test_settings_with_only_options_keep_the_default_blocks(tmp_path):
    files = {"model/settings.py": "OPTIONS = {}", "d.csv": "x\n1\n2\n"}
    study = build_user_study(tmp_path, files, data={"file": "d.csv"}, priors={"rate": 2})
    assert (study.settings.data["file"], study.settings.priors) == (
        str(tmp_path / "d.csv"),
        {"rate": 2},
    )
