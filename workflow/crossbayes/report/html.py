"""The report as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from crossbayes.report.blocks import Code, Section

TEMPLATES = Path(__file__).parent / "templates"
MAX_PAGE_BYTES = 4_800_000
# Widths in pixels and WebP qualities, tried in turn when the PNG files are too large.
REDUCTIONS = ((1440, 80), (1080, 70), (900, 50), (720, 35), (480, 25))


def render_page(
    title: str, subtitle: str, sections: Sequence[Section], figures: Sequence[Path]
) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formatter = HtmlFormatter(nowrap=True, style="friendly")

    def render_code(code: Code) -> Markup:
        return Markup(highlight(code.text, get_lexer_by_name(code.language), formatter))

    for reduction in (None, *REDUCTIONS):
        page = environment.get_template("page.html").render(
            title=title,
            subtitle=subtitle,
            sections=sections,
            images={path.stem: _encode_image(path, reduction) for path in figures},
            render_code=render_code,
            code_style=Markup("\n".join(formatter.get_token_style_defs("pre"))),
        )
        if len(page.encode()) <= MAX_PAGE_BYTES:
            break
    return page


def _encode_image(path: Path, reduction: tuple[int, int] | None) -> dict[str, object]:
    with Image.open(path) as image:
        image_format, content = "png", path.read_bytes()
        if reduction:
            width, quality = reduction
            image.thumbnail((width, image.height))
            image.save(buffer := io.BytesIO(), "webp", quality=quality, method=2)
            image_format, content = "webp", buffer.getvalue()
        data_uri = Markup(f"data:image/{image_format};base64,{base64.b64encode(content).decode()}")
        return {"src": data_uri, "width": image.width, "height": image.height}
