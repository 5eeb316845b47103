import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.data import tabular
from crossbayes.data.cells import to_numbers
from crossbayes.data.tabular import find_column, read_tabular
from crossbayes.utils.errors import UserError

CLEAN = "y,größe,group\n<0.5,1200.5,a\n0.8,-3,b\n1.25,15000,a\n"
EXPECTED = pd.DataFrame(
    {"y": ["<0.5", "0.8", "1.25"], "größe": [1200.5, -3, 15000], "group": ["a", "b", "a"]}
)


def read_text_table(tmp_path, text, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tabular(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-3", "−3").replace("ö", "o\u0308"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("15000", '"15,000"'),
        CLEAN.replace("0.8", "\n  \n,,\n0.8") + ",,\n\n",
        "Lab results\n\n" + CLEAN,
        "Lab results,,\nExported,2024-05-01,\n,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "y;größe;group\n<0,5;1.200,5;a\n0,8;-3;b\n1,25;15.000;a\n",
        "y;größe;group\n<0,5;1\xa0200,5;a\n0,8;-3;b\n1,25;15\xa0000;a\n",
        ",y,größe,group\n1,<0.5,1200.5,a\n2,0.8,-3,b\n3,1.25,15000,a\n",
    ],
)
def test_text_variants_give_expected_frame(tmp_path, text):
    pd.testing.assert_frame_equal(read_text_table(tmp_path, text).reset_index(drop=True), EXPECTED)


@pytest.mark.parametrize("suffix", ["xlsx", "dta", "parquet"])
def test_binary_formats_give_expected_frame(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    if suffix == "xlsx":
        EXPECTED.to_excel(path, index=False, startrow=2, startcol=1)
    elif suffix == "dta":
        EXPECTED.to_stata(path, write_index=False, version=118)
    else:
        EXPECTED.to_parquet(path)
    pd.testing.assert_frame_equal(read_tabular(path).reset_index(drop=True), EXPECTED)


def test_workbook_numeric_cells_ignore_decimal_comma_of_text_cells(tmp_path):
    cells = {"y": ["<0,5", 1.234], "x": [2.345, "3.456"], "z": ["1,234", 0.5]}
    pd.DataFrame(cells).to_excel(tmp_path / "t.xlsx")
    frame = read_tabular(tmp_path / "t.xlsx")
    assert frame.to_dict("list") == {"y": ["<0.5", "1.234"], "x": [2.345, 3456], "z": [1.234, 0.5]}


def test_workbook_with_two_data_sheets_requires_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["Sampled by hand"]}).to_excel(book, sheet_name="Notes", index=False)
        EXPECTED.to_excel(book, sheet_name="2023", index=False)
        EXPECTED.head(2).to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(UserError, match="from: 2023, 2024"):
        read_tabular(tmp_path / "t.xlsx")
    assert len(read_tabular(tmp_path / "t.xlsx", "2024")) == 2


def test_float32_widens_to_shortest_decimal(tmp_path):
    pd.DataFrame({"y": np.float32([0.1, 0.7])}).to_stata(tmp_path / "t.dta", write_index=False)
    assert read_tabular(tmp_path / "t.dta")["y"].tolist() == [0.1, 0.7]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.booleans())
def test_floats_round_trip_exactly(tmp_path_factory, numbers, has_decimal_comma):
    lines = [f"{number!r};0.5" for number in numbers]
    text = "\n".join(["x;half", *lines]).replace(".", "," if has_decimal_comma else ".")
    assert (
        to_numbers(read_text_table(tmp_path_factory.mktemp("digits"), text)["x"]).tolist()
        == numbers
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nx,y\n1,2\n\n3,n.a.?\n", r"Row 6, column 'y': 'n.a.\?' is not a number"),
        ("x,y\n1,2\n3,inf\n", "Row 3, column 'y': 'inf' is not finite"),
        ("x;y\n1;1,234\n2;5,678\n", "Row 2, column 'y'.*decimal comma or a thousands comma"),
        ("x;y\n1;557\n2;2.145\n", "Row 3, column 'y'.*decimal point or a thousands point"),
        ("y;w;item\n2.145;1,5;2.1\n", "decimal point or a thousands point"),
        ("y;item\n2.145;2.1\n", "decimal point or a thousands point"),
        ('y,visits\n7.671,"1,2"\n7.708,"2,3"\n', "decimal point or a thousands point"),
        ("id,y\na,1.1\nb,2.2\nc,2.6\nMean,2.0\nSD,0.8\n", "Row 5 looks like a row of totals"),
        (",x,y\n,1,2\n,2,3\n,6,7\nMean,3,4\nSD,2.6,2.6\n", "Row 5 looks like a row of totals"),
        (f"x,y\n1,2\n2,3\n4,4\n{7 / 3},3\n", "Row 5 looks like a row of totals"),
        ("x,y\n1,2\n3,4\n5,6\nx,y,note\n7,8,a\n", "Row 5 looks like the header"),
        ("1.5\n2.5\n3.5\nNA\n4.5\n", "Row 4 looks like the header"),
        ("y;item\n2,145;2.1\n", "decimal comma or a thousands comma"),
        ('y,visits\n7.671,1\n7.708,2\n7.522,"1,2"\n', "decimal point or a thousands point"),
        ("x\ty\n1\t7.671\n2\t7.708\n3\t7,5\n", "decimal point or a thousands point"),
        ('x,y,note\n1,2,"cloudy\n3,4,\n5,6,\n', "Row 2: unterminated quote"),
        ('x\ty\tnote\n1\t2\ta\n3\t4\t"\n5\t6\t"\n7\t8\tb\n', "Row 3: unterminated quote"),
        ('x,note,y\n1,"a,2\n3,"b,4\n5,c,6\n', "Row 2: unterminated quote"),
        ("id,y\na,1\nb,2\nTotal,3\nSource: survey,\n", "Row 4 looks like a row of totals"),
        ("id,y\na,1\nb,2\nc,4\nMean,2.33\nSD,1.53\n", "Row 5 looks like a row of totals"),
        ("id,y\nTotal,3\na,1\nb,2\n", "Row 2 looks like a row of totals"),
        ("id,y\na,1\nb,2\nNorth Total,3\nc,4\n", "Row 4 looks like a row of totals"),
        ("id,x,y\n" + ("a,1,2\n" * 5 + "Total,5,10\n") * 2, "Row 7 looks like a row of totals"),
        ("x,y\n1,2\n3\n4,5\n", "Row 3 does not have the header's 2 cells"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Row 3 does not have"),
        ("x,y\n1,2\n3,4\nTotal,6\n", "Row 4 looks like a row of totals"),
        ("x,y\n" + "1,2\n" * 6 + "6,12\n", "Row 8 looks like a row of totals"),
        ("y,y\n1,2\n", "Duplicate column name 'y'"),
        ("1,2\n3,4\n", "No row names the columns"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        ("x,y,z\n1,2,é\n".encode("cp1252"), "not UTF-8"),
        (b"x,y,z\n" + b"1,2,a\n" * 5000 + "1,2,é\n".encode("cp1252"), "not UTF-8"),
        ("x,yy\n1,2\n", "no column 'y'. Did you mean 'yy'"),
    ],
)
def test_invalid_file_error_names_file_and_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as caught:
        to_numbers(find_column(read_text_table(tmp_path, text), "y"))
    assert str(caught.value).count("table.csv") == 1


def test_damaged_and_oversized_files_are_rejected(tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"table\.xlsx cannot be read"):
        read_text_table(tmp_path, CLEAN, "table.xlsx")
    monkeypatch.setattr(tabular, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="is over"):
        read_text_table(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("y;w\n557;1,5\n2.145;2\n", [557, 2145]),
        ("y;w\n7.671;0.5\n2.145;2\n", [7.671, 2.145]),
        ('y,w\n2.145,"0,5"\n557,"2,25"\n', [2145, 557]),
        ("y\n7.671\n2.145\n", [7.671, 2.145]),
        ("y;unused\n1;2.145\n2;557\n", [1, 2]),
        ('y,note\n1,"dry, then\nrain, at last"\n2,\n', [1, 2]),
        ('x,y,note\n1,2,"On May 3, 2021, after rain.\nCracked."\n', [2]),
        ("y,note\n2015,\n2017,\n2016,average of two\n2018,\n", [2015, 2017, 2016, 2018]),
        ("year,y,r\n2015,1,Good\n2017,2,Good\n2016,7,Average\n2018,3,Poor\n", [1, 2, 7, 3]),
        ("fraction,y\nTotal,1\nDissolved,2\nTotal,3\n", [1, 2, 3]),
        ("rating,y\nGood,1\nPoor,2\nAverage,7\nGood,3\n", [1, 2, 7, 3]),
    ],
)
def test_unambiguous_lookalikes_are_accepted(tmp_path, text, y):
    assert to_numbers(read_text_table(tmp_path, text)["y"]).tolist() == y


def test_decimal_argument_makes_point_ambiguous(tmp_path):
    decimal = read_text_table(tmp_path, "income;y\n4.208;1,76\n").attrs["decimal"]
    (tmp_path / "new.csv").write_text("income\n900\n2.500\n")
    with pytest.raises(UserError, match="thousands point"):
        to_numbers(read_tabular(tmp_path / "new.csv", decimal=decimal)["income"])


def test_unused_value_label_keeps_column_numeric(tmp_path):
    labels = {"children": {99: "refused"}}
    pd.DataFrame({"children": [0, 2]}).to_stata(tmp_path / "t.dta", value_labels=labels)
    assert read_tabular(tmp_path / "t.dta")["children"].dtype.kind == "i"


def test_bytes_column_is_accepted(tmp_path):
    pd.DataFrame({"y": [1.5], "shape": [b"\xff\x01"]}).to_parquet(tmp_path / "t.parquet")
    assert read_tabular(tmp_path / "t.parquet")["y"].tolist() == [1.5]


def test_parquet_preserves_pandas_dtypes_and_index(tmp_path):
    columns = {"y": pd.array([0.1, 0.7], "float32[pyarrow]"), "g": pd.Categorical(["a", "NA"])}
    frame = pd.DataFrame(columns | {"id": [7, 8]}).set_index("id", drop=False)
    frame.to_parquet(tmp_path / "t.parquet")
    actual = read_tabular(tmp_path / "t.parquet")
    assert (actual["y"].tolist(), actual["g"].isna().tolist()) == ([0.1, 0.7], [False, True])
    assert list(actual.columns) == ["y", "g", "id"]
