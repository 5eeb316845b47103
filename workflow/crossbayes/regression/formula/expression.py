"""An expression in a formula, such as `log(x + 1)`. It is interpreted, never executed as Python.

Every function accepts complex numbers, for complex-step differentiation.
"""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.variables import VariableUse
from crossbayes.regression.formula.symbol_table import QUOTING_HINT, SymbolTable
from crossbayes.utils.arithmetic import ARITHMETIC, MATH_FUNCTIONS
from crossbayes.utils.errors import UserError, suggest_choice

# Each column that a formula uses: floats, or a pandas Categorical.
Values = Mapping[str, Any]
type ColumnUses = Iterator[tuple[str, VariableUse]]


FUNCTIONS = {"I": lambda x: x, **MATH_FUNCTIONS}
STATEFUL_FUNCTIONS = ("center", "scale", "poly")  # their constants come from the first data
FACTOR_FUNCTIONS = ("C", "factor", "relevel")
ALL_FUNCTIONS = (*FUNCTIONS, *STATEFUL_FUNCTIONS, *FACTOR_FUNCTIONS)
COMPARISONS: dict[type, np.ufunc] = {
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
}
LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
MAX_DEGREE = 10


class Expression:
    """A validated syntax tree. `uses` maps each column in it to its `VariableUse`.

    `is_factor` is set for a comparison, as in R, and for `C(x, ref=reference)`, whose tree is `x`.
    """

    def __init__(self, tree: ast.expr, symbols: SymbolTable) -> None:
        self.tree, self.symbols, self.is_factor = tree, symbols, False
        self.reference: str | float | None = None
        self._transform_state: dict[ast.Call, tuple[Any, ...]] = {}
        if isinstance(tree, ast.Call) and self.function in FACTOR_FUNCTIONS:
            self._unwrap_factor(tree)
        self.is_factor |= self.comparison is not None
        self.text = symbols.restore_names(ast.unparse(self.tree))
        use = VariableUse.FACTOR if self.is_factor else VariableUse.EITHER
        self.uses = dict(self._validate_node(self.tree, use))
        if not self.uses:
            raise UserError(f"'{self.text}' uses no column.", "Remove it from the formula.")

    @property
    def column(self) -> str | None:
        """The column's name, if the expression is a bare column."""
        return next(iter(self.uses)) if isinstance(self.tree, ast.Name) else None

    @property
    def function(self) -> str | None:
        return _get_function_name(self.tree)

    @property
    def comparison(self) -> str | None:
        """For a comparison such as I(age > 65), the key in `Values` that overrides its result."""
        match self.tree:
            case (ast.Compare() as node) | ast.Call(ast.Name("I"), [ast.Compare() as node]):
                return ast.dump(node)
        return None

    @property
    def log_base(self) -> float | None:
        """The base, if the expression is the logarithm of a bare column."""
        match self.tree:
            case ast.Call(ast.Name(name), [ast.Name()]):
                return LOG_BASES.get(name)
        return None

    @property
    def differentiable_columns(self) -> set[str]:
        """The columns with a derivative. Factors and comparisons are step functions."""
        names = set() if self.is_factor else _find_names_outside_comparisons(self.tree)
        return {self.symbols.resolve_placeholder(name) for name in names if name.startswith("_n")}

    @property
    def has_comparison(self) -> bool:
        return any(isinstance(node, ast.Compare) for node in ast.walk(self.tree))

    def __call__(self, values: Values) -> Any:
        with np.errstate(all="ignore"):
            return self._evaluate_node(self.tree, values)

    def _unwrap_factor(self, call: ast.Call) -> None:
        options = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
        if options and isinstance(options[0], ast.Call):  # Treatment("a"), as patsy has it
            inner = options[0]
            if (_get_function_name(inner) or "").lower() == "treatment":
                options[:1] = [*inner.args, *(keyword.value for keyword in inner.keywords)]
        is_valid = all(keyword.arg in ("ref", "reference") for keyword in call.keywords)
        match options:
            case [] if call.args:
                pass
            case [ast.Name(id=placeholder)] if call.args and is_valid:
                self.reference = self.symbols.resolve_placeholder(placeholder)
            case [ast.Constant() | ast.UnaryOp(operand=ast.Constant())] if call.args and is_valid:
                self.reference = float(ast.literal_eval(options[0]))
            case _:
                raise UserError("Invalid factor.", 'Write C(group) or C(group, ref="level").')
        self.tree, self.is_factor = call.args[0], True

    def _validate_node(self, node: ast.expr, use: VariableUse = VariableUse.NUMBER) -> ColumnUses:
        """Yield each column with its use, or raise `UserError` for unsupported syntax."""
        match node:
            case ast.Name(id=name) if name.startswith("_n"):
                yield self.symbols.resolve_placeholder(name), use
            case ast.Constant(value=int() | float()):
                pass
            case ast.UnaryOp(op=op, operand=operand) if type(op) in ARITHMETIC:
                yield from self._validate_node(operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
                yield from (*self._validate_node(left), *self._validate_node(right))
            case ast.Compare(ast.Name(), [ast.Eq() | ast.NotEq()], [other]) if _is_string(other):
                yield from self._validate_node(node.left, VariableUse.LABEL)
            case ast.Compare(left, [op], [right]) if type(op) in COMPARISONS:
                yield from (*self._validate_node(left), *self._validate_node(right))
            case ast.Call(ast.Name("poly"), [x, ast.Constant(int(degree))], []) if (
                node is self.tree and 1 <= degree <= MAX_DEGREE and not self.is_factor
            ):
                yield from self._validate_node(x)
            case ast.Call(ast.Name(name), [x], []) if name in (*FUNCTIONS, "center", "scale"):
                yield from self._validate_node(x)
            case ast.Call(ast.Name(name)) if name not in ALL_FUNCTIONS:
                hint = f"{suggest_choice(name, ALL_FUNCTIONS)} {QUOTING_HINT}"
                raise UserError(f"A formula has no function '{name}'.", hint)
            case _:
                raise UserError(
                    f"Cannot parse '{self.text}'.",
                    f"A function takes one number, except poly(x, degree up to {MAX_DEGREE}) "
                    "and C(group), which cannot be nested.",
                )

    def _evaluate_node(self, node: Any, values: Values) -> Any:
        match node:
            case ast.Name():
                return values[self.symbols.resolve_placeholder(node.id)]
            case ast.Constant():
                return np.float64(str(node.value))
            case ast.UnaryOp():
                return ARITHMETIC[type(node.op)](self._evaluate_node(node.operand, values))
            case ast.BinOp():
                operands = (self._evaluate_node(child, values) for child in (node.left, node.right))
                return ARITHMETIC[type(node.op)](*operands)
            case ast.Compare(left, [op], [right]):
                if (override := values.get(ast.dump(node))) is not None:
                    return override
                first = self._evaluate_node(left, values)
                if _is_string(right):
                    return 1.0 * (self._has_level(first, right) == isinstance(op, ast.Eq))
                second = self._evaluate_node(right, values)
                result = COMPARISONS[type(op)](first.real, second.real)
                return np.where(np.isnan(first + second), np.nan, result)
        name, x = node.func.id, self._evaluate_node(node.args[0], values)
        if name in FUNCTIONS:
            return FUNCTIONS[name](x)
        if node not in self._transform_state:
            # The caller reports non-finite cells.
            self._transform_state[node] = _fit_transform(node, np.atleast_1d(x)[np.isfinite(x)])
        mean, sd, coefficients = self._transform_state[node]
        if name == "poly":
            return np.vander((x - mean) / sd, len(coefficients), increasing=True) @ coefficients
        return (x - mean) / (sd if name == "scale" else 1)

    def _has_level(self, column: Any, text: Any) -> np.ndarray:
        level = self.symbols.resolve_placeholder(text.id)
        if not isinstance(column, pd.Categorical):
            raise UserError(f"'{self.text}' compares numbers with text.", "Remove the quotes.")
        if level not in column.categories:
            hint = suggest_choice(level, column.categories)
            raise UserError(f"{self.text}: no row has the level '{level}'.", hint)
        return np.asarray(column == level)


def _get_function_name(node: ast.expr) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None


def _find_names_outside_comparisons(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    children = () if isinstance(node, ast.Compare) else ast.iter_child_nodes(node)
    return {name for child in children for name in _find_names_outside_comparisons(child)}


def _is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id.startswith("_t")


def _fit_transform(call: Any, x: np.ndarray) -> tuple[Any, ...]:
    """Return the mean and sd, and for `poly` the coefficients of R's orthonormal polynomials."""
    degree = call.args[1].value if call.func.id == "poly" else 1
    if (count := len(np.unique(x))) <= degree:
        raise UserError(f"{call.func.id}() needs {degree + 1} distinct values, and got {count}.")
    mean, sd = x.mean(), x.std(ddof=1)
    if call.func.id != "poly":
        return mean, sd, None
    r = np.linalg.qr(np.vander((x - mean) / sd, degree + 1, increasing=True), mode="r")
    return mean, sd, (np.linalg.inv(r) * np.sign(np.diag(r)))[:, 1:]
