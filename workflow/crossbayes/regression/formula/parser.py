"""The formula parser: the response, the fixed terms, and any group terms and smooths."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import formulaic

from crossbayes.data.variables import VariableUse
from crossbayes.regression.formula.expression import Expression
from crossbayes.regression.formula.symbol_table import PLACEHOLDER, SymbolTable
from crossbayes.regression.formula.term_algebra import MAX_TERMS, Term, expand_terms
from crossbayes.utils.errors import UserError

MAX_FORMULA_LENGTH = 20_000  # characters
DOT = re.compile(r"(?<![\w.])\.(?![\w.])")

type TermExpander = Callable[[str, SymbolTable], tuple[list[Term], list[str]]]


@dataclass(frozen=True)
class Terms:
    """Each term is a product of `factors`, by index. The intercept is `()`.

    `referenced_columns` includes the columns of subtracted terms. `written_order` has the indices
    of `factors` in the order of their first occurrence in the text.
    """

    factors: tuple[Expression, ...]
    products: tuple[tuple[int, ...], ...]
    referenced_columns: tuple[str, ...] = ()
    written_order: tuple[int, ...] = ()


@dataclass(frozen=True)
class VaryingTermSpec:
    """`(terms | groups)`, or, with no `groups`, the smooth `s(terms, options)`."""

    text: str
    terms: Terms
    groups: tuple[str, ...] = ()
    options: dict[str, float] = field(default_factory=dict)
    correlated: bool = True

    @property
    def fixed_part(self) -> str:
        """The masked text of a smooth's linear term, which is an unpenalized fixed term."""
        if self.groups:
            return ""
        x = self.terms.factors[0].tree
        text = ast.unparse(x)
        return f"+ {text}" if isinstance(x, ast.Name | ast.Call) else f"+ I({text})"


@dataclass(frozen=True)
class Formula:
    """`response` has one expression, or the two of `interval(lower, upper)`.

    `text` has any `.` expanded, so it parses to the same formula without the table.
    """

    text: str
    response: tuple[Expression, ...]
    fixed: Terms
    varying_terms: tuple[VaryingTermSpec, ...]

    @property
    def referenced_columns(self) -> list[str]:
        """Every column that the right-hand side names, used or subtracted."""
        parts = [self.fixed, *(spec.terms for spec in self.varying_terms)]
        names = [name for part in parts for name in part.referenced_columns]
        return list(dict.fromkeys([*self.predictors, *names]))

    @property
    def predictors(self) -> dict[str, VariableUse]:
        """Every column that the right-hand side uses, with its use of highest precedence."""
        parts = [self.fixed, *(spec.terms for spec in self.varying_terms)]
        pairs = [pair for part in parts for factor in part.factors for pair in factor.uses.items()]
        pairs += [(name, VariableUse.LABEL) for spec in self.varying_terms for name in spec.groups]
        return dict(pairs) | dict(sorted(pairs, key=lambda pair: list(VariableUse).index(pair[1])))


def parse_formula(
    text: str, available_columns: Iterable[str] = (), expand: TermExpander = expand_terms
) -> Formula:
    """Parse `text`, in which `.` stands for all `available_columns` but the response's."""
    if len(text) > MAX_FORMULA_LENGTH:
        hint = "Use `.` for all columns."
        raise UserError(f"The formula has over {MAX_FORMULA_LENGTH:,} characters.", hint)
    symbols = SymbolTable()
    left, _, right = symbols.mask_formula(text).partition("~")
    if "~" in right or not left.strip() or not right.strip():
        raise UserError("A formula has a response, one ~ and terms: y ~ x + group, or y ~ 1.")
    response = _parse_response(left, symbols)
    response_names = {name.casefold() for expression in response for name in expression.uses}
    if DOT.search(right):
        names = [name for name in available_columns if name.casefold() not in response_names]
        right = DOT.sub(f"({' + '.join(map(symbols.register_name, names)) or '1'})", right)
    summands = [part for s in _split_summands(right) for part in _expand_nested_groups(s)]
    specs = {s: _parse_varying_term(s.lstrip("+ ").strip(), symbols, expand) for s in summands}
    fixed_text = "".join(spec.fixed_part if (spec := specs[s]) else s for s in summands)
    fixed = _parse_terms(fixed_text or "1", symbols, expand)
    if not fixed.products:
        raise UserError("The formula has no terms.", "Write y ~ 1 for an intercept alone.")
    text = symbols.restore_names(f"{left.strip()} ~ {right.strip()}")
    formula = Formula(text, response, fixed, tuple(filter(None, specs.values())))
    if both := [name for name in formula.predictors if name.casefold() in response_names]:
        raise UserError(f"'{both[0]}' is on both sides of the formula.", "Remove it on the right.")
    return formula


def _parse_terms(masked: str, symbols: SymbolTable, expand: TermExpander) -> Terms:
    products, referenced = expand(masked, symbols)
    if len(products) > MAX_TERMS:
        raise UserError(f"The formula has {len(products)} terms, and the limit is {MAX_TERMS}.")
    factors = list(dict.fromkeys(factor for product in products for factor in product))
    texts = dict.fromkeys([*factors, *referenced])
    expressions = [Expression(symbols.parse_expression(text), symbols) for text in texts]
    return Terms(
        tuple(expressions[: len(factors)]),
        tuple(tuple(map(factors.index, product)) for product in products),
        tuple(name for expression in expressions for name in expression.uses),
        tuple(factors.index(text) for text in dict.fromkeys(referenced) if text in factors),
    )


def expand_legacy_terms(masked: str, symbols: SymbolTable) -> tuple[list[Term], list[str]]:
    """Expand terms by formulaic's rules, with which release 0.1.0 fitted its stored results."""
    terms = [
        tuple(factor.expr for factor in term.factors if factor.expr != "1")
        for term in formulaic.Formula(masked)
    ]
    return terms, [part for term in terms for part in term]


def _parse_response(masked: str, symbols: SymbolTable) -> tuple[Expression, ...]:
    match symbols.parse_expression(masked):
        case ast.Call(ast.Name("interval"), [lower, upper], []):
            response = tuple(Expression(bound, symbols) for bound in (lower, upper))
            if len({PLACEHOLDER.sub("_", ast.unparse(bound.tree)) for bound in response}) > 1:
                raise UserError("Both bounds of interval() must have the same transform.")
        case ast.Call(ast.Name("interval" | "Surv" | "cens" | "censored" as name)):
            hint = "Write interval(lower, upper) ~ ..., or set `lower`, `upper` or `censored`."
            raise UserError(f"Unsupported {name}() call in the response.", hint)
        case tree:
            response = (Expression(tree, symbols),)
    for bound in response:
        is_stateful = re.search(r"\b(center|scale|poly)\(", ast.unparse(bound.tree))
        if len(bound.uses) > 1 or bound.is_factor or bound.has_comparison or is_stateful:
            cause = f"The response '{bound.text}' must be one column or a fixed transform of it."
            raise UserError(cause, "Add it to the table as a column.")
    return response


def _split_summands(masked: str) -> list[str]:
    """Split `masked` before each + and - that is outside all brackets."""
    depth, starts = 0, [0]
    for index, character in enumerate(masked):
        depth += (character == "(") - (character == ")")
        if depth == 0 and character in "+-":
            starts.append(index)
    return [masked[a:b] for a, b in pairwise([*starts, len(masked)]) if masked[a:b].strip()]


def _expand_nested_groups(summand: str) -> list[str]:
    """Expand (1 | school/class) to (1 | school) + (1 | school:class)."""
    nested = re.fullmatch(r"[+ ]*(\([^|]+\|\|?)((?:\s*_n\d+\s*/)+\s*_n\d+\s*)\)\s*", summand)
    if not nested:
        return [summand]
    groups = [name.strip() for name in nested[2].split("/")]
    return [f"+ {nested[1]} {':'.join(groups[: i + 1])})" for i in range(len(groups))]


def _parse_varying_term(
    summand: str, symbols: SymbolTable, expand: TermExpander
) -> VaryingTermSpec | None:
    text = symbols.restore_names(summand)
    if group := re.fullmatch(r"\(([^|]+)\|\|?\s*(_n\d+(?:\s*:\s*_n\d+)*)\s*\)", summand):
        groups = tuple(symbols.resolve_placeholder(name.strip()) for name in group[2].split(":"))
        terms = _parse_terms(group[1], symbols, expand)
        return VaryingTermSpec(text, terms, groups, correlated="||" not in summand)
    if not re.fullmatch(r"s\(.*\)", summand):
        return None
    match symbols.parse_expression(summand):
        case ast.Call(ast.Name("s"), [x], keywords):
            options: dict = {str(k.arg): getattr(k.value, "value", None) for k in keywords}
            if all(isinstance(value, int | float) for value in options.values()):
                return VaryingTermSpec(text, Terms((Expression(x, symbols),), ((0,),)), (), options)
    raise UserError(f"Cannot parse {text}.", "Write a smooth as a separate term s(x).")
