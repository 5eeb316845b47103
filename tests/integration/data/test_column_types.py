"""Logical, labelled and categorical columns, as models receive them."""

import numpy as np
import pandas as pd
import pytest

from crossbayes.data.sample import read_sample
from crossbayes.data.tabular import read_tabular
from crossbayes.model.defaults.data import load
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.utils.errors import UserError

Y = [1.5, 2.25, 4.0, 3.5]


def write_column(path, cells, labels=None):
    frame = pd.DataFrame({"y": Y, "x": cells})
    match path.suffix:
        case ".dta":
            frame.to_stata(path, write_index=False, value_labels={"x": labels})
        case ".parquet":
            frame.to_parquet(path)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case ".csv":
            frame.to_csv(path, index=False)
    return path


def load_data(path):
    return load({"file": str(path)}, {}, 0).data


def load_sample(path):
    return read_sample({"file": str(path), "sheet": None, "column": "x"}).tolist()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".categorical.parquet"])
@pytest.mark.parametrize(
    ("true", "false"), [(True, False), ("TRUE", "false"), ("T", "F"), ("WAHR", "FALSCH")]
)
def test_logical_column_is_zero_and_one(tmp_path, suffix, true, false):
    convert = pd.Categorical if "categorical" in suffix else list
    path = write_column(tmp_path / f"d{suffix}", convert([true, false, false, true]))
    data = load_data(path)
    assert data["x"].tolist() == load_sample(path) == [1, 0, 0, 1]
    assert data["x"].dtype.kind == "i"
    write_column(path, convert([true, None, false, true]))
    np.testing.assert_equal(load_data(path)["x"], [1, np.nan, 0, 1])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["TRUE", "FALSE", "?", "TRUE"], r"Row 4, column 'x': '\?' is neither TRUE nor FALSE"),
        (["north", "south", "north", "nor\tth"], "Row 5, column 'x': .* is nearly 'north'"),
    ],
)
def test_stray_text_does_not_shift_codes(tmp_path, cells, message):
    with pytest.raises(UserError, match=message):
        load_data(write_column(tmp_path / "d.csv", cells))


def test_logical_json_is_zero_and_one(tmp_path):
    (tmp_path / "d.json").write_text('{"x": [true, false, null, "TRUE", "FALSE"]}')
    np.testing.assert_equal(load_data(tmp_path / "d.json")["x"], [1, 0, np.nan, 1, 0])


@pytest.mark.parametrize(
    "labels",
    [
        {0: "none", 5: "low", 20: "high"},
        {0: "1", 5: "2", 20: "3"},
        {0: "none", 20: "high"},
        {0: "low", 5: "low", 20: "high"},
    ],
)
def test_labelled_stata_column_is_its_stored_numbers(tmp_path, labels):
    path = write_column(tmp_path / "d.dta", [20, 0, 5, 0], labels)
    assert load_data(path)["x"].tolist() == load_sample(path) == [20, 0, 5, 0]
    frame = read_tabular(path)
    assert build_model_frame(frame, "y ~ I(x)", Censoring()).matrix[:, 1].tolist() == [20, 0, 5, 0]
    assert build_model_frame(frame, "x ~ y", Censoring()).bounds.lower.tolist() == [20, 0, 5, 0]
    write_column(path, [20, 0, 5, np.nan], labels)
    np.testing.assert_equal(load_data(path)["x"], [20, 0, 5, np.nan])


def test_labelled_stata_codes_keep_level_count_and_factor_order(tmp_path):
    path = write_column(tmp_path / "d.dta", [2, 1, 3, 1], {1: "low", 2: "mid", 3: "high"})
    assert load_data(path)["n_x"] == 3
    labels = build_model_frame(read_tabular(path), "y ~ x", Censoring()).design.labels
    assert labels == ["Intercept", "x=mid", "x=high"]


def test_labelled_missing_value_code_is_not_a_number(tmp_path):
    path = write_column(tmp_path / "d.dta", [18, 25, 99, 40], {99: "Refused"})
    with pytest.raises(UserError, match="Row 3, column 'x': 'Refused' labels a code"):
        load_data(path)
    write_column(path, [18, 25, 99, 40], {99: "N/A"})
    np.testing.assert_equal(load_data(path)["x"], [18, 25, np.nan, 40])


@pytest.mark.parametrize("convert", [list, pd.Categorical])
@pytest.mark.parametrize("cells", [[10, 2.5, None, 10], ["10", "2.5", None, "10"]])
def test_parquet_numbers_keep_their_values(tmp_path, convert, cells):
    path = write_column(tmp_path / "d.parquet", convert(cells))
    np.testing.assert_equal(load_data(path)["x"], [10, 2.5, np.nan, 10])


def test_parquet_categorical_of_text_keeps_its_order(tmp_path):
    cells = pd.Categorical(["low", "high", "low", "low"], ["low", "high"])
    assert load_data(write_column(tmp_path / "d.parquet", cells))["x"].tolist() == [1, 2, 1, 1]


@pytest.mark.parametrize("convert", [list, pd.Categorical])
@pytest.mark.parametrize(
    "cells",
    [
        pd.date_range("2020-01-01", periods=4),
        pd.date_range("2020-01-01", periods=4).date,
        ["03-Jan-20", "04-Feb-20", "01-Mar-20", "02-Apr-20"],
        ["January 3, 2020", "Feb 2020", "1mar2020", "Apr-20"],
        ["1.5", "2.5", "10", "oops"],
    ],
)
def test_dates_and_mistyped_numbers_do_not_become_ranks(tmp_path, convert, cells):
    with pytest.raises(UserError, match=r"holds dates|is not a number"):
        load_data(write_column(tmp_path / "d.parquet", convert(cells)))


@pytest.mark.parametrize("depth", [40, 2_000, 500_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deeply_nested_json_is_rejected(tmp_path, depth, opening, closing):
    (tmp_path / "d.json").write_text(f'{{"x": {opening * depth}1{closing * depth}}}')
    with pytest.raises(UserError, match=r"d\.json is nested over 32 levels deep\. Give"):
        load_data(tmp_path / "d.json")
