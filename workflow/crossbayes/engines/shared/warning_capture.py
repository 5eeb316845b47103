"""Capture Python's warnings during a fit, and summarize an engine's warnings for the report."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crossbayes.utils.path_redaction import remove_absolute_paths

# These concern a library's API, not the fit.
IGNORED_CATEGORIES = (
    DeprecationWarning,
    PendingDeprecationWarning,
    FutureWarning,
    ImportWarning,
    ResourceWarning,
)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
MAX_LENGTH = 500


@contextmanager
def log_warnings(fit_name: str) -> Iterator[list[str]]:
    """Yield a list that collects Python's warnings, and print it on exit, also after an error."""
    messages: list[str] = []

    def append_warning(message: Warning | str, category: type[Warning], *_: object) -> None:
        if not issubclass(category, IGNORED_CATEGORIES):
            messages.append(str(message))

    # This resets the once-per-location registries. Around the engine it would also discard the
    # filters that a library installs when it is first imported.
    with warnings.catch_warnings():
        pass
    original_handler = warnings.showwarning
    warnings.showwarning = append_warning  # type: ignore[assignment]
    try:
        yield messages
    finally:
        warnings.showwarning = original_handler
        for message in dict.fromkeys(messages):
            print(f"Warning from {fit_name}: {message}", file=sys.stderr, flush=True)


def summarize_warnings(messages: Iterable[str]) -> list[str]:
    """Return one line without absolute paths per group of messages that differ only in numbers."""
    groups: dict[str, dict[str, None]] = {}
    for message in messages:
        if line := " ".join(remove_absolute_paths(message).split()):
            groups.setdefault(NUMBER.sub("#", line), {})[line] = None
    summaries = []
    for first, *others in groups.values():
        text = first if len(first) <= MAX_LENGTH else f"{first[:MAX_LENGTH]}..."
        summaries.append(f"{text} (and {len(others)} similar)" if others else text)
    return summaries
