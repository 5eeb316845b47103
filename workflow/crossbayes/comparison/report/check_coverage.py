"""The sections on a model's input data, and on the checks that its directory does not support."""

import numpy as np
import pandas as pd

from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.data.dataset import Dataset
from crossbayes.report.blocks import Block, Finding, SectionOrder, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.report.tables import build_table_block
from crossbayes.results.fit import Fit
from crossbayes.study.outputs import Outputs
from crossbayes.utils.formatting import format_list

NO_DENSITY = (
    "The model has no density.py, so the fits are compared only with each other, and a mistake "
    "that they share would pass. That rules out the exact posterior, the check of each engine's "
    "log density, the log-likelihood comparison and an approximation's Pareto k."
)
NO_SIMULATOR = (
    "The model has no simulator, which rules out true values in the figures, simulation studies "
    "and calibration."
)


def add_coverage(chapter: Chapter, outputs: Outputs) -> None:
    if outputs.model is None:
        return
    blocks: list[Block] = []
    if outputs.posterior is None:
        blocks += _build_mismatch_findings(outputs.fits)
        blocks.append(Finding(label="not checked", text=NO_DENSITY, tone=Tone.CAUTION))
    if "simulate" not in outputs.model.settings.Data.model_fields:
        blocks.append(Finding(label="not checked", text=NO_SIMULATOR))
    if blocks:
        chapter.add_section("What was not checked", SectionOrder.FINDINGS, blocks)
    if "inputs" in outputs.dataset.metadata:
        table = _build_inputs_table(outputs.dataset)
        chapter.add_section("Data given to the model", SectionOrder.MODEL_RESULTS, [table])


def _build_mismatch_findings(fits: list[Fit]) -> list[Block]:
    elements = {fit.name: group_by_variable(fit.draws.names) for fit in fits}
    blocks: list[Block] = []
    missing_names: dict[tuple[str, ...], list[str]] = {}
    for name in dict.fromkeys(name for variables in elements.values() for name in variables):
        by_fit = {fit: variables[name] for fit, variables in elements.items() if name in variables}
        if len(set(map(frozenset, by_fit.values()))) > 1:
            shapes = format_list(
                f"{_format_element_range(members)} in {fit}" for fit, members in by_fit.items()
            )
            text = f"{name} is {shapes}. Give it one shape, or leave it out of `parameters`."
            blocks.append(Finding(label="shapes differ", text=text, tone=Tone.BAD))
        if fit_names := tuple(fit for fit in elements if fit not in by_fit):
            missing_names.setdefault(fit_names, []).append(name)
    for fit_names, names in missing_names.items():
        text = (
            f"{format_list(names)}: not in {format_list(fit_names)}, and so not compared there. "
            "Map it with `rename` or `derive`, or leave it out with `exclude`."
        )
        blocks.append(Finding(label="missing", text=text, tone=Tone.CAUTION))
    return blocks


def _format_element_range(members: set[str]) -> str:
    first, *others = sorted(members, key=lambda name: (len(name), name))
    return f"{first} to {others[-1]}" if others else first


def _build_inputs_table(dataset: Dataset) -> Block:
    rows = []
    for name, source in dataset.metadata["inputs"].items():
        value = np.asarray(dataset.data[name])
        observed = value[~np.isnan(value)]
        extremes = sorted({observed.min(), observed.max()}) if observed.size else []
        value_range = " to ".join(f"{extreme:.10g}" for extreme in extremes)
        missing = f" ({value.size - observed.size:,} missing)" * (observed.size < value.size)
        shape = " × ".join(map(str, value.shape)) or "number"
        rows.append((name, shape, value_range + missing, source[0].upper() + source[1:]))
    return build_table_block(pd.DataFrame(rows, columns=["Name", "Shape", "Values", "Source"]))
