"""Assembly of the chapters into the files under reports/."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import chain

from crossbayes.report.blocks import Section
from crossbayes.report.chapter import read_sections
from crossbayes.report.html import render_page
from crossbayes.report.markdown import render_markdown
from crossbayes.results.provenance.receipts import OutputWriter
from crossbayes.utils.files import write_atomically, write_text


def publish_report(
    writer: OutputWriter, subtitle: str, chapters: Sequence[str], sections: Sequence[Section] = ()
) -> None:
    """Write index.html and report.md from `chapters` and `sections`; copy figures and tables."""
    layout = writer.layout
    directories = [layout.get_chapter_directory(name) for name in chapters]
    targets = {".csv": layout.tables, ".png": layout.figures, ".pdf": layout.figures}
    copies = {
        targets[path.suffix] / path.name: path
        for directory in directories
        for path in sorted(directory.iterdir())
        if path.suffix in targets
    }
    writer.register_outputs([*copies, layout.markdown, layout.page])
    for target, source in copies.items():
        with write_atomically(target) as temporary:
            shutil.copy(source, temporary)
    sections = _merge_sections(chain(*map(read_sections, directories), sections))
    write_text(layout.markdown, render_markdown(layout.name, subtitle, sections))
    figures = [path for path in copies if path.suffix == ".png"]
    write_text(layout.page, render_page(layout.name, subtitle, sections, figures))


def _merge_sections(sections: Iterable[Section]) -> list[Section]:
    """Return the non-empty sections sorted by `order`, with those of equal title merged."""
    by_title: dict[str, Section] = {}
    for section in sorted(sections, key=lambda section: section.order):
        merged = by_title.setdefault(section.title, section.model_copy(update={"blocks": []}))
        merged.blocks += section.blocks
    return [section for section in by_title.values() if section.blocks]
