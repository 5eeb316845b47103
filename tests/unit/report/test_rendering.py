from html.parser import HTMLParser

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crossbayes.report.blocks import Code, Collapsible, Finding, Section, SectionOrder, Text
from crossbayes.report.html import render_page
from crossbayes.report.markdown import render_markdown
from crossbayes.report.tables import build_table_block

MARKUP_FRAGMENTS = [
    "<script>",
    "</td>",
    "<b>",
    "**",
    "_",
    "`",
    "|",
    "[a](b)",
    "# ",
    "- ",
    "1. ",
    "x",
    '"',
    "\n",
]
texts = st.lists(st.sampled_from(MARKUP_FRAGMENTS), min_size=1).map(
    lambda parts: "".join(parts) + "z"
)


def build_sections(text):
    blocks = [
        Text(text=text),
        Finding(label=text + "z", text=text),
        build_table_block(pd.DataFrame({text: [text]}), text),
        Collapsible(title=text, blocks=[Code(text=text)]),
    ]
    return [Section(title=text, order=SectionOrder.FINDINGS, blocks=blocks)]


def parse_tags(html):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(html)
    return tags


@given(texts)
def test_renderers_escape_markup(text):
    parser = MarkdownIt("commonmark").enable("table")
    for render in (
        lambda content: render_page(content, content, build_sections(content), []),
        lambda content: parser.render(render_markdown(content, content, build_sections(content))),
    ):
        assert parse_tags(render(text)) == parse_tags(render("plain"))
