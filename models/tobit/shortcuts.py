"""Naive alternatives to modelling the censoring. A fit names one with `shortcut`.

Each takes the model data and returns the data that the engine gets. Study validation imports this
file, so slow imports are deferred.
"""

from typing import Any

Data = dict[str, Any]


def drop_censored(data: Data) -> Data:
    """Leave the censored rows out."""
    return _select_as_exact(data, data["censored"] == 0)


def limit_as_value(data: Data) -> Data:
    """Take each limit, or each interval's midpoint, as an observed value."""
    return _select_as_exact(data, slice(None))


def _select_as_exact(data: Data, rows: Any) -> Data:
    from crossbayes.authoring import build_response_data

    y = data["y"][rows]
    return data | build_response_data(y, y) | {"X": data["X"][rows]}


SHORTCUTS = {"drop_censored": drop_censored, "limit_as_value": limit_as_value}
