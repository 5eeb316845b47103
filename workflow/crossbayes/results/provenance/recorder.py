"""Record the files that this process and its forks import and open.

Model code counts as soon as it is imported. Of the library, only the functions that run count,
with the module-level statements of their modules and of those that supply constants to them.
"""

import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from crossbayes.results.provenance.content_hash import hash_content
from crossbayes.results.provenance.dependencies import ANCHOR_ROOTS
from crossbayes.results.provenance.journal import Access, Journal

MONITORING_TOOL_ID = 4
SYSTEM_DIRECTORIES = ("/proc", "/sys", "/dev", "/etc", "/run", "/usr/bin", "/usr/lib", "/usr/share")
# crossbayes itself installs these. An engine's versions stand for them in a result's hash.
REQUIRED_PACKAGES = frozenset(
    {"arviz", "jax", "matplotlib", "numba", "numpy", "numpyro", "pandas", "pyarrow", "pymc"}
    | {"pytensor", "scipy", "seaborn", "xarray"}
)
EXISTENCE_CHECKS = ("exists", "lexists", "is_file", "isfile")


class Origin(Enum):
    MODEL = auto()  # the user's files, and installed packages that they import
    LIBRARY = auto()
    INSTALLED = auto()
    IGNORED = auto()


class DependencyRecorder:
    """Records from `start` until the process ends, since an audit hook cannot be removed."""

    def __init__(self, roots: Mapping[str, Path], ignored: Collection[Path]) -> None:
        self.roots, self.journal = roots, Journal()
        system = [*SYSTEM_DIRECTORIES, sys.prefix, sys.base_prefix, sysconfig.get_path("stdlib")]
        self._origins = dict.fromkeys(system, Origin.IGNORED)
        for name, root in roots.items():
            self._origins[str(root)] = Origin.MODEL if name in ANCHOR_ROOTS else Origin.INSTALLED
        # Set last, since a wheel holds the default study in the library's directory.
        self._origins[str(roots["library"])] = Origin.LIBRARY
        self._origins |= dict.fromkeys(map(os.path.abspath, ignored), Origin.IGNORED)
        self._seen_packages = {*REQUIRED_PACKAGES, *sys.modules}
        self._recorded: set[str] = set()
        self._last_existence: dict[str, bool] = {}

    def start(self) -> None:
        monitoring, events = sys.monitoring, sys.monitoring.events
        monitoring.use_tool_id(MONITORING_TOOL_ID, __name__)
        monitoring.register_callback(MONITORING_TOOL_ID, events.PY_START, self._handle_code)
        monitoring.register_callback(MONITORING_TOOL_ID, events.CALL, self._handle_call)
        monitoring.set_events(MONITORING_TOOL_ID, events.PY_START)
        sys.addaudithook(self._handle_audit_event)

    def _get_origin(self, path: str) -> Origin:
        if not path.startswith("/"):  # such as "<frozen importlib._bootstrap>"
            return Origin.IGNORED
        while path not in self._origins and path:
            path = path.rpartition("/")[0]
        return self._origins.get(path, Origin.MODEL)

    def _record_file(self, path: str) -> None:
        if path not in self._recorded:
            self._recorded.add(path)
            with suppress(OSError):  # the code that opens it reports the error
                self.journal.append_entry(Access.READ, path, hash_content(Path(path)))

    def _handle_code(self, code: CodeType, offset: int) -> object:
        path = code.co_filename
        origin = self._get_origin(path)
        if origin is Origin.INSTALLED and code.co_name == "<module>":
            origin = self._classify_package(path, sys._getframe(1))
        # Class bodies and annotations also run on import, and are no use of a module.
        is_function = code.co_flags & inspect.CO_OPTIMIZED and code.co_name != "__annotate__"
        if origin is Origin.MODEL:
            self._record_file(path)
            sys.monitoring.set_local_events(MONITORING_TOOL_ID, code, sys.monitoring.events.CALL)
            for constant in code.co_consts:
                if isinstance(constant, str) and re.match(r"/\w", constant):
                    self.journal.append_entry(Access.LITERAL, constant)
        elif origin is Origin.LIBRARY and is_function:
            self._record_file(path)
            self.journal.append_entry(Access.EXECUTED, path, code.co_name)
        return sys.monitoring.DISABLE

    def _classify_package(self, path: str, frame: FrameType) -> Origin:
        """An installed package is model code if model code is the first to import it."""
        site = max((r for r in self.roots.values() if Path(path).is_relative_to(r)), key=str)
        top_level = site / Path(path).relative_to(site).parts[0]
        if top_level.stem not in self._seen_packages:
            self._seen_packages.add(top_level.stem)
            if next(self._iter_callers(frame.f_back), None) is Origin.MODEL:
                self._origins[str(top_level)] = Origin.MODEL
        return self._get_origin(path)

    def _iter_callers(self, frame: FrameType | None) -> Iterator[Origin]:
        """Yield the origins of the calling frames, up to the nearest import of a module."""
        while frame:
            if (origin := self._get_origin(frame.f_code.co_filename)) is not Origin.IGNORED:
                yield origin
                if frame.f_code.co_name == "<module>":
                    return
            frame = frame.f_back

    def _handle_call(self, code: CodeType, offset: int, function: object, first: object) -> object:
        """Compiled readers such as h5py raise no audit event, but take the path first."""
        if not isinstance(first, str | Path):
            return sys.monitoring.DISABLE
        is_check = getattr(function, "__name__", "").removeprefix("_path_") in EXISTENCE_CHECKS
        is_file = os.path.isfile(first)  # noqa: PTH113
        if (is_check or is_file) and self._get_origin(path := _to_path(first)) is Origin.MODEL:
            if not is_check:
                self._record_file(path)
            elif self._last_existence.get(path) != is_file and not Path(path).is_dir():
                self._last_existence[path] = is_file
                self.journal.append_entry(Access.CHECKED, path, hash_content(Path(path)))
        return None

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._handle_open(arguments[0], arguments[2], sys._getframe(1))
        elif event == "os.rename":
            for name in arguments[:2]:
                self._handle_open(name, os.O_CREAT, sys._getframe(1))
        elif event == "tempfile.mkdtemp":
            self._origins[_to_path(arguments[0])] = Origin.IGNORED
        elif event == "subprocess.Popen" and isinstance(arguments[1], list | tuple):
            for word in filter(os.path.isfile, arguments[1]):
                self._handle_open(word, os.O_RDONLY, sys._getframe(1))
        elif event == "import" and arguments[1]:  # an extension module
            self._handle_open(arguments[1], os.O_RDONLY, sys._getframe(1))
        elif event in ("os.listdir", "os.scandir"):
            frame = sys._getframe(1)
            is_import = "importlib" in frame.f_code.co_filename
            if not is_import and next(self._iter_callers(frame), None) is Origin.MODEL:
                self._handle_open(arguments[0] or ".", os.O_RDONLY, frame)

    def _handle_open(self, name: Any, flags: int, frame: FrameType) -> None:
        if isinstance(name, int) or "/__pycache__" in (path := _to_path(name)):
            return
        origin = self._get_origin(path)
        if flags & (os.O_CREAT | os.O_WRONLY):
            if origin is Origin.MODEL and not Path(path).is_dir():  # as `tempfile` opens one
                self._origins[path] = Origin.IGNORED
                self.journal.append_entry(Access.WRITTEN, path)
        elif origin is Origin.MODEL or (origin is Origin.LIBRARY and not path.endswith(".py")):
            callers = list(self._iter_callers(frame))
            is_template = origin is Origin.LIBRARY  # read through Jinja
            if is_template or Origin.MODEL in callers or callers[:1] == [Origin.LIBRARY]:
                self._record_file(path)


def _to_path(name: str | bytes | os.PathLike[str]) -> str:
    return os.path.abspath(os.fsdecode(name))  # noqa: PTH100
