"""Removal of absolute paths from messages that may be published."""

import os
import re
from pathlib import Path

# A slash at the start of a word, or after a compiler flag such as -I or a file URL's scheme.
PATH_START = re.compile(r"(?:(?<![\w./~%*)\]}])|(?<=\s-[A-Za-z])|(?<=file://))/(?=[^\s/*])")
COMPONENTS = re.compile(r"""(?:[^\s/'"`,;:()<>]+/+)*""")
QUOTED_COMPONENTS = re.compile(r"""[^\n'"`]*/(?=[^\n/'"`]*['"`])""")
MAX_PATH_LENGTH = 4096


def remove_absolute_paths(text: str) -> str:
    """Return `text` with each absolute path reduced to its last component.

    The home directory becomes `~`. An unquoted path must start with an existing directory,
    which distinguishes it from a division in quoted source code, such as `a /b/c`.
    """
    parts, index = [], 0
    while match := PATH_START.search(text, index):
        start = match.start()
        candidate = text[start : start + MAX_PATH_LENGTH].partition("\n")[0]
        is_quoted = text[start - 1 : start] in ("'", '"', "`")
        replacement, length = _match_prefix(candidate, is_quoted)
        parts += [text[index:start], replacement]
        index = start + length
    return "".join([*parts, text[index:]])


def _match_prefix(candidate: str, is_quoted: bool) -> tuple[str, int]:
    """Return the replacement for the directories at the start of `candidate`, and their length."""
    home = os.path.expanduser("~")  # noqa: PTH111, since Path.home raises without a home directory
    if len(home) > 1 and re.match(rf"{re.escape(home)}/?(?![\w/-]|\.\w)", candidate):
        return "~", len(home)
    # The file system determines where a directory whose name has spaces or punctuation ends.
    length = 0
    for slash in re.finditer("/", candidate[1:]):
        if not Path(candidate[: slash.end()]).is_dir():
            break
        length = slash.end() + 1
    if is_quoted and (match := QUOTED_COMPONENTS.match(candidate, max(length, 1))):
        return "", match.end()
    if length and (match := COMPONENTS.match(candidate, length)):
        return "", match.end()
    return "/", 1
