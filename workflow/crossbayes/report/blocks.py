"""The content blocks of a report. Their text has no markup: the renderers escape it."""

from enum import IntEnum, StrEnum, auto
from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Text(BaseModel):
    kind: Literal["text"] = "text"
    text: str


class Tone(StrEnum):
    """A finding's severity. The value is its CSS class."""

    GOOD = auto()
    BAD = auto()
    CAUTION = auto()
    NEUTRAL = auto()


class Finding(BaseModel):
    """A highlighted statement `text`, led by a short `label` and coloured by its `tone`."""

    kind: Literal["finding"] = "finding"
    label: str
    text: str
    tone: Tone = Tone.NEUTRAL

    def format_line(self) -> str:
        return f"{self.label}: {self.text}"


class Table(BaseModel):
    kind: Literal["table"] = "table"
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    caption: str = ""


class Image(BaseModel):
    """The figure `figures/<name>.png`."""

    kind: Literal["image"] = "image"
    name: str
    caption: str


class Code(BaseModel):
    kind: Literal["code"] = "code"
    text: str
    language: str = "text"


class Collapsible(BaseModel):
    """Blocks that are hidden until the reader expands them. report.md omits them."""

    kind: Literal["fold"] = "fold"
    title: str
    blocks: list[Block]


Block = Annotated[Text | Finding | Table | Image | Code | Collapsible, Field(discriminator="kind")]


class SectionOrder(IntEnum):
    """A section's position in the report. Sections of equal order stay in insertion order."""

    DATA_READ = 0
    FINDINGS = 1
    ESTIMATES = 2
    MODEL_RESULTS = 3
    AGREEMENT = 4
    COST = 5
    TRACES = 6
    DIAGNOSTICS = 7
    CODE = 8
    PROVENANCE = 9


class Section(BaseModel):
    title: str
    order: SectionOrder
    blocks: list[Block]
