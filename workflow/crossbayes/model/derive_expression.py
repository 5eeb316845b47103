"""An expression of a fit's `derive`. It is interpreted, never executed as Python."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, logit

from crossbayes.utils.arithmetic import ARITHMETIC, MATH_FUNCTIONS
from crossbayes.utils.errors import UserError, suggest_choice

FUNCTIONS = MATH_FUNCTIONS | {"logit": logit, "inv_logit": expit}
# A variable or one of its elements. The lookbehind skips the exponent of a number such as 1.e3.
VARIABLE = re.compile(r"(?<![\w.])[^\W\d][\w.]*+(?:\[ *[1-9]\d* *(?:, *[1-9]\d* *)*\])?(?!\s*\()")
MAX_LENGTH = 500  # bounds the depth of the recursion
SYNTAX_HINT = (
    "Use names, elements such as b[1], numbers, + - * / ^ and these functions of one argument: "
    f"{', '.join(FUNCTIONS)}."
)


class DeriveExpression:
    """A validated expression. `operands` has the variables and elements that it reads."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            cause = f"the expression is longer than {MAX_LENGTH} characters."
            raise UserError(cause, "Derive its parts first.")
        self.text = text
        self._names: dict[str, str] = {}  # by placeholder: `tau.c` and `lambda` are not Python
        source = VARIABLE.sub(self._add_placeholder, " ".join(text.split())).replace("^", "**")
        self.operands = list(dict.fromkeys(self._names.values()))
        try:
            self._tree = ast.parse(source, mode="eval").body
        except SyntaxError, ValueError:
            raise self._build_syntax_error() from None
        # An evaluation visits every node. Python would read the text after `#` as a comment.
        self.evaluate(dict.fromkeys(self.operands, np.ones(1)))
        if "#" in text:
            raise self._build_syntax_error()

    def evaluate(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Compute the expression elementwise. `values` has an array for each of `operands`."""
        with np.errstate(all="ignore"):
            return self._evaluate_node(self._tree, values)

    def _add_placeholder(self, match: re.Match[str]) -> str:
        placeholder = f"_{len(self._names)}"
        self._names[placeholder] = match[0].replace(" ", "")
        return placeholder

    def _evaluate_node(self, node: ast.expr, values: Mapping[str, np.ndarray]) -> Any:
        match node:
            case ast.Name(placeholder) if placeholder in self._names:
                return values[self._names[placeholder]]
            case ast.Constant(int() | float() as number):
                return np.float64(str(number))
            case ast.UnaryOp(op, operand) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](self._evaluate_node(operand, values))
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                first = self._evaluate_node(left, values)
                return ARITHMETIC[type(op)](first, self._evaluate_node(right, values))
            case ast.Call(ast.Name(name)) if name not in FUNCTIONS:
                raise UserError(f"there is no function '{name}'.", suggest_choice(name, FUNCTIONS))
            case ast.Call(ast.Name(name), [argument], []):
                return FUNCTIONS[name](self._evaluate_node(argument, values))
        raise self._build_syntax_error()

    def _build_syntax_error(self) -> UserError:
        return UserError(f"cannot parse '{self.text}'.", SYNTAX_HINT)
