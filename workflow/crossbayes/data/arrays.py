"""Named scalars and arrays, in the JSON format of Stan and R."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from crossbayes.data.tabular import check_input_file
from crossbayes.utils.errors import UserError

MAX_INTEGER = 2**31 - 1  # in Stan and in R
SPECIAL_FLOATS = {"na": np.nan, "true": 1.0, "false": 0.0} | {
    word: float(word) for word in ("nan", "inf", "+inf", "-inf", "infinity", "-infinity")
}
MAX_DEPTH = 32  # of nested arrays


def read_json(path: Path) -> dict[str, Any]:
    """Return the top-level object of the JSON file at `path`."""
    check_input_file(path)
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_reject_duplicate_keys)
        _check_depth(content)
    except UserError as error:
        raise error.replace(file=path.name) from None
    except json.JSONDecodeError as error:
        raise UserError(f"{path.name}, line {error.lineno}: invalid JSON. {error.msg}.") from None
    except UnicodeError:
        raise UserError(f"{path.name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except RecursionError:
        hint = "Give each key a number or a rectangular array."
        raise UserError(f"{path.name} is nested over {MAX_DEPTH} levels deep.", hint) from None
    except ValueError:  # Python limits the digits of an integer
        raise UserError(f"{path.name} has an overlong integer.", "Correct it.") from None
    if not isinstance(content, dict) or not content:
        raise UserError(f'{path.name} must name each number or array: {{"N": 2, "y": [1.5, 3]}}.')
    return content


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise UserError(f"Duplicate key '{name}'.", "Keep one.")
    return dict(pairs)


def _check_depth(content: Any) -> None:
    items = [content]
    for _ in range(MAX_DEPTH + 2):
        containers = [item for item in items if isinstance(item, list | dict)]
        items = [item for c in containers for item in (c if isinstance(c, list) else c.values())]
    if containers:
        raise RecursionError


def to_array(name: str, value: Any) -> Any:
    """Return a scalar or array, as integers if all values are integral: Stan's `int` needs that."""
    if not isinstance(value, np.ndarray):
        value = _parse_special_floats(name, value)
    try:
        array = np.array(value, dtype=float)
    except ValueError, OverflowError:
        raise UserError(f"'{name}' is a ragged array.", "Give its rows equal lengths.") from None
    if (np.abs(array) <= MAX_INTEGER).all() and (array == array.round()).all():
        array = array.astype(int)
    return array if array.ndim else array.item()


def _parse_special_floats(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_parse_special_floats(name, item) for item in value]
    if isinstance(value, str) and value.lower() in SPECIAL_FLOATS:
        return SPECIAL_FLOATS[value.lower()]
    if isinstance(value, str | dict):
        raise UserError(f"'{name}' holds {value!r:.40}.", "Give only numbers and arrays.")
    return value
