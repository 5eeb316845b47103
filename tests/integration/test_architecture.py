"""The rules of docs/architecture.md, and docs that cannot drift from the code."""

import ast
import re
import subprocess
import sys

import pytest

from crossbayes.engines import list_engine_names
from crossbayes.model.loader import list_bundled_models
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY, ROOT_DIRECTORY

MODULES = {
    ".".join(path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts): ast.parse(path.read_text())
    for path in PACKAGE_DIRECTORY.rglob("*.py")
    if path != PACKAGE_DIRECTORY / "__init__.py"
}
HEAVY = {"cmdstanpy", "pymc", "nutpie", "numpyro", "jax", "numba", "matplotlib", "seaborn", "arviz"}


def collect_constants(*parts):
    trees = [tree for module, tree in MODULES.items() if module.startswith(parts)]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return {node.value for node in nodes}


def test_engines_name_no_model_and_the_analysis_names_no_engine():
    analysis = collect_constants(
        "comparison",
        "diagnostics",
        "report",
        "simulation",
        "regression.report",
        "regression.figures",
    )
    # "normal" is also a kind of approximation, and "imported" marks chains made elsewhere.
    assert (analysis | collect_constants("engines")) & set(list_bundled_models()) <= {"normal"}
    assert analysis & set(list_engine_names()) <= {"imported"}


@pytest.mark.parametrize(
    "code",
    [
        "import crossbayes",
        "from crossbayes.commands.main import main; main(['--help'])",
        "from crossbayes.pipeline.planning.entry import plan_study; "
        "from crossbayes.utils.install_paths import DEFAULT_STUDY; plan_study(DEFAULT_STUDY).jobs",
    ],
)
def test_starting_up_imports_no_engine_or_plotting_library(code):
    listing = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", listing], capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "crossbayes" in loaded
    assert not HEAVY & loaded


def test_the_list_of_keys_is_current():
    page = subprocess.check_output(
        [sys.executable, ROOT_DIRECTORY / "docs/write_keys.py"], text=True
    )
    hint = "Run `python docs/write_keys.py > docs/keys.md`."
    assert (ROOT_DIRECTORY / "docs/keys.md").read_text() == page, hint


def test_links_in_the_docs_lead_to_files():
    broken = [
        (page.name, target)
        for page in [
            ROOT_DIRECTORY / "README.md",
            *ROOT_DIRECTORY.glob("docs/*.md"),
            *ROOT_DIRECTORY.glob("examples/*.md"),
        ]
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
