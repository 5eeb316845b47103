"""Reject or translate the constructs whose meaning differs between BUGS, JAGS and NIMBLE."""

from collections.abc import Iterator
from pathlib import Path

from crossbayes.engines.shared.bugs.parser import BugsSource
from crossbayes.engines.shared.bugs.statements import (
    Statement,
    Tokens,
    find_group_end,
    get_text,
    join_tokens,
    split_arguments,
    split_tokens,
)
from crossbayes.utils.errors import FitError

type Conflict = tuple[int, str]  # a line number and a message

# As functions, not after `~`, NIMBLE gives these families R's parameters.
# Each entry has the argument count in JAGS, and the difference with its remedy.
PRECISION = "takes a precision in JAGS and an sd in NIMBLE. Standardise it, as in"
RATE = "takes a rate in JAGS and a scale in NIMBLE. Standardise it, as in"
REPARAMETERISED_FAMILIES = {
    "norm": (3, f"{PRECISION} phi((x - mu) * sqrt(tau)) for pnorm(x, mu, tau)"),
    "lnorm": (3, f"{PRECISION} phi((log(x) - mu) * sqrt(tau)) for plnorm(x, mu, tau)"),
    "logis": (3, f"{RATE} ilogit((x - mu) * tau) for plogis(x, mu, tau)"),
    "dexp": (3, f"{RATE} pdexp((x - mu) * tau, 0, 1) for pdexp(x, mu, tau)"),
    "t": (
        4,
        "takes (mu, tau, df) in JAGS and R's (df, ncp, ...) in NIMBLE. Give NIMBLE a file of its "
        "own that calls pt_nonstandard(x, df, mu, sigma) or its d or q form",
    ),
    "hyper": (
        5,
        "takes an odds ratio in JAGS, which NIMBLE reads as R's flag `log` or `lower.tail`. "
        "Fit this file with JAGS only",
    ),
}


def check_bounds(file: Path, source: BugsSource, unobserved: set[str]) -> None:
    """Raise FitError for `C(,)`, and for an `I(,)` that is not equivalent to truncation."""
    _raise_conflicts(file, list(_find_censoring(source, unobserved)))


def translate_for_nimble(file: Path, source: BugsSource) -> str:
    """Return the model text for NIMBLE, or raise FitError if its meaning would differ."""
    conflicts: list[Conflict] = []
    for statement in source.statements:
        # After `~`, the first token is a distribution, which both engines parameterise alike.
        expression = statement.expression[statement.is_stochastic :]
        for tokens in (*statement.loops, statement.target, expression, statement.bounds):
            conflicts += _find_reparameterised_calls(tokens)
        if statement.in_data_block:
            conflicts += _find_data_block_conflicts(statement)
    _raise_conflicts(file, conflicts)
    return _translate_round(source.text)


def _raise_conflicts(file: Path, conflicts: list[Conflict]) -> None:
    if conflicts:
        lines = [f"{file.name}, line {line}: {text}." for line, text in sorted(set(conflicts))]
        raise FitError("\n".join(lines))


def _find_censoring(source: BugsSource, unobserved: set[str]) -> Iterator[Conflict]:
    random = unobserved | {name for name in source.computed if source.depends_on(name, unobserved)}
    for statement in source.statements:
        bounds, marker = statement.bounds, get_text(statement.bounds, 0)
        names = {token.text for token in (*statement.expression[1:], *bounds[1:])}
        # With fixed parameters and bounds, the normalising constant of a truncation is constant.
        if marker == "C" or (marker == "I" and names & random):
            yield (
                bounds[0].line,
                f"{join_tokens(bounds)} censors '{statement.name}' in BUGS, but JAGS and NIMBLE "
                "would either reject it or truncate, which is another model. To censor, remove it "
                f"and observe an indicator ~ dinterval({join_tokens(statement.target)}, limit), "
                "which is 0 at or below the limit and 1 above. To truncate, write T(lower, upper)",
            )


def _find_reparameterised_calls(tokens: Tokens) -> Iterator[Conflict]:
    for index, token in enumerate(tokens):
        if get_text(tokens, index + 1) != "(":
            continue
        if token.text == "rank":
            yield token.line, "rank() breaks ties in JAGS and averages them in NIMBLE. Use JAGS"
        if token.text[0] not in "dpq" or token.text[1:] not in REPARAMETERISED_FAMILIES:
            continue
        argument_count, difference = REPARAMETERISED_FAMILIES[token.text[1:]]
        arguments = split_arguments(tokens, index)
        # JAGS reads neither named nor omitted arguments, so such a call is written for NIMBLE.
        is_named = any(get_text(argument, 1) == "=" for argument in arguments)
        has_unit_scale = argument_count == 3 and join_tokens(arguments[-1]) in ("1", "1.0")
        if len(arguments) == argument_count and not is_named and not has_unit_scale:
            yield token.line, f"the function {token.text}() {difference}"


def _find_data_block_conflicts(statement: Statement) -> Iterator[Conflict]:
    """NIMBLE runs a `data` block as R code, where `~` is a formula and a newline ends a sum."""
    tokens = statement.expression
    if statement.is_stochastic:
        yield tokens[0].line, "NIMBLE ignores `~` in a data block. Supply the values as data"
    index = find_group_end(tokens, 0)
    while index < len(tokens):
        if tokens[index].text in ("+", "-") and tokens[index].line > tokens[index - 1].line:
            cause = "NIMBLE ignores a line of a data block that starts with an operator"
            yield tokens[index].line, f"{cause}. Move the operator to the end of the previous line"
        index = find_group_end(tokens, index)


def _translate_round(text: str) -> str:
    """JAGS rounds a tie up. NIMBLE rounds it to even in R, and away from zero in C++."""
    tokens = split_tokens(text)
    replacements = []
    for index, token in enumerate(tokens):
        is_call = token.text == "round" and get_text(tokens, index + 1) == "("
        if is_call and len(split_arguments(tokens, index)) == 1:
            closing = tokens[find_group_end(tokens, index + 1) - 1]
            replacements += [(token, "floor(0.5 + "), (closing, f"{closing.text})")]
    for token, replacement in sorted(replacements, key=lambda pair: -pair[0].offset):
        text = text[: token.offset] + replacement + text[token.offset + len(token.text) :]
    return text
