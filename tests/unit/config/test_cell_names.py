import pytest

from crossbayes.study.validation import build_grid
from crossbayes.utils.files import hash_text
from tests.helpers.files import write_files
from tests.helpers.studies import build_study

SETTINGS = """from crossbayes.authoring import InputFile, Settings

class Simulate(Settings):
    n: int = 10
    note: str = ""
    errors: InputFile | list[InputFile] | float = 0.0

class Data(Settings):
    simulate: Simulate
"""


def get_cell_name(directory, simulate, content="1\n"):
    files = {"model/settings.py": SETTINGS, "model/gibbs.py": ""}
    write_files(directory, files | {"a.csv": content, "b.csv": content})
    study = build_study(
        ["gibbs"], directory, model="./model", data={"simulate": simulate}, replicates=2
    )
    (cell,) = build_grid(study.model, study.settings.data, False).build_cells({})
    assert cell.data == study.settings.data
    return cell.name


@pytest.mark.parametrize("errors", ["a.csv", ["a.csv", "b.csv"]])
def test_cell_name_depends_on_file_name_and_content_only(tmp_path, errors):
    name = get_cell_name(tmp_path / "original", {"errors": errors})
    assert get_cell_name(tmp_path / "copy", {"errors": errors}) == name
    assert get_cell_name(tmp_path / "edited", {"errors": errors}, content="2\n") != name
    assert get_cell_name(tmp_path / "original", {"errors": "b.csv"}) != name


def test_cell_name_without_input_file_is_hash_of_non_default_settings(tmp_path):
    name = get_cell_name(tmp_path, {"n": 10, "note": "a.csv", "errors": 0.5})
    assert name == hash_text('{"errors": 0.5, "note": "a.csv"}')[:12]


@pytest.mark.parametrize("rerun", [None, {"replicate": 1, "errors": "b.csv"}])
def test_grid_paths_are_relative_to_the_study_file(tmp_path, monkeypatch, rerun):
    files = {"model/settings.py": SETTINGS, "model/gibbs.py": "", "a.csv": "1", "b.csv": "2"}
    directory = write_files(tmp_path / "study", files)
    monkeypatch.chdir(write_files(tmp_path / "working", files))
    grid = {"errors": ["a.csv", "b.csv"], "n": [1]}
    settings = {"model": "./model", "data": {"simulate": {}}, "grid": grid, "rerun": rerun}
    study = build_study(["gibbs"], directory, replicates=2, **settings)
    cells = build_grid(study.model, study.settings.data, False).build_cells(study.settings.grid)
    expected = [str(directory / name) for name in (["b.csv"] if rerun else grid["errors"])]
    assert [cell.data["simulate"]["errors"] for cell in cells] == expected
