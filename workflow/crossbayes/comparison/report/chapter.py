"""The comparison chapter: findings, estimates, agreement, efficiency, traces and provenance."""

import pandas as pd

from crossbayes.comparison.report.agreement import add_agreement
from crossbayes.comparison.report.check_coverage import add_coverage
from crossbayes.comparison.report.differences import find_disagreeing_parameters
from crossbayes.comparison.report.efficiency import add_efficiency
from crossbayes.comparison.report.estimates import add_estimates, add_traces
from crossbayes.comparison.report.findings import add_findings
from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.report.blocks import Block, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.tables import build_table_block
from crossbayes.results.fit import Record
from crossbayes.study.outputs import Outputs
from crossbayes.utils.files import hash_file


def write(chapter: Chapter, outputs: Outputs) -> None:
    add_findings(chapter, outputs)
    add_coverage(chapter, outputs)
    if outputs.fits:
        summary, agreement = outputs.read_table(SUMMARY), outputs.read_table(AGREEMENT)
        disagreeing = find_disagreeing_parameters(summary, agreement)
        add_estimates(chapter, outputs, disagreeing)
        add_agreement(chapter, outputs)
        add_efficiency(chapter, outputs)
        add_traces(chapter, outputs, disagreeing)
    _add_provenance(chapter, outputs)


def _add_provenance(chapter: Chapter, outputs: Outputs) -> None:
    rows = [
        {
            "fit": fit.name,
            "engine": fit.record.engine,
            "seeds of the chains": _format_seeds(fit.record),
            "versions": ", ".join(f"{name} {v}" for name, v in fit.record.versions.items()),
        }
        for fit in outputs.all_fits
    ]
    machines = {
        "{processor}, {cores} cores, {system}".format(**fit.record.machine)
        for fit in outputs.all_fits
        if fit.record.machine
    }
    blocks: list[Block] = [
        build_table_block(pd.DataFrame(rows)),
        Text(text=f"Machine: {'; '.join(sorted(machines))}."),
        Text(text=f"SHA-256 of data.csv: {hash_file(outputs.layout.data_table)}"),
    ]
    chapter.add_section("Provenance", SectionOrder.PROVENANCE, blocks)


def _format_seeds(record: Record) -> str:
    seeds = record.settings.get("chain_seeds", [])
    if chain_ids := record.settings.get("chain_ids"):
        return f"{seeds[0]}, with chain ids {' '.join(map(str, chain_ids))}"
    return " ".join(map(str, seeds))
