"""Placeholders that replace column names and string literals while a formula is parsed.

No parser sees a column's name, so a name can contain any character and is never parsed as code.
"""

import ast
import re
import unicodedata
from dataclasses import dataclass, field

from crossbayes.data.cells import clean_name
from crossbayes.data.column_names import BARE_NAME, quote_name
from crossbayes.utils.errors import UserError

TOKEN = re.compile(
    rf"""`(?P<quoted>[^`]+)` | "(?P<double>[^"]*)" | '(?P<single>[^']*)'
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?![\w.])
    | (?P<word>{BARE_NAME.replace(" ", "[ ]")})(?P<call>\s*(?:\(|=(?!=)))?
    | (?P<operator>[-+*/^:~|(),.<>=!\s]) | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
PLACEHOLDER = re.compile(r"\b_([nt])(\d+)\b")
QUOTING_HINT = "Put backticks around a column name that has symbols or starts with a digit."


@dataclass
class SymbolTable:
    """`_n0` stands for the first name, and `_t0` for the first string literal."""

    names: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def register_name(self, name: str) -> str:
        if name not in self.names:
            self.names.append(name)
        return f"_n{self.names.index(name)}"

    def mask_formula(self, formula: str) -> str:
        return TOKEN.sub(self._mask_token, unicodedata.normalize("NFC", formula)).replace("^", "**")

    def resolve_placeholder(self, placeholder: str) -> str:
        return (self.names if placeholder[1] == "n" else self.texts)[int(placeholder[2:])]

    def restore_names(self, masked: str) -> str:
        def format_placeholder(match: re.Match[str]) -> str:
            value = self.resolve_placeholder(match[0])
            return quote_name(value) if match[1] == "n" else f'"{value}"'

        return PLACEHOLDER.sub(format_placeholder, re.sub(r" ?\*\* ?", "^", masked))

    def parse_expression(self, masked: str) -> ast.expr:
        try:
            return ast.parse(masked.strip(), mode="eval").body
        except SyntaxError, RecursionError, MemoryError:
            text = self.restore_names(masked).strip()
            raise UserError(f"Cannot parse '{text}'.", QUOTING_HINT) from None

    def _mask_token(self, token: re.Match[str]) -> str:
        if token["other"]:
            raise UserError(f"Invalid character {token[0]!r} in the formula.", QUOTING_HINT)
        if token["call"]:  # a function name or a keyword argument
            word = token["word"].removeprefix("np.").removeprefix("contr.")
            if not re.fullmatch(r"[A-Za-z]\w*", word, re.ASCII):
                raise UserError(f"A formula has no function '{word}'.", QUOTING_HINT)
            return word + token["call"].strip()
        if token["quoted"] or token["word"]:
            return self.register_name(clean_name(token["quoted"] or token["word"]))
        if token.lastgroup in ("double", "single"):
            text = token[token.lastgroup]
            if text not in self.texts:
                self.texts.append(text)
            return f"_t{self.texts.index(text)}"
        return " " if token[0].isspace() else token[0]
