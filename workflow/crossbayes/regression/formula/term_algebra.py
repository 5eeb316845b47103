"""Expand a masked formula into terms by the rules of R's `terms`.

As in R, `0` and `1` are not terms: wherever they occur they set the intercept, and the last wins.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from crossbayes.regression.formula.symbol_table import QUOTING_HINT, SymbolTable
from crossbayes.utils.errors import UserError

MAX_TERMS = 500
MAX_INTERMEDIATE_TERMS = 20 * MAX_TERMS
TOKEN = re.compile(r"\s*(\w+\(|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|\*\*|\S)")

# A product of masked expressions, in the order in which they were written.
type Term = tuple[str, ...]


def expand_terms(masked: str, symbols: SymbolTable) -> tuple[list[Term], list[str]]:
    """Return the terms by degree, with `()` for the intercept, and every expression named."""
    parser = _TermParser(masked, symbols)
    try:
        terms = parser.parse_sum(is_negated=False)
    except RecursionError:
        raise UserError("The formula's brackets are nested too deeply.", "Remove some.") from None
    parser.expect_token("")
    return [()] * parser.has_intercept + sorted(terms, key=len), parser.expressions


def _split_tokens(masked: str) -> Iterator[str]:
    """Yield operators, brackets and operands. A whole function call is one operand."""
    index = 0
    while match := TOKEN.match(masked, index):
        index = match.end()
        depth = int(match[1] != "(" and match[1].endswith("("))
        while depth and index < len(masked):
            depth += (masked[index] == "(") - (masked[index] == ")")
            index += 1
        yield masked[match.start(1) : index]


def _remove_duplicates(terms: Iterable[Term]) -> list[Term]:
    distinct: dict[frozenset[str], Term] = {}
    for term in terms:
        distinct.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    _check_term_count(len(distinct))
    return list(distinct.values())


def _check_term_count(term_count: int) -> None:
    if term_count > MAX_INTERMEDIATE_TERMS:
        raise UserError(f"The formula has over {MAX_TERMS} terms.", "Remove some interactions.")


def _multiply_terms(left: list[Term], right: list[Term]) -> list[Term]:
    if not left or not right:  # R would discard the other operand, without a warning
        hint = "Write 0, 1 and subtracted terms separately, as in y ~ a:b - 1."
        raise UserError("Each side of :, * and /, and the base of ^, needs a variable.", hint)
    _check_term_count(len(left) * len(right))
    return _remove_duplicates(first + second for first in left for second in right)


class _TermParser:
    """Recursive descent with R's precedence: `^`, unary signs, `:`, `*` and `/`, `+` and `-`."""

    def __init__(self, masked: str, symbols: SymbolTable) -> None:
        self.tokens = ["", *reversed(list(_split_tokens(masked)))]  # a stack; "" marks the end
        self.symbols = symbols
        self.has_intercept = True
        self.expressions: list[str] = []

    def accept_token(self, *expected: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in expected else None

    def expect_token(self, expected: str) -> None:
        if self.accept_token(expected) is None:
            raise self._build_syntax_error()

    def parse_sum(self, is_negated: bool) -> list[Term]:
        terms = self._parse_product(is_negated)
        while operator := self.accept_token("+", "-"):
            right = self._parse_product(is_negated != (operator == "-"))
            if operator == "+":
                terms = _remove_duplicates(terms + right)
            else:
                removed = set(map(frozenset, right))
                terms = [term for term in terms if frozenset(term) not in removed]
        return terms

    def _parse_product(self, is_negated: bool) -> list[Term]:
        terms = self._parse_interaction(is_negated)
        while operator := self.accept_token("*", "/"):
            right = self._parse_interaction(is_negated)
            if operator == "*":
                terms = _remove_duplicates(terms + right + _multiply_terms(terms, right))
            else:
                outer = [tuple(part for term in terms for part in term)] if terms else []
                terms = _remove_duplicates(terms + _multiply_terms(outer, right))
        return terms

    def _parse_interaction(self, is_negated: bool) -> list[Term]:
        terms = self._parse_power(is_negated)
        while self.accept_token(":"):
            terms = _multiply_terms(terms, self._parse_power(is_negated))
        return terms

    def _parse_power(self, is_negated: bool) -> list[Term]:
        if sign := self.accept_token("+", "-"):
            terms = self._parse_power(is_negated != (sign == "-"))
            return terms if sign == "+" else []
        first_token = self.tokens[-1]
        terms = base = self._parse_operand(is_negated)
        if self.accept_token("**"):
            if first_token != "(":  # in R, x^2 means x
                name = self.symbols.restore_names(first_token)
                raise UserError("^ crosses terms.", f"For a power write I({name}^2).")
            if not (degree := self.accept_token("1", "2", "3")):
                raise UserError("Invalid degree after ^.", "Use 1, 2 or 3.")
            for _ in range(int(degree) - 1):
                terms = _multiply_terms(base, terms)
        return terms

    def _parse_operand(self, is_negated: bool) -> list[Term]:
        if self.accept_token("("):
            terms = self.parse_sum(is_negated)
            self.expect_token(")")
            return terms
        if not re.match(r"\w|\.\d", self.tokens[-1]):
            raise self._build_syntax_error()
        tree = self.symbols.parse_expression(self.tokens.pop())
        if isinstance(tree, ast.Constant):
            if tree.value not in (0, 1):
                raise UserError(f"{tree.value!r} is not a term.", "For arithmetic write I(2 * x).")
            self.has_intercept = (tree.value == 1) != is_negated
            return []
        self.expressions.append(ast.unparse(tree))
        return [(self.expressions[-1],)]

    def _build_syntax_error(self) -> UserError:
        token = self.symbols.restore_names(self.tokens[-1])
        if token == "|":
            return UserError("Unexpected '|'.", "Write a group term in brackets: y ~ (1 | group).")
        unexpected = f"'{token}'" if token else "end"
        return UserError(f"Cannot parse the formula: unexpected {unexpected}.", QUOTING_HINT)
