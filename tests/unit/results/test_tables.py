import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.results.tables import read_table, write_table


@given(st.lists(st.text("=+-@'\",1NAé \t", min_size=1), min_size=1), st.floats(allow_nan=False))
def test_names_stay_text_in_a_spreadsheet_and_come_back_unchanged(tmp_path_factory, names, value):
    path = tmp_path_factory.mktemp("table") / "summary.csv"
    write_table(pd.DataFrame({"parameter": names, "mean": value}), path)
    with path.open(newline="") as stream:
        assert not any(row[0].startswith(tuple("=+-@\t")) for row in csv.reader(stream))
    assert read_table(path).to_dict("list") == {"parameter": names, "mean": [value] * len(names)}
