"""The statements of a BUGS file, as tokens. Invalid syntax is left for the engine to report."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

TOKEN = re.compile(r"[A-Za-z][\w.]*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|<-|[<>=!]=|%[^%\s]*%|\S")
BOUND_MARKERS = ("T", "I", "C")
ASSIGNMENTS = ("~", "<-", "=")


@dataclass(frozen=True)
class Token:
    text: str
    line: int
    offset: int

    @property
    def is_name(self) -> bool:
        return self.text[0].isalpha()


type Tokens = list[Token]


@dataclass(frozen=True)
class Statement:
    loops: tuple[Tokens, ...]  # the enclosing headers, such as `for (i in 1:n)`
    link: str | None
    target: Tokens  # the node with its indices
    is_stochastic: bool
    expression: Tokens
    bounds: Tokens  # a whole `T(,)`, `I(,)` or `C(,)`, or empty
    in_data_block: bool

    @property
    def name(self) -> str:
        return self.target[0].text


def split_tokens(text: str) -> Tokens:
    tokens, line, offset = [], 1, 0
    for match in TOKEN.finditer(text):
        line += text.count("\n", offset, match.start())
        offset = match.start()
        tokens.append(Token(match[0], line, offset))
    return tokens


def join_tokens(tokens: Tokens) -> str:
    """Return the source text, with each run of whitespace reduced to one space."""
    text, end = "", None
    for token in tokens:
        text += token.text if end in (None, token.offset) else f" {token.text}"
        end = token.offset + len(token.text)
    return text


def find_group_end(tokens: Tokens, start: int) -> int:
    """Return the index after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].text in "([{") - (tokens[index].text in ")]}")
        if depth <= 0:
            return index + 1
    return len(tokens)


def split_arguments(tokens: Tokens, start: int = 0) -> list[Tokens]:
    """Return the arguments of the call, or the indices of the array, whose name is at `start`."""
    arguments: list[Tokens] = [[]]
    index, end = start + 2, find_group_end(tokens, start + 1) - 1
    while index < end:
        following = find_group_end(tokens, index)
        if tokens[index].text == ",":
            arguments.append([])
        else:
            arguments[-1] += tokens[index:following]
        index = following
    return arguments


def get_text(tokens: Tokens, index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def parse_declarations(text: str) -> dict[str, Tokens]:
    """Return the bracketed dimensions of each array in the `var` declaration of `text`."""
    tokens = split_tokens(text.partition("{")[0])
    return {
        token.text: tokens[index + 1 : find_group_end(tokens, index + 1)]
        for index, token in enumerate(tokens)
        if token.is_name and get_text(tokens, index + 1) == "["
    }


def parse_statements(
    tokens: Tokens, loops: tuple[Tokens, ...] = (), in_data: bool = False
) -> Iterator[Statement]:
    index = 0
    while index < len(tokens):
        word, following = tokens[index].text, get_text(tokens, index + 1)
        end = _find_operand_end(tokens, index)
        if word == "data" and following == "{":
            end = find_group_end(tokens, index + 1)
            yield from parse_statements(tokens[index + 2 : end - 1], loops, True)
        elif word == "for" and following == "(" and get_text(tokens, end) == "{":
            header = tokens[index:end]
            start, end = end + 1, find_group_end(tokens, end)
            yield from parse_statements(tokens[start : end - 1], (*loops, header), in_data)
        elif tokens[index].is_name and get_text(tokens, end) in ASSIGNMENTS:
            link = word if following == "(" else None
            target = tokens[index + 2 : end - 1] if link else tokens[index:end]
            is_stochastic = tokens[end].text == "~"
            start, end = end + 1, _find_expression_end(tokens, end + 1)
            expression, bounds = tokens[start:end], []
            if get_text(tokens, end) in BOUND_MARKERS and get_text(tokens, end + 1) == "(":
                bounds = tokens[end : find_group_end(tokens, end + 1)]
                end += len(bounds)
            if target and expression:
                yield Statement(loops, link, target, is_stochastic, expression, bounds, in_data)
        index = end


def _find_operand_end(tokens: Tokens, index: int) -> int:
    if tokens[index].text in ("(", "["):
        return find_group_end(tokens, index)
    if tokens[index].is_name and get_text(tokens, index + 1) in ("(", "["):
        return find_group_end(tokens, index + 1)
    return index + 1


def _find_expression_end(tokens: Tokens, index: int) -> int:
    """An expression ends at a terminator, or where one operand follows another."""
    after_operand = False
    while index < len(tokens) and tokens[index].text not in ";{}":
        is_operand = tokens[index].text[-1].isalnum() or tokens[index].text[-1] in "([._"
        if is_operand and after_operand and tokens[index].text != "[":  # `(a + b)[1]` is one
            break
        index, after_operand = _find_operand_end(tokens, index), is_operand
    return index
