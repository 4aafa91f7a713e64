"""Study files as people write them, well or badly."""

from pathlib import Path

import pytest
from helpers import cli, write

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.study.study import Study

GOOD = "stations:\n  cut: {time: 1}\n  weld: {time: 2}\nrun: {length: 60}\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD.replace("time: 2", "time: 2, bufer: 3"), ["line 3", "stations.weld.bufer", "'buffer'"]),
        (GOOD.replace("weld", "cut"), ["line 3", "'cut'", "twice"]),
        (GOOD.replace("time: 2", "time: -2"), ["stations.weld.time", "-2", "from 0"]),
        (GOOD.replace("time: 2", "time: 2 fortnights"), ["fortnights", "min"]),
        (GOOD.replace("time: 2", "time: 1,5"), ["decimal comma"]),
        (GOOD.replace("time: 2", "time: 2, buffer: 1.5"), ["1.5", "whole number"]),
        (GOOD.replace("time: 2", "time: 2, machines: true"), ["machines", "true"]),
        (GOOD.replace("time: 2", "time: 2, machines: 99999999"), ["99999999", "10,000"]),
        (GOOD.replace("time: 2", "time: {dist: lognormal, mean: 2}"), ["'sd' is missing"]),
        (GOOD.replace("time: 2", "time: {dist: expo, mean: 2}"), ["'expo'", "exponential"]),
        (GOOD.replace("time: 2", "time: 2, crew: ops") + "crews: {op: {size: 1}}", ["'ops'", "'op'"]),
        (GOOD.replace("time: 2", "time: 2, crew: op") + "crews: {op: {size: 0}}", ["weld", "at most 0"]),
        (GOOD.replace("time: 2", "time: 2, buffer: 2, batch: {size: 4}"), ["batch", "needs 4"]),
        (GOOD.replace("time: 2", "time: 2, dispatch: shortest"), ["'shortest'", "spt"]),
        (GOOD.replace("{time: 2}", "{}"), ["weld", "no `time`"]),
        (GOOD.replace("{time: 2}", "{time: 2"), ["broken YAML", "line 3"]),
        (GOOD.replace("{time: 2}", "!!python/object/apply:os.getcwd []"), ["is data"]),
        (GOOD.replace("run: {length: 60}", ""), ["'length' is missing"]),
        (
            GOOD.replace("60", "90 d").replace("time: 1", "time: 0.001 ms").replace("time: 2", "time: 0.001 ms"),
            ["operations", "limit"],
        ),
        (GOOD + "products: {a: {route: [cut, wled]}}", ["products.a.route", "'weld'"]),
        (GOOD + "products: {a: {share: 0.7}, b: {share: 0.2}}", ["add up to 0.9"]),
        (GOOD + "products: {a: {parts: {a: 1}}}", ["part of itself"]),
        (GOOD + "products: routing.csv", ["no file 'routing.csv'"]),
        (GOOD + "vary: {stations.wled.buffer: [1, 2]}", ["vary", "'weld'"]),
        (GOOD + "vary: {stations.weld.buffer: {min: -1, max: 2}}", ["vary", "-1"]),
        (
            GOOD + "vary: {stations.*.buffer: [1, 2]}\nconstraints: [{sum: [stations.*.buffer], equals: 9}]",
            ["no design"],
        ),
        (GOOD + "goal: {maximize: thruput}", ["'throughput'"]),
        (GOOD + "constraints: [{metric: on_time, min: 0.9}]", ["due dates"]),
        (
            "a: &a [x, x, x, x, x, x, x, x, x]\n"
            + "".join(
                f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefghi", "bcdefghij", strict=True)
            ),
            ["too large"],
        ),
        ("", ["not a study"]),
    ],
)
def test_bad_input_names_the_place_the_value_and_the_remedy(text, words):
    with pytest.raises(InputError) as error:
        floorsweep.simulate(write("bad.yaml", text), tracking="off")
    assert [word for word in ["bad.yaml", *words] if word not in str(error.value)] == []
    assert not Path("floorsweep-results").exists()


def test_the_command_exits_with_2_or_1_and_no_traceback():
    bad = cli("simulate", write("a.yaml", GOOD), "--set", "stations.cut.machines=0")
    stuck = cli(
        "simulate",
        "a.yaml",
        "--set",
        "stations.*.buffer=0",
        "--set",
        "products.p.route=[cut, weld, cut]",
        "--tracking",
        "off",
    )
    assert (bad.returncode, stuck.returncode) == (2, 1)
    assert "--set" in bad.stderr and "Deadlock" in stuck.stderr and "floorsweep trace" in stuck.stderr
    assert "Traceback" not in bad.stderr + stuck.stderr


def test_names_stay_text_and_aliases_stay_apart():
    study = Study(
        write("s.yaml", "stations: {no: &s {time: 1}, 010: *s, 'a.b': *s}\nproducts: {p: {route: [no, 010, a.b]}}"),
        {"stations.a.b.time": 5},
    )
    assert {name: s.time.average for name, s in study.base_model.plant.stations.items()} == {
        "no": 1,
        "010": 1,
        "a.b": 5,
    }


def test_a_study_file_is_utf8():
    text = "stations: {Roë Délö-Riçbîtä: {time: 1}}"
    assert list(Study(write("s.yaml", "\N{BYTE ORDER MARK}" + text)).base_model.plant.stations) == ["Roë Délö-Riçbîtä"]
    Path("s.yaml").write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match=r"line 1\. Save it as UTF-8"):
        Study("s.yaml")
