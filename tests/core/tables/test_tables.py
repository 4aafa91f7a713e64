"""Routings, order books and measured times, as spreadsheets hold them."""

from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from helpers import Figures, write
from openpyxl import Workbook
from sheets import orders, routes

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.study.study import Study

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
        (CLEAN.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        (
            "Aufträge KW 1;;;;\n\nORDER;Product ;Arrival;Qty;Due date\nA;A;0;1;3\n;;;;\nB;a;1.500,5;2;1.510\n".encode(
                "cp1252"
            ),
            {"encoding": "cp1252"},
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
            {
                "encoding": "gb18030",
                "columns": {"order": "订单", "product": "产品", "arrival": "到达", "quantity": "数量", "due": "交期"},
            },
        ),
    ],
)
def test_an_order_book_as_spreadsheets_save_it(content, options):
    Path("o.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    Figures(STUDY | {"demand": {"orders": {"file": "o.csv", **options}}}).are(**EXPECTED)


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
        (CLEAN.replace("1500.5", "1500,5"), ["row 3", "more cells"]),
        (CLEAN.replace("quantity", "quantitty"), ["looks like 'quantity'"]),
        (CLEAN.replace("arrival", "start"), ["'start' looks like 'arrival'", "arrival: null"]),
        ("order,Wunsch\nA,2027-01-04\n", ["'Wunsch' looks like 'arrival'"]),
        ("order,due\nA,2027-01-04\n", ["no arrival dates", "start:"]),
        ("order,due\nA,46391\n", ["Excel", "unit: min"]),
        ("order,arrival\nA,270104\nB,270105\n", ["without its dashes"]),
        ("order,arrival\nA,04012027\n", ["without its dashes"]),
        ("order,arrival\nA,20271304\nB,20270105\n", ["row 2", "not a date"]),
        ("order,arrival (d),due\nA,1,2\n", ["column 'due'", "names no unit"]),
        ("order,arrival\n#N/A,0\n", ["row 2, column 'order'", "#N/A"]),
        ("order,arrival,customer\nA,,Total\n", ["row 2, column 'arrival'", "empty"]),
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


def test_a_column_can_be_switched_off():
    table = "order,product,arrival,priority\n1,A,5,urgent\n"
    book = orders(table, columns={"priority": None, "arrival": None})
    assert (book.arrivals.tolist(), book.priorities.tolist()) == ([0], [0])
    with pytest.raises(InputError, match="cannot be switched off"):
        orders(table, columns={"order": None})


def test_each_line_of_an_order_can_be_explained():
    table = write("o.csv", "order,quantity\nSO1,1\nSO2,1\nSO1,2\nSO1/3,1\nSO1,1\n")
    study = {"stations": {"m": {"time": 10}}, "demand": {"orders": table}}
    assert Study(study).base_model.book.names == ["SO1", "SO2", "SO1/2", "SO1/3", "SO1/3+"]
    assert floorsweep.explain(study, "SO1/2").causes.minutes == 40


def test_one_station_is_not_two_alternatives():
    with pytest.raises(InputError, match=r"row 3.*'saw' twice"):
        routes("product,step,station,time\nA,10,saw,60\nA,010,SAW,10\n")
    with pytest.raises(InputError, match=r"1\.1 and 1\.10 are the same number"):
        routes("product,step,station,time\nA,1.1,saw,60\nA,1.10,mill,10\n")
    with pytest.raises(InputError, match=r"route\.0: 'm' is given twice"):
        Study({"stations": {"m": {"time": 1}}, "products": {"A": {"route": [["m", "m"]]}}})


def test_names_in_cells_stay_as_typed():
    names = ["1.10", "1.1", "010", "10", "1e3", "1.234"]
    assert orders("order,product\n" + "".join(f"{n},{n}\n" for n in names), None, names).products == names
    assert orders([["order", "product"], [1.234, 1.234], [2, "1.1"]], None, names).names == ["1.234", "2"]
    with pytest.raises(InputError, match=r"may be the product '1\.10'"):
        orders([["order", "product"], [1, 1.10]], None, names)
