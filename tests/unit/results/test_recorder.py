"""What a model really imports and opens is recorded, and is found again after a move."""

import shutil
import subprocess
import sys

import pytest

from crossbayes.results.provenance.dependencies import Dependencies
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY

MODEL = """
import importlib, os, pathlib, sqlite3, subprocess, sys, tempfile
HERE = pathlib.Path(__file__).parent
sys.path += [str(HERE.parents[1] / "common"), str(HERE.parents[1] / "site")]
tempfile.NamedTemporaryFile(dir=HERE).close()
import helper
from crossbayes.authoring import EXACT
(HERE / "flag.txt").exists()
open("FIXED_PATH").close()
(HERE / "scratch.tmp").write_text("new")
os.replace(HERE / "scratch.tmp", HERE / "scratch.txt")
(HERE / "scratch.txt").read_text()
importlib.import_module("installed" + "_package")
(HERE / ("design" + "_1.csv")).read_text()
sqlite3.connect(HERE / "table.db").close()
subprocess.run(["cat", HERE / "script.R"], capture_output=True)
list((HERE / "parts").glob("*"))
try:
    open(HERE / "optional.txt")
except FileNotFoundError:
    pass
with open(HERE / "trace.log", "a") as log:
    log.write("ran")
with tempfile.TemporaryDirectory() as directory:
    subprocess.run(["touch", f"{directory}/draws.csv"])
    open(f"{directory}/draws.csv").close()
if os.fork() == 0:
    (HERE / "read_by_child.txt").read_text()
    os.abort()
os.wait()
"""
DRIVER = """
import pathlib, runpy, sys
from crossbayes.results.provenance.recorder import DependencyRecorder
roots = {name: pathlib.Path(path) for name, path in (word.split("=") for word in sys.argv[1:])}
recorder = DependencyRecorder(roots, [])
recorder.start()
runpy.run_path(str(roots["model"] / "density.py"))
print(recorder.journal.build_dependencies(roots, [], ignore_comments=True).model_dump_json())
"""
USED = [
    "study/model/design_1.csv",
    "study/model/table.db",
    "study/model/script.R",
    "study/model/read_by_child.txt",
    "common/helper.py",
    "site/installed_package/part.py",
]
UNUSED = ["study/model/unused.py", "study/model/trace.log", "common/unused.py"]
UNUSED += ["study/model/scratch.txt", "study/fixed.txt"]
ABSENT = ["study/model/flag.txt", "study/model/optional.txt", "study/model/parts/new.csv"]


def get_roots(directory):
    names = {"site_0": "site", "study": "study", "model": "study/model"}
    return {"library": PACKAGE_DIRECTORY} | {name: directory / path for name, path in names.items()}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    directory = tmp_path_factory.mktemp("original")
    files = dict.fromkeys([*USED, *UNUSED, "study/model/parts/old.csv"], "")
    files |= {"study/model/density.py": MODEL.replace("FIXED_PATH", f"{directory}/study/fixed.txt")}
    files |= {"site/installed_package/__init__.py": "from . import part"}
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    roots = [f"{name}={path}" for name, path in get_roots(directory).items()]
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", DRIVER, *roots], cwd=PACKAGE_DIRECTORY.parent
    )
    return directory, Dependencies.model_validate_json(output)


@pytest.mark.parametrize("name", [*USED, *UNUSED, *ABSENT])
def test_an_edit_in_a_copy_is_found_only_if_the_file_was_used(recorded, tmp_path, name):
    directory, dependencies = recorded
    copy = shutil.copytree(directory, tmp_path / "copy")
    assert dependencies.find_changed_file(get_roots(copy)) is None
    (copy / name).write_text("edited = 1\n")
    assert (dependencies.find_changed_file(get_roots(copy)) is None) == (name in UNUSED)
    assert dependencies.find_changed_file(get_roots(directory)) is None


def test_a_comment_in_a_helper_is_no_change(recorded, tmp_path):
    directory, dependencies = recorded
    copy = shutil.copytree(directory, tmp_path / "copy")
    (copy / "common/helper.py").write_text("# a comment\n")
    assert dependencies.find_changed_file(get_roots(copy)) is None


def test_a_file_named_by_its_absolute_path_does_not_move_with_a_copy(recorded, tmp_path):
    directory, dependencies = recorded
    copy, original = shutil.copytree(directory, tmp_path / "copy"), directory / "study/fixed.txt"
    original.write_text("edited")
    changed = dependencies.find_changed_file(get_roots(copy))
    original.write_text("")
    assert changed == original


def test_a_constant_imported_through_authoring_records_its_module(recorded):
    library_files = {
        path.name for path in recorded[1].files if path.is_relative_to(PACKAGE_DIRECTORY)
    }
    assert "response_data.py" in library_files
    assert "figure_style.py" not in library_files
