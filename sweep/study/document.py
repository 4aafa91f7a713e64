"""The study file as plain data: reading its YAML, and reaching into it by dotted paths."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from floorsweep.core.errors import InputError, Place, dotted, shown, unknown

MOST_VALUES = 1_000_000  # with every alias written out
_DEEPEST = 40
_MERGE = "tag:yaml.org,2002:merge"
_SCALARS = {  # YAML 1.2, so that `no`, `06:00` and `010` stay text
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,30})",
    "float": r"[-+]?(?:(?:\.[0-9]+|[0-9]+\.[0-9]*)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}
_READERS: dict[str, Any] = {"null": lambda _: None, "bool": lambda text: text[0] in "tT", "int": int, "float": float}


@dataclass(frozen=True, repr=False)
class Numeral:
    """A number whose spelling would be lost, such as 1.10 or 1e3. Its place in the study says whether it is a name."""

    text: str
    value: int | float

    def __repr__(self) -> str:
        return self.text


def _scalar(tag: str, text: str) -> Any:
    value = _READERS.get(tag, str)(text)
    if tag in {"int", "float"} and str(value) != text:
        return Numeral(text, value)
    return value


def settled(value: Any, place: Place, takes_name: Callable[[Place], bool]) -> Any:
    """With each `Numeral` as text or as a number."""
    if isinstance(value, Numeral):
        return value.text if takes_name(place) else value.value
    if isinstance(value, dict):
        return {key: settled(item, (*place, key), takes_name) for key, item in value.items()}
    if isinstance(value, list):
        return [settled(item, (*place, index), takes_name) for index, item in enumerate(value)]
    return value


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{form})$")) for tag, form in _SCALARS.items()]
    }


class _Reader:
    def __init__(self) -> None:
        self.lines: dict[Place, int] = {}
        self.count = 0

    def fail(self, node: yaml.Node, problem: str, place: Place) -> InputError:
        return InputError(f"line {node.start_mark.line + 1}{f', {dotted(place[:6])}' if place else ''}: {problem}")

    def read(self, node: yaml.Node, place: Place) -> Any:
        self.count += 1
        if self.count > MOST_VALUES or len(place) > _DEEPEST:
            raise self.fail(
                node, "the file is too large or too deep once its aliases are written out. Use tables.", place
            )
        self.lines.setdefault(place, node.start_mark.line + 1)
        tag = node.tag.removeprefix("tag:yaml.org,2002:")
        if tag not in {*_SCALARS, "str", "seq", "map"} or (
            tag in _READERS and not re.fullmatch(_SCALARS[tag], str(node.value))
        ):
            raise self.fail(node, f"the tag {shown(node.tag)} is not allowed: a study file is data. Remove it.", place)
        if isinstance(node, yaml.ScalarNode):
            return _scalar(tag, node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*place, index)) for index, item in enumerate(node.value)]
        return {key: self.read(value, (*place, key)) for key, value in self.entries(node, place, 0).items()}

    def entries(self, node: yaml.Node, place: Place, depth: int) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode) or depth > _DEEPEST:
            raise self.fail(node, "`<<` must name another mapping, as in `<<: *station`.", place)
        own: dict[str, yaml.Node] = {}
        merged: dict[str, yaml.Node] = {}
        for key, value in node.value:
            self.count += 1
            if key.tag == _MERGE and self.count <= MOST_VALUES:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self.entries(source, place, depth + 1) | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise self.fail(key, "a key must be a name. Check the brackets and colons here.", place)
            elif key.value in own:
                raise self.fail(key, f"{shown(key.value)} is given twice. Rename or remove one of the two.", place)
            else:
                own[key.value] = value
                if depth == 0:
                    self.lines[*place, key.value] = key.start_mark.line + 1
        return merged | own


def parse(text: str) -> tuple[Any, dict[Place, int]]:
    """The data, whose numerals are yet to be `settled`, and the line of each place in it."""
    try:
        node = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        near = shown(text.splitlines()[min(line, len(text.splitlines()) - 1)].strip())
        begun = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"line {line + 1}: broken YAML at {near} ({error.problem}{begun}). "
            "Check the brackets and quotes, indent with spaces, and put a space after each colon."
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"broken YAML ({str(error).splitlines()[0]}). Save the file as plain UTF-8 text.") from None
    reader = _Reader()
    return (reader.read(node, ()) if node else None), reader.lines


def _children(value: Any) -> list[str | int]:
    return list(value) if isinstance(value, dict) else list(range(len(value))) if isinstance(value, list) else []


NAMED = {"stations": "station", "crews": "crew", "products": "product", "shifts": "shift", "pallets": "pallets"}


def places(document: Any, path: str) -> Iterator[Place]:
    """The places that a dotted path names. Names may hold dots, `*` is any name, and the last keys may be new."""

    def within(value: Any, path: str, place: Place) -> Iterator[Place]:
        first, _, rest = path.partition(".")
        if first == "*":
            matches = [(child, rest) for child in _children(value)]
        else:
            children = _leading(path, value)[-1:]
            if len(place) > 1 and isinstance(value, dict):  # the new key 1.10 does not lie within the key 1
                children = [child for child in children if len(str(child)) >= len(next(_new_keys(path, document)))]
            matches = [(child, path[len(str(child)) + 1 :]) for child in children]
        for child, after in matches:
            yield from within(value[child], after, (*place, child)) if after else [(*place, child)]
        if matches or "*" in path.split("."):
            return
        if len(place) == 1 and place[0] in NAMED and rest and isinstance(value, dict):
            raise InputError(unknown(NAMED[str(place[0])], first, value))
        if value is not None and not isinstance(value, dict):
            raise InputError(f"{dotted(place)} is {shown(value)}, which has no '{first}'. Write it out in full there.")
        if "" in path.split("."):
            raise InputError(f"{shown(path)} is not a path. Write one like stations.weld.buffer.")
        yield (*place, *_new_keys(path, document))

    return within(document, path, ())


def _leading(path: str, value: Any) -> list[str | int]:
    """The keys or positions in `value` with which the path begins, the shortest first."""
    words = path.split(".")
    if isinstance(value, list):
        return [int(words[0])] if words[0].isdecimal() and int(words[0]) < len(value) else []
    starts = (".".join(words[:count]) for count in range(1, len(words) + 1))
    return [start for start in starts if start in value] if isinstance(value, dict) else []


def _new_keys(path: str, document: Any) -> Iterator[str]:
    """A new key may be the name of a station or a product, with a dot in it."""
    while path:
        names = [str(name) for section in NAMED for name in _leading(path, value_at(document, (section,)))]
        key = max(names, key=len, default=path.partition(".")[0])
        yield key
        path = path[len(key) + 1 :]


def value_at(document: Any, place: Place) -> Any:
    for step in place:
        if isinstance(document, dict):
            document = document.get(step)
        elif isinstance(document, list) and step in range(len(document)):
            document = document[int(step)]
        else:
            return None
    return document


def changed(document: Any, changes: Mapping[Place, Any]) -> Any:
    """A copy with these values put in. What is not on their paths is shared, not copied."""
    for place, value in changes.items():
        document = _with(document, place, value)
    return document


def _with(document: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    if document is not None and not isinstance(document, dict | list):
        raise InputError(f"{shown(document)} has no '{place[0]}' to set. Vary either the whole value or its parts.")
    copy: Any = list(document) if isinstance(document, list) else dict(document or {})
    if place in {("rate",), ("mean",)} and copy.get("dist") == "exponential":  # two spellings of one parameter
        copy = {key: item for key, item in copy.items() if key not in {"rate", "mean"}}
    copy[place[0]] = _with(value_at(document, place[:1]), place[1:], value)
    return copy
