"""Policies that are formulas."""

import math

import pytest
from helpers import LOCAL, Figures, exponential, line, with_orders
from hypothesis import given, settings
from hypothesis import strategies as st
from plants import accepted, plants

import floorsweep
from floorsweep import InputError

pytestmark = pytest.mark.kernel

LEAVES = st.sampled_from(["time", "due", "steps_left", "0.0", "2.0", "0.5"])
FORMS = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "<", "<=", ">", ">=", "==", "!=", "and", "or")),
    "({} / (abs({}) + 1))",
    "min({}, {}, 3)",
    "max({}, {})",
    "(-{} ** 2 + sqrt(abs({})))",
    "(log(abs({}) + 1) + exp(-abs({})))",
    "(not {} < {} < 5)",
    "({} if {} else 7)",
]


def combined(parts):
    return st.builds(str.format, st.sampled_from(FORMS), parts, parts)


def two_orders(formula, **params):
    """At minute 0, each takes 3 minutes and has one step. `a` is due at minute 8, and `b` at minute 1."""
    plant = {"stations": {"m": {"time": 3}}, "dispatch": {"formula": formula, "params": params}}
    return with_orders(plant, "a,part,0,8", "b,part,0,1", header="order,product,arrival,due")


def scores(formula, **params):
    return [option.score for option in floorsweep.explain_decision(two_orders(formula, **params), 0).decision.options]


@given(st.recursive(LEAVES, combined, max_leaves=8))
def test_a_formula_has_the_value_that_python_gives_it(text):
    text = f"{text} + time"
    names = {"time": 3.0, "steps_left": 1.0, "sqrt": math.sqrt, "log": math.log, "exp": math.exp}
    assert scores(text) == pytest.approx([eval(text, names | {"due": due}) for due in (8.0, 1.0)], rel=1e-12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("= MAX(Slack, 0) × 2 \N{MINUS SIGN} time^2", [1, -9]),
        ("time\n  ÷ 2", [1.5, 1.5]),
        ("slack / (time - 3)", [math.inf, -math.inf]),
        ("(slack + 2) / (time - 3)", [math.inf, 0]),
        ("log(slack) if slack ≥ 0 else -1", [math.log(5), -1]),
        ("slack > 0 and sqrt(slack) > 2", [1, 0]),
    ],
)
def test_formulas_as_people_type_them(text, expected):
    assert scores(text) == pytest.approx(expected)


def test_parameters_are_numbers_or_times_and_can_be_varied():
    assert scores("W * slack + limit", w=2, limit="1 h") == [70, 56]
    study = two_orders("w * due", w=1) | {"vary": {"dispatch.params.w": [-1, 1]}}
    assert list(floorsweep.sweep(study, **LOCAL).designs["tardiness"]) == [5 / 2, 2 / 2]


@pytest.mark.parametrize(
    ("text", "params", "words"),
    [
        ("open('x')", {}, "formula: unknown function 'open'"),
        ("__import__('os').system('x')", {}, "cannot stand in a formula"),
        ("time.real", {}, "'time.real' cannot stand"),
        ("[time][0]", {}, "cannot stand"),
        ("tme + 1", {}, "Did you mean 'time'"),
        ("0,5 * time", {}, "decimals with a point"),
        ("2 time", {}, "cannot be read from 'time' on"),
        ("time +", {}, "at its end"),
        ("max(time)", {}, "two or more"),
        ("time in due", {}, "`in` and `is`"),
        ("3", {}, "uses no feature"),
        ("time + " * 400 + "1", {}, "The limit is 2,000"),
        ("-" * 1900 + "time", {}, "too many parts"),
        ("time", {"w": 1}, "params.w: the formula does not use"),
        ("time", {"time": 1}, "is a feature"),
        ("w * time", {"w": [1]}, "params.w: [1] is not a number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_a_formula_is_refused(text, params, words):
    with pytest.raises(InputError) as raised:
        Figures(two_orders(text, **params))
    assert words in str(raised.value)


@pytest.mark.parametrize("text", ["log(slack)", "max(sqrt(slack), 1)", "slack ^ 0.5", "0 * (1 / (slack + 2))"])
def test_a_formula_without_a_value_stops_the_replication_and_says_where(text):
    message = Figures(two_orders(text)).failure.message
    assert "At minute 0, for order b at m" in message
    assert "has no value: slack = -2." in message


@pytest.mark.parametrize(("rule", "formula"), [("spt", "time"), ("fifo", "-waited"), ("mwkr", "0 * now - work_left")])
@given(plant=plants())
@settings(max_examples=max(settings.default.max_examples // 3, 1))  # it runs three times
def test_a_formula_that_codes_a_rule_is_bit_identical_to_it(rule, formula, plant):
    for station in plant["stations"].values():
        station.pop("batch", None)  # a formula picks a batch's first job only
        station.pop("dispatch", None)
    by_rule = accepted(plant, 2, **{"crews.*.policy": rule, "dispatch": rule})
    Figures(plant, 2, **{"crews.*.policy": {"formula": formula}, "dispatch": {"formula": formula}}).same_as(by_rule)


def test_a_formula_of_fixed_features_keeps_the_buffer_sorted():
    study = line(buffer=50, demand={"interarrival": exponential(1.1), "times_known": True})
    fixed = Figures(study, 2, dispatch={"formula": "time / work_left"})
    assert fixed.study.base_model.policies[0].sort_by is not None
    fixed.same_as(Figures(study, 2, dispatch={"formula": "time / work_left + 0 * waited"}))
