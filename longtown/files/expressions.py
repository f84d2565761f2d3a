"""Arithmetic and logic over named numbers. The text is parsed and walked, never executed."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from longtown.errors import BadInput

MAX_LENGTH = 20_000
MAX_DEPTH = 100
# Python's parser gives up on longer sums, at a length that differs by version.
MAX_OPERATORS = 1000
CONSTANTS = {"true": 1.0, "false": 0.0}

_UNKNOWN = math.nan
_OPERATOR = re.compile(r"[-+%]|\*+|/+")

_Values = Mapping[str, float | None]
_Term = Callable[[_Values], float]

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_COMPARISONS: dict[type, Callable[[float, float], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_UNARY: dict[type, Callable[[float], Any]] = {
    ast.Not: lambda value: value if math.isnan(value) else not value,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_GRAMMAR = "Use numbers, names, + - * / // % **, == != < <= > >=, and, or, not, a if c else b."


class Expression:
    """`where` says in errors which file and field the text came from. Truth is 1, falsehood 0."""

    def __init__(self, text: str, where: str) -> None:
        self.text = " ".join(text.split())
        self.where = where
        self.names: set[str] = set()
        if len(self.text) > MAX_LENGTH:
            raise BadInput(f"{where}: longer than {MAX_LENGTH:,} characters. Split it up.")
        if len(_OPERATOR.findall(self.text)) > MAX_OPERATORS:
            raise BadInput(f"{where}: more than {MAX_OPERATORS:,} of + - * / %. Split it up.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text, mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise BadInput(f"{where}: cannot read {self.text[:80]!r}. {_GRAMMAR}") from None
        self._term = self._compile(tree.body, depth=0)

    def evaluate(self, values: _Values) -> float | None:
        """None when the answer depends on an unknown (None) value, or divides by zero."""
        try:
            result = self._term(values)
        except (ArithmeticError, ValueError):
            return None
        # Rounding keeps 0.1 + 0.2 equal to a listed value of 0.3.
        return round(result, 12) if math.isfinite(result) else None

    def __call__(self, values: Mapping[str, float]) -> float:
        result = self.evaluate(values)
        if result is None:
            at = ", ".join(f"{name} = {values[name]:g}" for name in sorted(self.names)[:12])
            raise BadInput(
                f"{self.where}: {self.text[:80]!r} divides by zero or has no finite value"
                f"{' when ' + at if at else ''}. Guard that case with 'a if c else b'."
            )
        return result

    def _compile(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise BadInput(f"{self.where}: nested more than {MAX_DEPTH} deep. Split it up.")

        def part(child: ast.expr) -> _Term:
            return self._compile(child, depth + 1)

        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return _constant(float(number))
            case ast.Name(id=name) if name in CONSTANTS:
                return _constant(CONSTANTS[name])
            case ast.Name(id=name):
                self.names.add(name)
                return lambda values: _UNKNOWN if (found := values[name]) is None else float(found)
            case ast.UnaryOp(op=unary) if type(unary) in _UNARY:
                apply, operand = _UNARY[type(unary)], part(node.operand)
                return lambda values: float(apply(operand(values)))
            case ast.BoolOp(op=joiner):
                return _logic([part(child) for child in node.values], isinstance(joiner, ast.Or))
            case ast.IfExp():
                return _choice(part(node.test), part(node.body), part(node.orelse))
            case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
                return _comparison(ops, [part(child) for child in (node.left, *node.comparators)])
            case ast.BinOp(op=binary) if type(binary) in _ARITHMETIC:
                return _chain(node, part)
        refused = ast.get_source_segment(self.text, node) or self.text
        raise BadInput(f"{self.where}: {refused[:80]!r} is not allowed. {_GRAMMAR}")


def _constant(number: float) -> _Term:
    return lambda _: number


def _logic(terms: list[_Term], decisive: bool) -> _Term:
    """`or` is decided by a true term and `and` by a false one, even beside an unknown."""

    def join(values: _Values) -> float:
        result = float(not decisive)
        for term in terms:
            value = term(values)
            if math.isnan(value):
                result = _UNKNOWN
            elif bool(value) == decisive:
                return float(decisive)
        return result

    return join


def _choice(test: _Term, body: _Term, other: _Term) -> _Term:
    def choose(values: _Values) -> float:
        condition = test(values)
        return _UNKNOWN if math.isnan(condition) else (body if condition else other)(values)

    return choose


def _comparison(ops: list[ast.cmpop], terms: list[_Term]) -> _Term:
    tests = [_COMPARISONS[type(op)] for op in ops]

    def compare(values: _Values) -> float:
        left = round(terms[0](values), 12)
        for test, term in zip(tests, terms[1:], strict=True):
            right = round(term(values), 12)
            if math.isnan(left) or math.isnan(right):
                return _UNKNOWN
            if not test(left, right):
                return 0.0
            left = right
        return 1.0

    return compare


def _chain(node: ast.expr, part: Callable[[ast.expr], _Term]) -> _Term:
    """A long sum is a loop, not a hundred levels of nesting."""
    steps = []
    while isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        steps.append((_ARITHMETIC[type(node.op)], part(node.right)))
        node = node.left
    first = part(node)
    steps.reverse()

    def fold(values: _Values) -> float:
        total = first(values)
        for apply, term in steps:
            total = apply(total, term(values))
        return total

    return fold
