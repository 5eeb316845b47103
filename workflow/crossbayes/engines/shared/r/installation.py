"""Locate R and its packages without starting it."""

import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

OTHER_LIBRARIES = {
    Path.home(): ("R/*/*", "Library/R/*/*/library"),
    Path("/usr/local/lib/R"): ("site-library",),
}


def find_program(name: str) -> Path | None:
    """Search the directory of the Python interpreter, then PATH."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    path = shutil.which(name, path=search_path)
    return Path(path) if path else None


def describe_missing_r_packages(*packages: str) -> str | None:
    hint = "or use the environment in environment.yml"
    if not find_program("Rscript"):
        return f"it needs R with {' and '.join(packages)}. Put `Rscript` on PATH, {hint}"
    if missing := [name for name in packages if not get_r_package_version(name)]:
        listed = ", ".join(f'"{name}"' for name in missing)
        return f"it needs R's {' and '.join(missing)}. Run install.packages(c({listed})), {hint}"
    return None


def get_r_versions(*packages: str) -> dict[str, str]:
    versions = {name: get_r_package_version(name) or "unknown" for name in ("base", *packages)}
    return {"R": versions.pop("base"), **versions}


@cache
def get_r_package_version(package: str) -> str | None:
    for library in _list_library_directories():
        if (description := library / package / "DESCRIPTION").is_file():
            return re.findall(r"(?m)^Version: *(\S+)", description.read_text(errors="replace"))[0]
    return None


def _list_library_directories() -> list[Path]:
    """Return R's library search path: from the environment, the installation, then the user."""
    variables = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
    entries = [part for name in variables for part in os.environ.get(name, "").split(os.pathsep)]
    directories = [Path(part).expanduser() for part in entries if part]
    if rscript := find_program("Rscript"):
        prefix = rscript.resolve().parents[1]
        for home in (prefix / "lib" / "R", prefix / "lib64" / "R", prefix):
            directories += [home / "site-library", home / "library"]
    for root, patterns in OTHER_LIBRARIES.items():
        directories += [path for pattern in patterns for path in sorted(root.glob(pattern))[::-1]]
    return directories
