"""The engines: one module each, which defines `ENGINE` and imports its library only when run."""

import importlib
from pathlib import Path

from crossbayes.engines.shared.contract import Engine


def list_engine_names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))


def find_engine(name: str) -> Engine:
    return importlib.import_module(f"{__name__}.{name}").ENGINE
