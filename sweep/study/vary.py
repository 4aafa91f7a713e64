"""From a study's `vary` and its `sum` constraints to the space of its designs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from floorsweep.core.errors import InputError, Place, at, dotted, unknown
from floorsweep.core.fields import listed, takes_name, validated
from floorsweep.core.model.plant import Plant
from floorsweep.core.model.policies import Policy
from floorsweep.core.tables.files import Files
from floorsweep.sweep.study.document import changed, required_places, value_at
from floorsweep.sweep.study.objectives import Constraint, matching
from floorsweep.sweep.study.space import Range, Variable, choices
from floorsweep.sweep.study.sums import Sum

MOST_VARIABLES = 2_000


def write_out_networks(subject: Any, paths: Collection[str], files: Files) -> tuple[Any, dict[Place, Any]]:
    """Give each network whose weights vary its full list of them.

    Returns the plant with its own networks written out, and the networks that only the designs have.
    """
    added: dict[Place, Any] = {}
    policies = {path.partition(".network.weights.")[0]: path for path in paths if ".network.weights." in path}
    for policy, path in policies.items():
        with at("vary", path):
            for place in required_places(subject, f"{policy}.network"):
                network = _whole_network(subject, place, files)
                if value_at(subject, place) is None:
                    added[place] = network
                else:
                    subject = changed(subject, {place: network})
    return subject, added


def _whole_network(subject: Any, place: Place, files: Files) -> dict[str, Any]:
    is_inherited = place[0] == "stations" and value_at(subject, place[:-1]) is None
    if is_inherited:
        place = ("dispatch", "network")
    written = value_at(subject, place)
    network = validated(Policy, {"network": written or {}}, files).network
    assert network is not None
    return {**network.model_dump(), "weights": network.all_weights}


def read_variables(subject: Any, vary: Mapping[str, Any], fixed_keys: Collection[str]) -> list[Variable]:
    """One for each place that a path names. Nothing under the `fixed_keys` may vary."""
    found: dict[Place, Variable] = {}
    for path, values in vary.items():
        with at("vary", path):
            if path.split(".")[0] in fixed_keys:
                raise InputError("only the plant or the model can vary: all designs share the rest. Use --set.")
            for variable in _variables_of(subject, path, values):
                found[variable.place] = variable  # a later entry overrides what `*` gave
    if len(found) > MOST_VARIABLES:
        raise InputError(f"{len(found):,} variables are past the limit of {MOST_VARIABLES:,}. Vary fewer.", "vary")
    _refuse_nested(found)
    return list(found.values())


def _variables_of(subject: Any, path: str, values: Any) -> list[Variable]:
    if isinstance(values, list):
        return [choices(place, _as_meant_at(place, values)) for place in required_places(subject, path)]
    span = validated(Range, values)
    grid = span.values()
    return [Variable(place, grid, span.is_continuous, span.log) for place in required_places(subject, path)]


def _as_meant_at(place: Place, values: list[Any]) -> list[Any]:
    """Where a name belongs, a number is one."""
    if not takes_name(Plant, place):
        return values
    return [str(value) if type(value) in (int, float) else value for value in values]


def _refuse_nested(places: Collection[Place]) -> None:
    for place in places:
        for size in range(len(place)):
            if place[:size] in places:
                problem = f"it is part of {dotted(place[:size])}, which varies too. Keep one."
                raise InputError(problem, "vary", dotted(place))


def read_sums(constraints: Sequence[Constraint], variables: Sequence[Variable]) -> list[Sum]:
    """The constraints on totals of variables. The others are checked too, as far as that needs no metrics."""
    sums = []
    for index, constraint in enumerate(constraints):
        with at(index):
            low, high = constraint.limits()
            if members := _members(listed(constraint.sum), variables):
                sums.append(Sum(members, low, high))
    return sums


def _members(patterns: Sequence[str], variables: Sequence[Variable]) -> tuple[int, ...]:
    paths = [variable.path for variable in variables]
    members: list[int] = []
    for pattern in patterns:
        names = matching(pattern, paths)
        if not names:
            raise InputError(unknown("variable", pattern, paths), "sum")
        members += [paths.index(name) for name in names]
    for member in members:
        if not variables[member].is_number or members.count(member) > 1:
            raise InputError(f"'{paths[member]}' must be a number, and be named once. Remove it.", "sum")
    return tuple(members)
