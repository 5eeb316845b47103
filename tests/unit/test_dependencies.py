"""pyproject.toml declares what the source imports, with bounds that the lock file satisfies."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from crossbayes.utils.install_paths import ROOT_DIRECTORY

PROJECT = tomllib.loads((ROOT_DIRECTORY / "pyproject.toml").read_text())["project"]
GROUPS = {"required": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}
NOT_LIBRARIES = {"crossbayes", "_typeshed"}  # the second exists only for the type checker
# The source uses their private or experimental interfaces.
UPPER_BOUNDED = {"arviz-stats", "cmdstanpy", "formulaic", "jax", "numba", "numpyro", "nutpie"}


def get_specifiers(groups):
    requirements = [Requirement(line) for group in groups for line in GROUPS[group]]
    return {canonicalize_name(r.name): r.specifier for r in requirements if r.name != "crossbayes"}


def find_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)


def test_every_imported_library_is_declared():
    paths = [*ROOT_DIRECTORY.glob("workflow/**/*.py"), *ROOT_DIRECTORY.glob("models/**/*.py")]
    imported = {package for path in paths for package in find_imported_packages(path)}
    declared, distributions = get_specifiers(GROUPS.keys() - {"dev"}), packages_distributions()
    undeclared = [
        package
        for package in sorted(imported - sys.stdlib_module_names - NOT_LIBRARIES)
        if declared.keys().isdisjoint(map(canonicalize_name, distributions[package]))
    ]
    assert undeclared == []


def test_every_library_is_bounded_around_its_locked_version():
    pins = (
        line.split("==") for line in (ROOT_DIRECTORY / "requirements.lock").read_text().splitlines()
    )
    locked = {canonicalize_name(name): version for name, version in pins}
    for name, specifier in get_specifiers(GROUPS).items():
        operators = {clause.operator for clause in specifier}
        assert ">=" in operators, name
        assert "<" in operators or name not in UPPER_BOUNDED, name
        assert locked[name] in specifier, name
