"""Study files and tables as people write them, well or badly."""

import json
from datetime import datetime
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import yaml
from helpers import ROOT, Figures, cli, write
from openpyxl import Workbook

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.checking import schema
from floorsweep.sweep.study import Study, ready_studies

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


STUDY = {
    "stations": {"Säge": {}, "焊接": {}},
    "products": {"a": {"route": [{"station": "Säge", "time": 1.5}, {"station": "焊接", "time": 2}]}},
}
CLEAN = "order,product,arrival,quantity,due\nA,a,0,1,3\nB,a,1500.5,2,1510\n"
EXPECTED = {"delivery_time": 4.5, "on_time": 0.5, "makespan": 1506}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (("﻿" + CLEAN).replace("\n", "\r\n"), {}),
        (CLEAN.replace(",", "\t").encode("utf-16"), {}),
        (
            "Aufträge KW 1;;;;\n\nORDER;Product ;Arrival;Qty;Due date\nA;A;0;1;3\n;;;;\nB;a;1.500,5;2;1.510\n".encode(
                "cp1252"
            ),
            {},
        ),
        ("order,product,arrival (s),quantity,due (s)\nB,a,90030,2,90600\nA,a,0,1,180\n", {}),
        (
            "order;product;arrival;quantity;due\nA;a;04.01.2027 06:00;1;04.01.2027 06:03\n"
            "B;a;05.01.2027 07:00:30;2;05.01.2027 07:10\n",
            {},
        ),
        (
            "order,product,arrival,quantity,due\nA,a,1/12/2027 6:00 AM,1,1/12/2027 6:03 AM\n"
            "B,a,1/13/2027 7:00:30 AM,2,13 Jan 2027 07:10\n",
            {},
        ),
        (
            (
                "订单,产品,到达,数量,交期\n甲,a,2027年1月4日 6:00,1,2027/1/4 6:03\n"
                "乙,a,2027/1/5 7:00:30,2,2027-01-05T07:10\n"
            ).encode("gbk"),
            {"columns": {"order": "订单", "product": "产品", "arrival": "到达", "quantity": "数量", "due": "交期"}},
        ),
    ],
)
def test_an_order_book_as_spreadsheets_save_it(content, options):
    Path("o.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    Figures(STUDY | {"demand": {"orders": {"file": "o.csv", **options}}}).are(**EXPECTED)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Säge"),
        ("cp1252", "Fräse Süd"),
        ("cp1252", "découpe"),
        ("gbk", "焊接"),
        ("gbk", "冲压机"),
        ("utf-8", "Säge"),
        ("utf-8", "Roë Délö-Riçbîtä"),
    ],
)
def test_station_names_in_any_encoding(encoding, name):
    Path("r.csv").write_bytes(f"product;station;time\na;{name};1,5\n".encode(encoding))
    Figures({"stations": {name: {}}, "products": "r.csv", "run": {"length": 30}}).are(throughput=40)


def test_utf8_is_never_taken_for_another_encoding():
    study = Study(write("s.yaml", "stations: {Roë Délö-Riçbîtä: {time: 1}}"))
    assert list(study.base_model.plant.stations) == ["Roë Délö-Riçbîtä"]


def test_a_workbook_with_routings_orders_and_measured_times():
    book, day = Workbook(), datetime(2027, 1, 4, 6)
    sheets = {
        "Routes": [["Routings"], [], ["product", "station", "time"], ["a", "Säge", 1.5], ["a", "焊接", None]],
        "Orders": [
            ["order", "product", "arrival", "quantity", "due"],
            ["A", "a", day, 1, day.replace(minute=3)],
            [7, "a", datetime(2027, 1, 5, 7, 0, 30), 2, datetime(2027, 1, 5, 7, 10)],
        ],
        "Times": [["weld (s)"], [120], [120]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("all.xlsx")
    stations = {"Säge": {}, "焊接": {"time": {"dist": "empirical", "file": "all.xlsx", "column": "weld"}}}
    Figures({"stations": stations, "products": "all.xlsx", "demand": {"orders": "all.xlsx"}}).are(**EXPECTED)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("1500.5", "soon"), ["o.csv, row 3, column 'arrival'", "soon"]),
        (CLEAN.replace("B,a", "B,b"), ["row 3, column 'product'", "'b'"]),
        (CLEAN.replace("B,", "A,"), ["row 3", "row 2 too"]),
        (CLEAN.replace("1500.5", "1500,5"), ["row 3", "more cells"]),
        (CLEAN.replace("quantity", "quantitty"), ["looks like 'quantity'"]),
        (CLEAN.replace("arrival", "start"), ["no column 'arrival'", "columns:"]),
        ("order;arrival\nA;1.234\n", ["1.234 or 1234", "decimal:"]),
        ("order,arrival\nA,01/02/2027\n", ["day_first"]),
        ("order,arrival\nA,46391.25\n", ["Excel", "unit: min"]),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused(content, words):
    write("o.csv", content)
    with pytest.raises(InputError) as error:
        Figures(STUDY | {"demand": {"orders": "o.csv"}})
    assert [word for word in words if word not in str(error.value)] == []


@pytest.mark.parametrize("name", ready_studies())
def test_ready_studies_are_valid_and_fit_the_schema(name):
    assert not floorsweep.check(name)["overloaded"]
    jsonschema.validate(yaml.safe_load(ready_studies()[name].read_text()), schema())


def test_the_published_schema_is_current_and_catches_a_typo():
    published = json.loads((ROOT / "docs" / "study.schema.json").read_text())
    assert published == schema()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(GOOD.replace("time: 2", "tim: 2")), published)


def test_missing_columns_are_all_named_with_each_sheets_header():
    with pd.ExcelWriter("data.xlsx") as file:
        pd.DataFrame({"Part": ["a"], "Centre": ["m"], "time": [1]}).to_excel(file, sheet_name="Routes", index=False)
        pd.DataFrame({"SO": [1], "Part": ["a"], "Qty": [1], "Day": [0]}).to_excel(file, sheet_name="Sales", index=False)
    with pytest.raises(InputError, match=r"'product', 'station'; .*'Centre'.*'Routes'.*'SO'.*'Sales'.*station: YOUR"):
        floorsweep.check({"stations": {"m": {}}, "products": "data.xlsx"})


def test_a_long_line_is_cut_short_in_the_message():
    with pytest.raises(InputError, match="has no column") as refusal:
        floorsweep.check({"stations": {"m": {}}, "products": write("routes.csv", "x" * 50_000)})
    assert len(str(refusal.value)) < 500


def test_only_the_demands_scale_is_1_where_it_is_not_written():
    study = {"stations": {"m": {"time": 1}}, "dispatch": {"network": {}}, "demand": {"interarrival": 3}}
    assert Study(study | {"vary": {"demand.scale": [1, 2], "dispatch.network.scale": [1, 5]}}).base_values == [1, None]
