"""The names that a BUGS file defines and uses. The engine itself checks the syntax."""

import re
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from crossbayes.engines.shared.bugs import statements as syntax

NAME = r"(?<![\w.])[A-Za-z][\w.]*+"
COMMENT = re.compile(r"#[^\n]*|/\*.*?\*/", re.DOTALL)
# indicator[i] ~ dinterval(latent[i], cuts), where cuts is a number, c, c[i], c[i, ] or c[1:3]
INTERVAL = re.compile(
    rf"({NAME})\[(\w+)\]~dinterval\(({NAME})\[\2\],([-\w.]+)(?:\[(?:(\2),?)?(?:1:\w+)?\])?\)"
)


@dataclass(frozen=True)
class IntervalStatement:
    indicator: str
    latent: str
    cuts: str
    by_row: bool  # whether `cuts` is indexed by row


class BugsSource:
    """A BUGS model without its comments, and its dependency graph by variable name."""

    def __init__(self, text: str) -> None:
        tokens = syntax.split_tokens(text)
        self.text, self.statements = text, list(syntax.parse_statements(tokens))
        self.declarations = syntax.parse_declarations(text)
        self.names = _find_names(tokens)
        self.parents: dict[str, set[str]] = {}  # by node, the names in its definitions
        for statement in self.statements:
            names = _find_names(statement.expression + statement.bounds)
            self.parents.setdefault(statement.name, set()).update(names)
        self.stochastic = {s.name for s in self.statements if s.is_stochastic}
        self.computed = {s.name for s in self.statements if not s.is_stochastic}
        self.indexed = set(re.findall(rf"({NAME})\s*\[", text))
        self.structural: set[str] = set()  # the names in an index, a loop range or a condition
        for index, token in enumerate(tokens):
            if token.text == "[" or syntax.get_text(tokens, index - 1) in ("for", "if"):
                self.structural |= _find_names(tokens[index : syntax.find_group_end(tokens, index)])
        self.intervals = [
            IntervalStatement(match[1], match[3], match[4], bool(match[5]))
            for match in INTERVAL.finditer(re.sub(r"(?<=\W)\s+|\s+(?=\W)", "", text))
        ]

    def find_computed_observations(self) -> set[str]:
        """Return the nodes that the file itself observes, as in `z[i] <- 0; z[i] ~ dpois(m[i])`."""
        targets: dict[bool, set[tuple[str, ...]]] = {False: set(), True: set()}
        for statement in self.statements:
            texts = map(syntax.join_tokens, (statement.target, *statement.loops))
            targets[statement.is_stochastic].add((statement.name, *texts))
        in_data_block = {s.name for s in self.statements if s.in_data_block}
        return in_data_block | {name for name, *_ in targets[False] & targets[True]}

    def depends_on(self, node: str, names: Set[str]) -> bool:
        """Return whether `node` depends on any of `names`, directly or through computed nodes."""
        visited: set[str] = set()
        pending = set(self.parents[node])
        while pending and not pending & names:
            visited |= pending
            pending = {p for name in pending & self.computed for p in self.parents[name]} - visited
        return bool(pending)


def read_bugs_source(file: Path) -> BugsSource:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    # R may fail on the encoding of a comment. Its newlines stay, to preserve line numbers.
    return BugsSource(COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text) + "\n")


def _find_names(tokens: syntax.Tokens) -> set[str]:
    """Return the variable names in `tokens`, without functions and distributions."""
    return {
        token.text
        for index, token in enumerate(tokens)
        if token.is_name and syntax.get_text(tokens, index + 1) != "("
    }
