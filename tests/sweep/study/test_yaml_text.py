"""YAML as study files use it."""

import pytest
import yaml

from floorsweep import InputError
from floorsweep.sweep.study.yaml_text import Numeral, dump_yaml, read_yaml

TEXTS = ["no", "on", "y", "010", "09", "1_000", "0x1F", "0o7", ".inf", "06:00", "14:00", "2027-01-04", "=", "9" * 40]
NUMBERS = ["1.10", "1e3", ".5e3", "+.5", "+5", "7.", "-0"]


@pytest.mark.parametrize("head", ["", "%YAML 1.1\n---\n"])
@pytest.mark.parametrize("text", TEXTS)
def test_what_may_be_a_name_a_time_or_a_date_stays_text(head, text):
    assert read_yaml(f"{head}{text}: [{text}]").data == {text: [text]}


@pytest.mark.parametrize("text", NUMBERS)
def test_a_number_keeps_an_unusual_spelling(text):
    assert read_yaml(text).data == Numeral(text, float(text))


def test_ordinary_values_get_their_types():
    assert repr(read_yaml("[3, -1.5, TRUE, false, ~, '3', !!str 3]").data) == "[3, -1.5, True, False, None, '3', '3']"


def test_a_colon_needs_no_space_before_a_bracket():
    assert read_yaml("{a:[1], b:{c:}, d:, e: 06:00}").data == {"a": [1], "b": {"c": None}, "d": None, "e": "06:00"}


def test_own_keys_override_merged_ones_and_each_has_its_line():
    data, lines = read_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n")
    assert data["c"] == {"x": 3, "y": 1, "z": 2}
    assert [lines["c", key] for key in "xyz"] == [5, 1, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\na: 2", "line 2: 'a' is given twice"),
        ("a: &x 1\nb: &x 2", "line 2: .*duplicate anchor 'x'"),
        ("a: &x [*x]", "too large or too deep"),
        ("a: {<<: 1}", "must name another mapping"),
        ("[a]: 1", "a key must be a name"),
        ("a: !!int x", "tag .* is not allowed"),
        ("a: 1\n---\nb: 2", "line 2: broken YAML"),
        ("%YAML 1.3\n---\na: 1", "broken YAML"),
        ("a: \0", "plain UTF-8"),
    ],
)
def test_what_is_not_plain_data_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_yaml(text)


@pytest.mark.parametrize("text", [*TEXTS, *NUMBERS, "null", "<<", "a: b", "", "焊接"])
def test_text_that_is_written_comes_back_in_either_version_of_yaml(text):
    data = {text: text, "within": {text: [text]}}
    assert read_yaml(dump_yaml(data)).data == data
    assert yaml.safe_load(dump_yaml(data)) == data


def test_the_innermost_level_is_written_on_one_line_in_the_given_order():
    name = "x" * 90
    data = {"stations": {"weld": {"time": 1e-5, "crew": name}, "cut": {"agent": "a.py:B"}}}
    expected = f"stations:\n  weld: {{time: 1.0e-05, crew: {name}}}\n  cut: {{agent: 'a.py:B'}}\n"
    assert dump_yaml(data) == expected
