"""Engine warnings and other notes on single fits, as report blocks."""

from collections.abc import Mapping, Sequence

from crossbayes.report.blocks import Block, Finding, Text, Tone
from crossbayes.utils.formatting import format_list

MAX_WARNINGS = 10  # for one fit


def build_grouped_findings(
    notes_by_fit: Mapping[str, Sequence[str]], label: str, tone: Tone = Tone.NEUTRAL
) -> list[Block]:
    """Return one finding for each distinct note, which names the fits that it applies to."""
    fit_names: dict[str, list[str]] = {}
    for name, notes in notes_by_fit.items():
        for note in notes:
            fit_names.setdefault(note, []).append(name)
    texts = [f"{format_list(names)}: {note}" for note, names in fit_names.items()]
    return [Finding(label=label, text=text, tone=tone) for text in texts]


def build_warning_blocks(warnings_by_fit: Mapping[str, Sequence[str]]) -> list[Block]:
    listed = {name: warnings[:MAX_WARNINGS] for name, warnings in warnings_by_fit.items()}
    return build_grouped_findings(listed, "engine warning", Tone.CAUTION) + [
        Text(text=f"The log of {name} has {omitted_count} more.")
        for name, warnings in warnings_by_fit.items()
        if (omitted_count := len(warnings) - MAX_WARNINGS) > 0
    ]
