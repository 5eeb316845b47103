from pathlib import Path

import pytest

from crossbayes.utils.path_redaction import remove_absolute_paths


@pytest.mark.parametrize("name", ["plain", "My Study (2)", "o'brien, {x}"])
@pytest.mark.parametrize(
    "template",
    [
        "Syntax error in '{}model.stan', line 3, column 1",
        'File "{}pymc_model.py", line 2',
        "{}model.hpp:12:3: error: expected ';'",
        "cannot import name 'f' from 'helper' ({}helper.py)",
        "g++ -I{0}include --output={0}model -Wl,-rpath,{0}lib",
        "Cannot read file://{0}a.csv and {0}b.csv, 1/2 of the inputs.\n{0}c.csv",
    ],
)
def test_only_the_file_name_remains(tmp_path, name, template):
    (tmp_path / name).mkdir()
    for directory in (f"{tmp_path / name}/", f"{tmp_path / name}/deleted/nested/"):
        assert remove_absolute_paths(template.format(directory)) == template.format("")


def test_quoted_path_need_not_exist():
    assert remove_absolute_paths("No file '/absent/my data/x.csv'") == "No file 'x.csv'"


def test_home_directory_does_not_reveal_the_user_name():
    assert remove_absolute_paths(f"Cannot write to {Path.home()}.") == "Cannot write to ~."


@pytest.mark.parametrize(
    "text",
    [
        "real r = a /b/c + (x)/tmp/2 + n %/% 2; // a comment /* and/or */",
        "See https://mc-stan.org/docs/reference-manual/ and ./data/x.csv or ../tmp/y",
        "unsupported operand type(s) for /: 'str' and 'int'; expected '/' or '*'",
        "",
    ],
)
def test_other_slashes_are_preserved(text):
    assert remove_absolute_paths(text) == text
