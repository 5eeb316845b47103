import ast
import re
import subprocess
import sys
from inspect import isfunction, signature

import pytest

from crossbayes import authoring
from crossbayes.utils.install_paths import ROOT_DIRECTORY


def iter_imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_models_and_examples_import_only_authoring():
    allowed = {f"crossbayes.authoring.{name}" for name in authoring.__all__}
    imports = [
        (str(path.relative_to(ROOT_DIRECTORY)), name)
        for directory in ("models", "examples")
        for path in (ROOT_DIRECTORY / directory).rglob("*.py")
        for name in iter_imported_names(path)
        if name.partition(".")[0] == "crossbayes"
    ]
    assert imports
    assert [(path, name) for path, name in imports if name not in allowed] == []


def test_every_export_resolves_and_functions_document_their_parameters():
    exports = [getattr(authoring, name) for name in authoring.__all__]
    undocumented = [
        (function.__name__, name)
        for function in filter(isfunction, exports)
        for name in signature(function).parameters
        if not re.search(rf"`{name}`|^[\w ,]*\b{name}\b[\w ,]*:", function.__doc__ or "", re.M)
    ]
    assert undocumented == []
    with pytest.raises(AttributeError, match="no attribute 'unknown_name'"):
        _ = authoring.unknown_name


def test_export_imports_only_its_own_module():
    code = "import sys; from crossbayes.authoring import Parameter; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "crossbayes.model.parameter" in modules
    assert not {"numpy", "pydantic", "crossbayes.report"} & set(modules)
