"""A chapter: the sections, figures and extra tables that one job adds to the report."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from crossbayes.config.figures import FigureOptions
from crossbayes.report.blocks import Block, Image, Section, SectionOrder
from crossbayes.utils.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SECTIONS = TypeAdapter(list[Section])


@dataclass
class Chapter:
    """The sections of one job. The PNG, PDF and CSV files in `directory` are published too."""

    directory: Path
    options: FigureOptions
    sections: list[Section] = field(default_factory=list)

    def add_section(self, title: str, order: SectionOrder, blocks: list[Block]) -> None:
        """Add `blocks` under `title`, at the position `order`. Equal titles are merged."""
        self.sections.append(Section(title=title, order=order, blocks=blocks))

    def save_image(self, name: str, figure: Figure, caption: str) -> Image:
        """Save `figure` under `name`, made safe and unique, and return its block with `caption`."""
        from crossbayes.report.figure_style import save_figure

        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:80]
        while (self.directory / f"{stem}.png").exists():
            stem += "_"
        save_figure(figure, self.directory, stem, self.options)
        return Image(name=stem, caption=caption)


@contextmanager
def write_chapter(directory: Path, options: FigureOptions) -> Iterator[Chapter]:
    with write_atomically(directory) as temporary:
        temporary.mkdir()
        chapter = Chapter(temporary, options)
        yield chapter
        (temporary / "sections.json").write_bytes(SECTIONS.dump_json(chapter.sections))


def read_sections(directory: Path) -> list[Section]:
    return SECTIONS.validate_json((directory / "sections.json").read_bytes())
