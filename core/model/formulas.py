"""Reading a policy's formula into steps for the kernel. Python's parser reads it, and nothing runs it."""

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from floorsweep.core.errors import InputError, at, shown, unknown
from floorsweep.core.kernel.codes import FEATURES, Feature, Operation
from floorsweep.core.times import minutes

LONGEST_FORMULA = 2000  # characters
_OF_ONE = {"abs": Operation.ABS, "exp": Operation.EXP, "log": Operation.LOG, "sqrt": Operation.SQRT}
_OF_SEVERAL = {"min": Operation.MIN, "max": Operation.MAX}
_OPERATORS = {
    ast.Add: Operation.ADD,
    ast.Sub: Operation.SUBTRACT,
    ast.Mult: Operation.MULTIPLY,
    ast.Div: Operation.DIVIDE,
    ast.Pow: Operation.POWER,
}
# As formulas stand in papers and spreadsheets.
_SPELLINGS = str.maketrans(
    {"^": "**", "×": "*", "·": "*", "÷": "/", "\N{MINUS SIGN}": "-", "≤": "<=", "≥": ">=", "≠": "!="}
)
_ALLOWED = "features, numbers, + - * / ^, comparisons, `and`, `or`, `not`, `A if TEST else B` and brackets"


class Step(NamedTuple):
    """Its operands are positions among the formula's numbers and then its steps. That of FEATURE is the feature."""

    operation: Operation
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Formula:
    """The result of its last step is the score."""

    numbers: list[float]
    steps: list[Step]
    params: frozenset[str]  # those that it names

    @property
    def features(self) -> list[str]:
        return [FEATURES[step.operands[0]] for step in self.steps if step.operation == Operation.FEATURE]

    def check_uses(self, params: Mapping[str, Any]) -> None:
        """Refuse a parameter that the formula does not name."""
        for name in params:
            if name not in self.params:
                raise InputError(f"the formula does not use {shown(name)}. Put it in, or remove this.", "params", name)


class _Node(NamedTuple):
    operation: Operation
    operands: tuple["_Term", ...]


_Term = _Node | Feature | float


def parse_formula(text: str, params: Mapping[str, Any]) -> Formula:
    """Names may be in any letter case."""
    for name in params:
        if name.casefold() in FEATURES:
            raise InputError(f"{shown(name)} is a feature. Give the parameter another name.", "params", name)
    reader = _Reader(params)
    try:
        return _flattened(reader.term(_tree(text)), reader.used)
    except RecursionError:
        raise InputError("it has too many parts within each other. Make it simpler.", "formula") from None


def _tree(text: str) -> ast.expr:
    if len(text) > LONGEST_FORMULA:
        raise _refusal(f"it has {len(text):,} characters. The limit is {LONGEST_FORMULA:,}: use a `score` function.")
    plain = " ".join(text.casefold().translate(_SPELLINGS).split()).removeprefix("=").strip()
    try:
        return ast.parse(plain, mode="eval").body
    except (SyntaxError, ValueError) as error:
        rest = plain[(getattr(error, "offset", 0) or len(plain) + 1) - 1 :]
        where = f"from {shown(rest)} on" if rest else "at its end"
        raise _refusal(f"{shown(text)} cannot be read {where}. A formula has {_ALLOWED}.") from None


def _refusal(problem: str) -> InputError:
    return InputError(problem, "formula")


def _node(operation: Operation, *operands: _Term) -> _Node:
    return _Node(operation, operands)


def _not(term: _Term) -> _Node:
    return _node(Operation.EQUAL, term, 0.0)


def _both(first: _Term, second: _Term) -> _Term:
    return _node(Operation.CHOOSE, first, second, 0.0)


def _either(first: _Term, second: _Term) -> _Term:
    return _node(Operation.CHOOSE, first, first, second)


class _Reader:
    def __init__(self, params: Mapping[str, Any]) -> None:
        self.used: set[str] = set()
        self._params = params
        self._names = {name.casefold(): name for name in params}

    def term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return float(number)
            case ast.Name(id=name):
                return self._named(name)
            case ast.UnaryOp(op=ast.UAdd()):
                return self.term(node.operand)
            case ast.UnaryOp(op=ast.USub()):
                return _node(Operation.NEGATE, self.term(node.operand))
            case ast.UnaryOp(op=ast.Not()):
                return _not(self.term(node.operand))
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _node(_OPERATORS[type(node.op)], self.term(node.left), self.term(node.right))
            case ast.BoolOp():
                return reduce(_both if isinstance(node.op, ast.And) else _either, map(self.term, node.values))
            case ast.IfExp():
                return _node(Operation.CHOOSE, self.term(node.test), self.term(node.body), self.term(node.orelse))
            case ast.Compare():
                sides = [self.term(side) for side in (node.left, *node.comparators)]
                return reduce(_both, map(_comparison, node.ops, sides, sides[1:]))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(name, node.args)
            case ast.Tuple():
                raise _refusal(f"{shown(ast.unparse(node))} is not one number. Write decimals with a point, as in 0.5.")
        raise _refusal(f"{shown(ast.unparse(node))} cannot stand in a formula. A formula has {_ALLOWED}.")

    def _named(self, name: str) -> _Term:
        if name in FEATURES:
            return Feature(FEATURES.index(name))
        if name not in self._names:
            raise _refusal(unknown("feature or parameter", name, [*self._params, *FEATURES]))
        self.used.add(self._names[name])
        with at("params", self._names[name]):
            return _number(self._params[self._names[name]])

    def _call(self, name: str, arguments: list[ast.expr]) -> _Term:
        if name not in _OF_ONE | _OF_SEVERAL:
            raise _refusal(unknown("function", name, [*_OF_SEVERAL, *_OF_ONE]))
        terms = [self.term(argument) for argument in arguments]
        if name in _OF_ONE and len(terms) == 1:
            return _node(_OF_ONE[name], *terms)
        if name in _OF_SEVERAL and len(terms) > 1:
            return reduce(lambda first, second: _node(_OF_SEVERAL[name], first, second), terms)
        wanted = "one number" if name in _OF_ONE else "two or more numbers"
        raise _refusal(f"`{name}` takes {wanted}, and is given {len(terms)}. Correct its brackets.")


def _number(value: Any) -> float:
    """A parameter's value. One with a unit of time is in minutes."""
    if isinstance(value, str):
        return float(minutes(value))
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f"{shown(value)} is not a number. A formula's parameters are numbers or times.")
    return float(value)


def _comparison(sign: ast.cmpop, left: _Term, right: _Term) -> _Term:
    match sign:
        case ast.Lt():
            return _node(Operation.LESS, left, right)
        case ast.Gt():
            return _node(Operation.LESS, right, left)
        case ast.LtE():
            return _node(Operation.AT_MOST, left, right)
        case ast.GtE():
            return _node(Operation.AT_MOST, right, left)
        case ast.Eq():
            return _node(Operation.EQUAL, left, right)
        case ast.NotEq():
            return _not(_node(Operation.EQUAL, left, right))
    raise _refusal("`in` and `is` cannot stand in a formula. Compare numbers with <, <=, >, >=, == or !=.")


class _Flattener:
    """Steps that are alike are made once. Until all numbers are known, theirs are the positions below 0."""

    def __init__(self) -> None:
        self.numbers: list[float] = []
        self.steps: dict[Step, int] = {}
        self._positions: dict[int, int] = {}  # by a term's id, since `or` and chained comparisons use one twice

    def position(self, term: _Term) -> int:
        if id(term) not in self._positions:
            self._positions[id(term)] = self._added(term)
        return self._positions[id(term)]

    def _added(self, term: _Term) -> int:
        if isinstance(term, Feature):
            step = Step(Operation.FEATURE, (term.value,))
        elif isinstance(term, _Node):
            step = Step(term.operation, tuple([self.position(operand) for operand in term.operands]))
        else:
            self.numbers.insert(0, term)
            return -len(self.numbers)
        return self.steps.setdefault(step, len(self.steps))


def _flattened(term: _Term, params: set[str]) -> Formula:
    flattener = _Flattener()
    flattener.position(term)
    steps = []
    for step in flattener.steps:
        offset = 0 if step.operation == Operation.FEATURE else len(flattener.numbers)
        steps.append(step._replace(operands=tuple(operand + offset for operand in step.operands)))
    formula = Formula(flattener.numbers, steps, frozenset(params))
    if not formula.features:
        raise _refusal("it uses no feature, so all tasks would get the same score. Use one, such as `time`.")
    return formula
