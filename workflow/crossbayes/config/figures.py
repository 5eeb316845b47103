"""The `figures` block of a study."""

from pydantic import Field

from crossbayes.config.schema import Integer, Settings


class FigureOptions(Settings):
    dpi: Integer = Field(150, ge=50, le=1200)
    """Resolution of the PNG files."""
    pdf: bool = False
    """Also write each figure as PDF."""
