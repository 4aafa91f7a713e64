"""The names of metrics, goals and units in a sentence. Results hold such sentences, and reports add more."""

_SPOKEN = {
    "delivery_time": "mean delivery time",
    "flow_time": "mean flow time",
    "on_time": "the share on time",
    "wip": "WIP",
}


def goal_text(name: str) -> str:
    """A weighted sum is too long for a sentence or an axis."""
    is_weighted_sum = " × " in name or " + " in name
    return "the goal" if is_weighted_sum else name


def spoken_metric(name: str) -> str:
    return _SPOKEN.get(name, name)


def spoken_goal(name: str) -> str:
    return spoken_metric(goal_text(name))


def unit_name(unit: str, signed: bool = False) -> str:
    """`signed` is for a difference: that of two shares is in points."""
    if unit != "share":
        return unit
    return "points" if signed else "%"
