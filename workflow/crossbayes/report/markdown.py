"""The report as Markdown, for a CI summary or a pull request: no figures or collapsible blocks."""

import re
from collections.abc import Sequence

from crossbayes.report.blocks import Block, Code, Finding, Section, Table, Text

# Characters that could start markup, a mention or a link. "_" inside a word is harmless.
SPECIAL = re.compile(r"[\\`*\[\]<>|#&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
LIST_MARK = re.compile(r"^(\d*)([-+.)])(?= |$)")


def render_markdown(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    title, subtitle = escape_markdown(title), escape_markdown(subtitle)
    parts = [f"# {title}", f"{subtitle}. The figures are in index.html."]
    for section in sections:
        if body := [text for block in section.blocks if (text := _render_block(block))]:
            parts += [f"## {escape_markdown(section.title)}", *body]
    return "\n\n".join(parts) + "\n"


def escape_markdown(text: str) -> str:
    return LIST_MARK.sub(r"\1\\\2", SPECIAL.sub(r"\\\g<0>", " ".join(text.split())))


def _render_block(block: Block) -> str:
    match block:
        case Text():
            return escape_markdown(block.text)
        case Finding():
            return f"- **{escape_markdown(block.label)}** {escape_markdown(block.text)}"
        case Code():
            return "\n".join(f"    {line}" for line in ["", *block.text.splitlines()])
        case Table():
            header, *rows = (map(escape_markdown, row) for row in [block.header, *block.rows])
            rule = ["--:" if numeric else "---" for numeric in block.numeric]
            lines = [f"| {' | '.join(row)} |" for row in [header, rule, *rows]]
            return "\n".join([*lines, "", escape_markdown(block.caption)]).strip()
    return ""
