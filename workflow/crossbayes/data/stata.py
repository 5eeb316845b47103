"""Stata's value labels. A labelled column is a factor, and keeps its stored numbers in `attrs`."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
from pandas.io.stata import StataReader

from crossbayes.data.cells import MISSING_VALUES, STORED_VALUES, clean_frame


def read_stata(path: Path) -> pd.DataFrame:
    """Return the cleaned table. Labels that no row uses do not make a factor."""
    with StataReader(path, convert_categoricals=False) as reader:
        frame = reader.read()
        label_sets = reader.value_labels()
        label_set_names = reader._lbllist  # pandas has no public map from variable to label set
    frame = clean_frame(frame.set_axis(range(1, len(frame) + 1)))
    stored_values = {}
    for name, label_set_name in zip(list(frame), label_set_names, strict=True):
        labels = label_sets.get(label_set_name)
        if not labels or frame[name].dtype.kind not in "iuf":
            continue
        missing_codes = [value for value, label in labels.items() if label in MISSING_VALUES]
        frame[name] = frame[name].mask(frame[name].isin(missing_codes))
        factor = pd.Categorical(frame[name], ordered=True)
        values = factor.categories.tolist()
        if any(value in labels for value in values):
            levels = _label_levels(values, labels)
            frame[name] = factor.rename_categories(levels)
            stored_values[name] = dict(zip(levels, values, strict=True))
    frame.attrs[STORED_VALUES] = stored_values
    return frame


def _label_levels(values: Collection[float], labels: Mapping[float, str]) -> list[str | float]:
    """Return each value's label, or the value if it has none. A repeated label gets its value."""
    levels = [labels.get(value, value) for value in values]
    counts = Counter(levels)
    return [
        level if counts[level] == 1 else f"{level} ({value:.15g})"
        for level, value in zip(levels, values, strict=True)
    ]
