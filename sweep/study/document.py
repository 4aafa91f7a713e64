"""The study as plain data: reaching into it by dotted paths, and making copies with other values."""

from collections.abc import Iterator, Mapping
from typing import Any

from floorsweep.core.errors import InputError, Place, dotted, shown, unknown

Changes = Mapping[Place, Any]
"""Values to be put into a study, by their places."""

NAMED_SECTIONS = {
    "stations": "station",
    "crews": "crew",
    "products": "product",
    "shifts": "shift",
    "pallets": "pallets",
}
"""The sections whose keys are the user's own names, each with the word for one entry."""


def places(document: Any, path: str) -> Iterator[Place]:
    """The places that a dotted path names. Names may hold dots, `*` is any name, and the last keys may be new."""
    return _places_within(document, document, (), path)


def required_places(document: Any, path: str) -> list[Place]:
    """As `places`, but a path that matches nothing is refused."""
    if found := list(places(document, path)):
        return found
    raise InputError("this path matches nothing. Check the names before and after the `*`.")


def _places_within(document: Any, value: Any, place: Place, path: str) -> Iterator[Place]:
    """`value` lies at `place` in the document, and `path` goes on from there."""
    matches = _matching_children(document, value, place, path)
    for child, rest in matches.items():
        if rest:
            yield from _places_within(document, value[child], (*place, child), rest)
        else:
            yield (*place, child)
    if not matches and "*" not in path.split("."):
        _check_new_key(value, place, path)
        yield (*place, *_new_keys(path, document))


def _matching_children(document: Any, value: Any, place: Place, path: str) -> dict[str | int, str]:
    """The keys or positions in `value` that the path enters, each with what is then left of the path."""
    first, _, rest = path.partition(".")
    if first == "*":
        return dict.fromkeys(_children(value), rest)
    leading = _leading(path, value)
    if not leading:
        return {}
    child = leading[-1]
    length = len(str(child))
    may_be_a_name = len(place) > 1 and isinstance(value, dict)
    if may_be_a_name and length < len(next(_new_keys(path, document))):
        return {}  # the new key 1.10 does not lie within the key 1
    return {child: path[length + 1 :]}


def _check_new_key(value: Any, place: Place, path: str) -> None:
    first, _, rest = path.partition(".")
    is_named_section = len(place) == 1 and place[0] in NAMED_SECTIONS and isinstance(value, dict)
    if is_named_section and rest:
        raise InputError(unknown(NAMED_SECTIONS[str(place[0])], first, value))
    if value is not None and not isinstance(value, dict):
        raise InputError(f"{dotted(place)} is {shown(value)}, which has no '{first}'. Write it out in full there.")
    if "" in path.split("."):
        raise InputError(f"{shown(path)} is not a path. Write one like stations.weld.buffer.")


def _children(value: Any) -> list[str | int]:
    if isinstance(value, dict):
        return list(value)
    if isinstance(value, list):
        return list(range(len(value)))
    return []


def _leading(path: str, value: Any) -> list[str | int]:
    """The keys or positions in `value` with which the path begins, the shortest first."""
    words = path.split(".")
    if isinstance(value, dict):
        starts = (".".join(words[:count]) for count in range(1, len(words) + 1))
        return [start for start in starts if start in value]
    if isinstance(value, list) and words[0].isdecimal() and int(words[0]) < len(value):
        return [int(words[0])]
    return []


def _new_keys(path: str, document: Any) -> Iterator[str]:
    """A new key may be the name of a station or a product, with a dot in it."""
    while path:
        names = [str(name) for section in NAMED_SECTIONS for name in _leading(path, value_at(document, (section,)))]
        key = max(names, key=len, default=path.partition(".")[0])
        yield key
        path = path[len(key) + 1 :]


def value_at(document: Any, place: Place) -> Any:
    """None where the document has nothing."""
    for step in place:
        if isinstance(document, dict):
            document = document.get(step)
        elif isinstance(document, list) and step in range(len(document)):
            document = document[int(step)]
        else:
            return None
    return document


def changed(document: Any, changes: Changes) -> Any:
    """A copy with these values put in. What is not on their paths is shared, not copied."""
    for place, value in changes.items():
        document = _with_value(document, place, value)
    return document


def _with_value(document: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    if document is None:
        document = {}
    if not isinstance(document, dict | list):
        raise InputError(f"{shown(document)} has no '{place[0]}' to set. Vary either the whole value or its parts.")
    copy: Any = document.copy()
    if place in {("rate",), ("mean",)} and copy.get("dist") == "exponential":  # two spellings of one parameter
        copy.pop("rate", None)
        copy.pop("mean", None)
    copy[place[0]] = _with_value(value_at(document, place[:1]), place[1:], value)
    return copy
