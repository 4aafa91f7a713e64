"""Reading and writing YAML.

ruamel.yaml parses the text. Its nodes are turned into data here, since a study needs more than a plain load gives: the
line of each value, names as they were typed, and a limit on what aliases can expand to.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from floorsweep.core.errors import InputError, Place, dotted, shown
from floorsweep.sweep.study import yaml_dialect
from floorsweep.sweep.study.yaml_dialect import TAG_PREFIX, implied_type

MOST_VALUES = 1_000_000  # with every alias written out
_DEEPEST = 40
_MOST_DIGITS = 31


@dataclass(frozen=True, repr=False)
class Numeral:
    """A number whose spelling would be lost, such as 1.10 or 1e3. Its place in the study says whether it is a name."""

    text: str
    value: int | float

    def __repr__(self) -> str:
        return self.text


class Parsed(NamedTuple):
    data: Any
    """It may hold `Numeral`s, which `settle_numerals` removes."""
    lines: dict[Place, int]
    """The line of each place in the data."""


def read_yaml(text: str) -> Parsed:
    """Raises an `InputError` that names the line if the text is not plain data."""
    root = _compose(text)
    if root is None:
        return Parsed(None, {})
    reader = _NodeReader()
    return Parsed(reader.read(root, ()), reader.lines)


def settle_numerals(value: Any, place: Place, takes_name: Callable[[Place], bool]) -> Any:
    """The value at this place, with each `Numeral` in it as text or as a number."""
    if isinstance(value, Numeral):
        return value.text if takes_name(place) else value.value
    if isinstance(value, dict):
        return {key: settle_numerals(item, (*place, key), takes_name) for key, item in value.items()}
    if isinstance(value, list):
        return [settle_numerals(item, (*place, index), takes_name) for index, item in enumerate(value)]
    return value


def dump_yaml(data: Any) -> str:
    """Text that `read_yaml` turns into the same data, and so does a reader of YAML 1.1, such as PyYAML."""
    text = io.StringIO()
    yaml_dialect.writer().dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---").lstrip()


def _compose(text: str) -> Node | None:
    try:
        root: Node | None = yaml_dialect.reader().compose(text)
    except MarkedYAMLError as error:
        raise _syntax_error(text, error) from None
    except (YAMLError, RecursionError, AssertionError) as error:  # it asserts that it knows the declared version
        raise InputError(f"broken YAML ({str(error).splitlines()[0]}). Save the file as plain UTF-8 text.") from None
    return root


def _syntax_error(text: str, error: MarkedYAMLError) -> InputError:
    mark = error.problem_mark or error.context_mark
    index = mark.line if mark else 0
    lines = text.splitlines()
    near = lines[min(index, len(lines) - 1)].strip()
    problem = error.problem
    if error.context_mark:
        problem += f", {error.context} from line {error.context_mark.line + 1}"
    return InputError(
        f"line {index + 1}: broken YAML at {shown(near)} ({problem}). "
        "Check the brackets and quotes, indent with spaces, and put a space after each colon."
    )


def _scalar(kind: str, text: str) -> Any:
    """Dates stay text, as do numbers in any but the everyday form: 010, 1_000, 0x1F and .inf are likely to be names."""
    if kind == "null":
        return None
    if kind == "bool":
        return text.casefold() == "true"
    number: int | float
    if kind == "int" and _is_everyday_integer(text):
        number = int(text)
    elif kind == "float" and "_" not in text and not text[-1].isalpha():
        number = float(text)
    else:
        return text
    if str(number) == text:
        return number
    return Numeral(text, number)


def _is_everyday_integer(text: str) -> bool:
    digits = text.lstrip("+-")
    has_leading_zero = len(digits) > 1 and digits.startswith("0")
    return digits.isdecimal() and not has_leading_zero and len(digits) <= _MOST_DIGITS


def _line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _refusal(node: Node, place: Place, problem: str) -> InputError:
    where = f"line {_line_of(node)}"
    if place:
        where += f", {dotted(place[:6])}"
    return InputError(f"{where}: {problem}")


def _checked_type(node: Node, place: Place) -> str:
    """A tag may say that a value is text, or repeat what its spelling says."""
    kind = str(node.tag).removeprefix(TAG_PREFIX)
    if kind in {"str", "seq", "map"}:
        return kind
    if isinstance(node, ScalarNode) and kind == implied_type(node.value):
        return kind
    raise _refusal(node, place, f"the tag {shown(node.tag)} is not allowed: a study file is data. Remove it.")


class _NodeReader:
    def __init__(self) -> None:
        self.lines: dict[Place, int] = {}
        self._count = 0
        self._scalars: dict[Node, Any] = {}  # aliases can bring each one up very many times

    def read(self, node: Node, place: Place) -> Any:
        self._count += 1
        if self._count > MOST_VALUES or len(place) > _DEEPEST:
            problem = "the file is too large or too deep once its aliases are written out. Use tables."
            raise _refusal(node, place, problem)
        self.lines.setdefault(place, _line_of(node))
        if isinstance(node, ScalarNode):
            if node not in self._scalars:
                self._scalars[node] = _scalar(_checked_type(node, place), node.value)
            return self._scalars[node]
        _checked_type(node, place)
        if isinstance(node, SequenceNode):
            return [self.read(item, (*place, index)) for index, item in enumerate(node.value)]
        return {key: self.read(value, (*place, key)) for key, value in self._entries(node, place, depth=0).items()}

    def _entries(self, node: Node, place: Place, depth: int) -> dict[str, Node]:
        """A mapping's own entries, and those that `<<` brings in. Keys are always text."""
        if not isinstance(node, MappingNode) or depth > _DEEPEST:
            raise _refusal(node, place, "`<<` must name another mapping, as in `<<: *station`.")
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in node.value:
            self._count += 1
            if key.tag == TAG_PREFIX + "merge" and self._count <= MOST_VALUES:
                sources = value.value if isinstance(value, SequenceNode) else [value]
                for source in sources:
                    merged = self._entries(source, place, depth + 1) | merged
            elif not isinstance(key, ScalarNode):
                raise _refusal(key, place, "a key must be a name. Check the brackets and colons here.")
            elif key.value in own:
                raise _refusal(key, place, f"{shown(key.value)} is given twice. Rename or remove one of the two.")
            else:
                own[key.value] = value
                if depth == 0:
                    self.lines[*place, key.value] = _line_of(key)
        return merged | own
