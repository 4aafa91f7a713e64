"""The design as written, in the terms of `vary`: each variable's value where the study leaves it to a default.

The values are read from the plant with all defaults and inherited values filled in. They are then put back into the
study, and kept only where that gives the same plant again.
"""

from collections.abc import Callable, Sequence
from typing import Any

from floorsweep.core.errors import InputError, Place
from floorsweep.core.fields import Spec
from floorsweep.core.kernel.codes import FEATURES
from floorsweep.core.model.distributions import PARAMETERS, Distribution
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Batch, Crew, Option, Setup, Station
from floorsweep.core.model.policies import Network, Policy
from floorsweep.sweep.study.document import NAMED_SECTIONS, Changes, value_at
from floorsweep.sweep.study.space import Variable

ModelReader = Callable[[Changes], Factory | Spec]
_UNKNOWN = object()


class ResolvedData:
    """A plant or a model as plain data, in which two ways of writing one thing look the same."""

    def __init__(self, model: Factory | Spec) -> None:
        self._model = model
        self._parts: dict[Place, Any] = {}

    def part(self, place: Place) -> Any:
        """The station, crew, product or top-level key that the place lies in."""
        head = self._head(place)
        if head not in self._parts:
            self._parts[head] = self._resolve(head)
        return self._parts[head]

    def at(self, place: Place) -> Any:
        value = self.part(place)
        for step in place[len(self._head(place)) :]:
            value = _child(value, step)
        return value

    def _head(self, place: Place) -> Place:
        if not isinstance(self._model, Factory) or place[0] not in NAMED_SECTIONS:
            return place[:1]
        if place[0] == "products" and not self._model.plant.products:  # they come from a table
            return place[:1]
        return place[:2]

    def _resolve(self, head: Place) -> Any:
        if not isinstance(self._model, Factory):
            return _data(getattr(self._model, str(head[0]), None))
        section = str(head[0])
        if section not in NAMED_SECTIONS:
            return _data(getattr(self._model.plant, section, None))
        entries = self._model.products if section == "products" else getattr(self._model.plant, section)
        if len(head) == 1:
            return {name: _entry(self._model, section, name) for name in entries}
        if head[1] not in entries:
            return _UNKNOWN
        return _entry(self._model, section, str(head[1]))


def _child(value: Any, step: str | int) -> Any:
    if isinstance(value, dict):
        return value.get(step, _UNKNOWN)
    if not isinstance(value, list) or not value:
        return _UNKNOWN
    if isinstance(step, int):
        return value[step] if step < len(value) else _UNKNOWN
    found = [_child(item, step) for item in value]  # the study has one mapping for a list of one, or for alternatives
    if found.count(found[0]) == len(found):
        return found[0]
    return _UNKNOWN


def _entry(factory: Factory, section: str, name: str) -> Any:
    if section == "products":
        return _product(factory, name)
    entry = getattr(factory.plant, section)[name]
    if isinstance(entry, Station):
        return _station(factory, name, entry)
    if isinstance(entry, Crew):
        return _crew(entry)
    return _data(entry)


def _station(factory: Factory, name: str, station: Station) -> dict[str, Any]:
    data = _fields(station)
    if not station.crew:
        data["dispatch"] = _data(station.dispatch or factory.plant.dispatch)
    if station.setup:
        data["setup_crew"] = station.setters or "none"
    if station.rework:
        data["rework"]["to"] = station.rework.to or name
    return data


def _crew(crew: Crew) -> dict[str, Any]:
    data = _fields(crew)
    for member in data["members"].values():
        if member["shifts"] is None:
            member["shifts"] = data["shifts"]
    return data


def _product(factory: Factory, name: str) -> dict[str, Any]:
    data = _fields(factory.products[name])
    data["route"] = [[_option(factory, option) for option in step] for step in factory.route(name)]
    if data["share"] is None and name not in factory.parts:
        data["share"] = 1
    return data


def _option(factory: Factory, option: Option) -> dict[str, Any]:
    data = _fields(option)
    if station := factory.plant.stations.get(option.station):
        data["time"] = _data(option.time or station.time)
        data["workers"] = option.workers or station.workers
    return data


def _fields(spec: Spec) -> dict[str, Any]:
    return {field.alias or name: _data(getattr(spec, name)) for name, field in type(spec).model_fields.items()}


def _data(value: Any) -> Any:
    match value:
        case Distribution():
            return _distribution(value)
        case Policy(weights=dict(weights)):
            return _fields(value) | {"weights": dict.fromkeys(FEATURES, 0) | weights}
        case Network():
            return _fields(value) | {"weights": value.all_weights}
        case Batch():
            return _fields(value) | {"min": value.fewest}
        case Setup():
            return _data(value.always or value.pairs)
        case Spec():
            return _fields(value)
        case dict():
            return {key: _data(item) for key, item in value.items()}
        case list() | tuple():
            return [_data(item) for item in value]
    return value


def _distribution(time: Distribution) -> dict[str, Any]:
    data = {"dist": time.dist} | {key: getattr(time, key) for key in PARAMETERS[time.dist]}
    if time.dist == "exponential" and time.average > 0:
        data["mean"] = time.average
        data["rate"] = 60 / time.average
    return data


def _as_typed(value: Any) -> Any:
    """A resolved value as one would write it, or None for one that takes more than a word or a number."""
    if isinstance(value, dict) and value.get("dist") == "constant":
        value = value["mean"]
    elif isinstance(value, dict) and value.get("rule"):
        if value != _data(Policy.model_construct(rule=value["rule"])):
            return None
        value = value["rule"]
    if isinstance(value, float):
        if value.is_integer():
            return int(value)
        return float(f"{value:.13g}")
    return value if isinstance(value, str | int) else None


class WrittenDesign:
    """`read` gives the plant or model with some values put in."""

    def __init__(self, subject: Any, variables: Sequence[Variable], model: Factory | Spec, read: ModelReader) -> None:
        self._subject = subject
        self._variables = variables
        self._read = read
        self._base = ResolvedData(model)
        self._written = {variable.place: value_at(subject, variable.place) for variable in variables}

    def values(self) -> list[Any]:
        """By variable. None stands for a default that no value of the variable can express."""
        found = dict(self._written)
        unlisted = [variable for variable in self._variables if not self._is_listed(variable)]
        for variable in unlisted:
            typed = _as_typed(self._base.at(variable.place))
            if typed is not None and (variable.is_number or found[variable.place] is None):
                found[variable.place] = typed
        found |= self._equivalents([variable for variable in unlisted if not variable.is_number])
        for place in self._side_effects(found):
            found[place] = self._written[place]
        return list(found.values())

    def is_given_by(self, changes: Changes) -> bool:
        """Whether these values, put into the study, leave its plant as it is."""
        if all(value is not None and value == self._written[place] for place, value in changes.items()):
            return True
        plant = self._resolved(changes)
        return plant is not None and all(plant.part(place) == self._base.part(place) for place in changes)

    def _is_listed(self, variable: Variable) -> bool:
        written = self._written[variable.place]
        return written is not None and variable.position_of(written) is not None

    def _equivalents(self, variables: list[Variable]) -> dict[Place, Any]:
        """Listed values that are other spellings of the base's, as `90 s` is of 1.5. All lists are tried at once."""
        found: dict[Place, Any] = {}
        variables = [variable for variable in variables if self._base.at(variable.place) is not _UNKNOWN]
        position = 0
        while True:
            variables = [one for one in variables if one.place not in found and position < len(one.values)]
            if not variables:
                return found
            changes = {variable.place: variable.values[position] for variable in variables}
            if plant := self._resolved(changes):
                found |= {place: value for place, value in changes.items() if plant.at(place) == self._base.at(place)}
            position += 1

    def _resolved(self, changes: Changes) -> ResolvedData | None:
        try:
            return ResolvedData(self._read(changes))
        except InputError:
            return None

    def _side_effects(self, values: Changes) -> list[Place]:
        """The places where writing a default changes something, as one weight replaces a whole inherited policy."""
        changes = {place: value for place, value in values.items() if value not in (None, self._written[place])}
        if not changes:
            return []
        plant = self._resolved(changes)
        if plant is None:
            return list(changes)
        return [place for place in changes if plant.at(self._added(place)) != self._base.at(self._added(place))]

    def _added(self, place: Place) -> Place:
        """The outermost key that setting a value at this place adds to the study."""
        for size in range(1, len(place)):
            if value_at(self._subject, place[:size]) is None:
                return place[:size]
        return place
