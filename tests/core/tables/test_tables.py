"""Routings, order books and measured times, as spreadsheets and pandas hold them."""

import shutil
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import LOCAL, Figures, write
from openpyxl import Workbook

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


def source(table, **options):
    """A table from its text, from the rows of a workbook, or as it is."""
    if isinstance(table, list):
        table = workbook(table)
    elif isinstance(table, str) and "\n" in table:
        table = write("t.csv", table)
    return {"file": table, **options}


def workbook(rows, merged=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    return "t.xlsx"


def routes(table, **options):
    study = {"stations": {"saw": {"time": 7}, "mill": {"time": 7}}, "products": source(table, **options)}
    plant = Study(study).base_model
    return {name: [plant.time(step[0]).average for step in plant.route(name)] for name in plant.products}


def orders(table, run=None, products=("A", "B"), **options):
    study = {"stations": {"m": {"time": 1}}, "products": {name: {} for name in products}, "run": run}
    return Study(study | {"demand": {"orders": source(table, **options)}}).base_model.book


def measured(table, column="ct", **options):
    time = {"dist": "empirical", "column": column, **source(table, **options)}
    return list(Study({"stations": {"m": {"time": time}}}).base_model.plant.stations["m"].time.values)


TITLES = {
    60: "Hours|RUN_HRS|RunHrs|RUNHRS|machine_hours_per_piece|Std.|Zeit (Std.)|Zeit in Std|Std/Stk|Std Hrs|工时（小时）|"
    "工时/小时|小时/件|time [h]|t/h|h/pc|hr per unit|Arbeitsstunden|M/C hrs|Op 10 hrs|"
    "durée (heures)|ｔｉｍｅ（ｈ）|manhours",
    1 / 60: "secs per part|time in seconds|CT_s|Time(s)|cycleTimeSec|CYCLETIMESEC|节拍(秒)|周期【秒】|Min time (s)|"
    "Line D time (s)|Taktzeit [Sek]|s/pc|second",
    1: "min/pc|Run (min/pc)|Std. time|Operator's time|工时|周期|分钟|Std min|run rate (min/pc)|"
    "time (avg)|time w/o setup",
    1440: "days|lead (d)|time in days|天数",
}


@pytest.mark.parametrize("length", TITLES)
def test_a_unit_anywhere_in_a_title_is_heeded(length):
    for title in TITLES[length].split("|"):
        found = [
            routes(f"product,station,{title}\nA,saw,3\n", columns={"time": title})["A"][0],
            measured(f"n,{title}\n1,3\n", title)[0],
            orders(f"order,product,{title}\n1,A,3\n", columns={"arrival": title}).arrivals[0],
            orders(f"order,product,arrival (min),{title}\n1,A,0,3\n", columns={"due": title}).dues[0],
        ]
        assert found == pytest.approx([3 * length] * 4), title


def test_a_column_is_recognised_with_its_unit():
    assert routes("product,station,TimeInSeconds\nA,saw,30\n") == {"A": [0.5]}
    assert orders("order,product,arrival_days,Due time (hrs)\n1,A,1,48\n").dues.tolist() == [2880]


def test_a_title_that_is_no_time_per_piece_is_refused_whatever_the_option():
    rates = "pcs/h|parts per hour|PCSPERHOUR|UPH|Stk/Std|件/小时|每小时产量|Run rate|units/shift|Hours/day"
    bases = "hrs/100|min per 1000 pcs|Hours per hundred|time for 100 pcs|小时/百件|HRS/C|min/1,000"
    for title in f"{rates}|{bases}".split("|"):
        for options in ({}, {"unit": "min"}):
            with pytest.raises(InputError, match="the time per piece"):
                measured(f'n,"{title}"\n1,3\n', title, **options)


def test_a_title_in_doubt_needs_the_option():
    titles = "Hours (min)|min:sec|h:mm|time (TMU)|time (0.01 h)|machine_d|time_std|Second pass|min per lot|t (foo)"
    for title in titles.split("|"):
        with pytest.raises(InputError, match="unit: s"):
            measured(f"{title}\n3\n", title)
        assert measured(f"{title}\n3\n", title, unit="h") == [180]


def test_the_option_may_not_contradict_the_title():
    assert measured("ct (sec)\n30\n", unit="s") == [0.5]
    with pytest.raises(InputError, match="another unit than 'min'"):
        measured("ct (sec)\n30\n", unit="min")


def test_a_unit_beside_or_above_the_times():
    assert routes("product,station,time,UoM\nA,saw,2,H\nA,mill,30,sec\n") == {"A": [120, 0.5]}
    assert routes("product,station,time,UoM\nA,saw,2,pcs\n") == {"A": [2]}
    for caption in ("All times in hours", ",,Hours"):
        with pytest.raises(InputError, match="a line above it says 'hours'"):
            routes(f"{caption}\nproduct,station,time\nA,saw,2\n")


def test_clock_and_duration_cells_carry_their_own_unit():
    cells = [["ct (h)"], [time(0, 1, 30)], [timedelta(hours=30)], [timedelta(seconds=1.234)], ["90 s"], [1.234]]
    assert measured(cells, decimal="comma") == pytest.approx([1.5, 1800, 1.234 / 60, 1.5, 74.04])
    assert measured("ct (mm:ss)\n1:30\n") == [1.5]
    assert measured("ct (h:mm)\n1:30\n") == [90]


@pytest.mark.parametrize(
    "table",
    [
        "n,ct\n1,4\n2,8\n3,9\nTotal,21\nAverage,7\nMin,4\nMax,9\nStd dev,2.65\nCount,3\n",
        "n,ct\nGrand total,21\n1,4\n2,8\nZwischensumme,12\n3,9\n",
        "n,ct\nS1,4\nS2,8\nS3,9\n合计,21\n平均值,7\n",
        "n,ct\nS1,4\nS2,8\nS3,9\nSumme,99\nMedian,8\n",
        "ct,remark\n4,\n8,\n9,\n21,total\n7,mean\n",
        "n,ct,remark\n1,4,min\n2,8,average\n3,9,max\n",
        "day,n,ct\nMon,1,4\nMon,2,8\nMon Total,,12\nTue,3,9\n",
        "n,ct\n1,4\n2,8\n3,9\n,21\n",
        "n,ct\n1,4\n2,8\n3,9\nKeskiarvo,7\nP95,8.9\n",
        "ct\n4\n8\n9\nTotal: 21\n",
        "operator,ct\nMax,4\nAnn,8\nMax,9\n",
        "customer,ct\nShell,4\nTotal,8\nBP,9\n",
        "ct,unit\n4,min\n8,min\n9,min\n",
    ],
)
def test_summaries_of_measured_times_are_left_out_and_nothing_else(table):
    assert measured(table) == [4, 8, 9]


def test_a_last_value_that_is_the_sum_of_many_is_their_total():
    assert measured("ct\n2\n3\n2\n4\n2\n13\n") == [2, 3, 2, 4, 2]
    assert measured("ct\n2\n3\n5\n") == [2, 3, 5]


@pytest.mark.parametrize(
    "summary",
    ["Total,,,7,", ",A Total,,7,", "Subtotal,A,,7,", ",,,7,Gesamt", "总计,,,7,", ",,,7,", ",,Total,7,"],
)
def test_the_total_of_an_order_book_is_no_order(summary):
    book = orders(f"order,product,arrival,quantity,customer\n1,A,0,3,Total\n2,A,0,4,Max\n{summary}\n")
    assert book.names == ["1", "2"]


def test_orders_and_products_may_be_called_total():
    book = orders(
        "order,product,arrival,quantity\n1,A,0,1\n2,A,0,1\nAverage,A,0,1\nTotal,A,0,2\n", None, ["A", "Total"]
    )
    assert book.names == ["1", "2", "Average", "Total"]
    assert orders("order,product\n1,Total\n", None, ["A", "Total"]).products == ["Total"]
    assert orders("order,quantity\n1,2\n2,2\nAverage,2\n", None, ["A"]).names == ["1", "2", "Average"]
    for column in ("quantity", "arrival"):
        assert orders(f"order,{column}\n1,2\n2,4\nTotal,6\nAverage,3\n", None, ["A"]).names == ["1", "2"]
    assert orders("order,product,quantity\n1,A,2\n2,B,1\n3,A,3\nSum,A,5\n").names == ["1", "2", "3"]
    with pytest.raises(InputError, match="unknown product 'C'"):
        orders("order,product,customer\n1,A,BP\n2,C,Total\n")
    table = "product,station,time\nA,saw,1\nA,mill,2\nA,Total,3\nTotal,saw,4\nTotal Total,,4\nGrand Total,,7\n"
    assert routes(table) == {"A": [1, 2], "Total": [4]}


def test_the_rows_left_out_are_named():
    study = {
        "stations": {"m": {}},
        "products": write("r.csv", "product,station,time\nA,m,1\nTotal,,1\n"),
        "run": {"length": 9},
    }
    assert "r.csv: these rows are totals or the like, not data: 3." in floorsweep.check(study)["warnings"]


DATED = [["order", "product", "arrival", "due"]]


@pytest.mark.parametrize(
    "rows",
    [
        [[1, "A", 20270104, 20270105], [2, "A", 202701040600, 20270105120000]],
        [[1, "A", "20270104", "20270105"], [2, "A", "20270104 06:00", "20270105T1200"]],
        [[1, "A", date(2027, 1, 4), date(2027, 1, 5)], [2, "A", datetime(2027, 1, 4, 6), datetime(2027, 1, 5, 12)]],
        [[1, "A", "04.01.2027", "5 Jan 2027"], [2, "A", "04.01.2027 06:00", "5 Jan 2027 12 pm"]],
    ],
)
def test_a_date_alone_is_its_days_start_for_an_arrival_and_its_end_when_due(rows):
    text = "".join(",".join(map(str, row)) + "\n" for row in DATED + rows)
    for table in (text, DATED + rows, pd.DataFrame(rows, columns=DATED[0])):
        book = orders(table)
        assert (book.arrivals.tolist(), book.dues.tolist()) == ([0, 360], [2880, 2160])


def test_midnight_is_meant_only_beside_other_forms():
    first = "order,product,arrival,due\n1,A,2027-01-04,2027-01-05 00:00\n2,A,2027-01-04,"
    assert orders(first + "2027-01-05 12:00\n").dues.tolist() == [1440, 2160]
    assert orders(first + "2027-01-05\n").dues.tolist() == [1440, 2880]
    assert orders(first + "2027-01-06 00:00\n").dues.tolist() == [2880, 4320]


def test_only_a_unit_makes_eight_digits_a_time():
    assert orders("order,product,arrival (s)\n1,A,20270104\n").arrivals == pytest.approx([20270104 / 60])


def test_without_arrivals_all_orders_are_there_at_the_start():
    book = orders("order,product,due\n1,A,2027-01-05\n2,B,2027-01-03 06:00\n", {"start": "2027-01-04 06:00"})
    assert (book.arrivals.tolist(), book.dues.tolist()) == ([0, 0], [2520, -1440])
    assert orders("order,product,due (h)\n1,A,2\n").dues.tolist() == [120]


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


ROUTING = [["product", "station", "time", "remark"], ["A", "saw", 10, "#REF!"]]


@pytest.mark.parametrize(("cell", "words"), [("#N/A", "error #N/A"), ("#DIV/0!", "#DIV/0!"), ("=C2*2", "formula")])
def test_errors_and_uncalculated_formulas_are_not_empty_cells(cell, words):
    for row in (["A", "mill", cell], [cell, "mill", 1], [cell, cell, cell]):
        with pytest.raises(InputError, match=f"row 3.*{words}"):
            routes([*ROUTING, row])
    with pytest.raises(InputError, match=f"row 3.*{words}"):
        measured([["ct"], [1], [cell]])


def with_result(markup):
    """A workbook whose formula has this cell's markup, as another program would have saved it."""
    with zipfile.ZipFile(workbook([*ROUTING, ["A", "mill", "=1"]])) as old, zipfile.ZipFile("u.xlsx", "w") as new:
        for name in old.namelist():
            text = old.read(name).decode().replace("<v />", "<v/>").replace("<v></v>", "<v/>")
            new.writestr(name, text.replace('<c r="C3"><f>1</f><v/></c>', markup))
    return "u.xlsx"


def test_a_formula_counts_by_its_stored_result():
    assert routes(with_result('<c r="C3"><f>C2*2</f><v>20</v></c>')) == {"A": [10, 20]}
    assert routes(with_result('<c r="C3" t="str"><f>""</f><v></v></c>')) == {"A": [10, 7]}
    for markup in ('<c r="C3"><f>C2*2</f><v>0</v></c>', '<c><f t="shared" si="0"/></c>'):
        with pytest.raises(InputError, match="never been calculated"):
            routes(with_result(markup))


def test_merged_cells_hold_their_value_and_add_no_rows():
    rows = [["Routings"], *ROUTING, [None, "mill"], ["B", "saw", 3], [], ["Total"]]
    table = workbook(rows, ["A1:C1", "A3:A4", "C3:C4", "A5:A6", "B5:B6", "C5:C6", "A7:B7"])
    assert routes(table) == {"A": [10, 10], "B": [3]}


@pytest.mark.parametrize(
    "rest", ["2,A,0,\n3,A,0,\n", '2,A,0,\n3,A,0,8"\n4,A,0,\n', '2,A,0,8" pipe\n', '2,A,0,"wide"\n', "2,A,0,\n" * 30_000]
)
def test_an_unclosed_quote_swallows_no_rows(rest):
    with pytest.raises(InputError, match="line 2: a quote opens"):
        orders('order,product,arrival,remark\n1,A,0,"6 inch\n' + rest)


def test_quotes_that_are_in_order():
    table = 'order,product,arrival,remark\n1,A,0,"Ann\nMain St, Leeds, UK, rear"\n2,A,0,6" pipe\n3,A,0,"8"" pipe"'
    assert orders(table).names == ["1", "2", "3"]
    with pytest.raises(InputError, match="line 2: a quote opens"):
        orders('order,product,remark,due\n1,A,"6 inch,50')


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


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "Fräse Süd"), ("gb18030", "冲压机"), ("utf-16", "saw"), ("utf-16-le", "saw")]
)
def test_another_encoding_must_be_named(encoding, name):
    Path("r.csv").write_bytes(f"product;station;time\n{name};saw;1,5\n".encode(encoding))
    assert routes("r.csv", encoding=encoding) == {name: [1.5]}
    with pytest.raises(InputError, match=r"r\.csv is not UTF-8 text.*encoding: NAME.*cp1252"):
        routes("r.csv")
    with pytest.raises(InputError, match="unknown encoding 'zip'"):
        routes("r.csv", encoding="zip")


def test_naming_an_encoding_leaves_a_twin_the_same_study():
    table = write("r.csv", "product,station,time\nA,m,1\n")
    bare, named = (
        Study({"stations": {"m": {}}, "products": p}) for p in (table, {"file": table, "encoding": "cp1252"})
    )
    assert bare.fingerprint("twin") == named.fingerprint("twin")
    assert bare.fingerprint("simulate") != named.fingerprint("simulate")


def test_dataframes_are_tables_and_travel_with_the_result():
    routing = pd.DataFrame({"Teil": ["A", "A"], "station": ["saw", "mill"], "Hours": [0.5, None]})
    book = pd.DataFrame({"order": ["x", "y"], "arrival": pd.to_datetime(["2027-01-04", "2027-01-05"]), "qty": [1, 2]})
    times = pd.DataFrame({"ct": pd.to_timedelta([90, 90], unit="s")})
    study = {
        "stations": {"saw": {}, "mill": {"time": {"dist": "empirical", "file": times, "column": "ct"}}},
        "products": {"file": routing, "columns": {"product": "Teil", "time": "Hours"}},
        "demand": {"orders": book.set_index("order")},
        "run": {"replications": 1},
    }
    result = floorsweep.simulate(study, **LOCAL)
    assert result.metrics.loc["makespan", "mean"] == 1440 + 61.5
    shutil.copytree(result.folder / "study", "elsewhere")
    alone = Study("elsewhere/study.yaml")
    assert alone.base_model.book.names == ["x", "y"]
    assert alone.base_model.plant.stations["mill"].time.values == (1.5, 1.5)

    other = floorsweep.simulate(study, {"demand.orders": book.assign(qty=1)}, **LOCAL)
    assert other.metrics.loc["makespan", "mean"] == 1440 + 31.5
    assert other.folder != result.folder
    assert Study(study).fingerprint("simulate") == Study(study).fingerprint("simulate")


def test_a_dataframe_in_place_of_a_file_keeps_its_values():
    frame = pd.DataFrame({"product": ["Säge"], "station": ["m"], "time": [1.234], "share": ["0,5"]})
    study = write("s.yaml", {"stations": {"m": {}}, "products": {"file": "r.csv", "encoding": "cp1252"}})
    products = Study(study, {"products.file": frame.assign(share="1,0")}).base_model.products
    assert products["Säge"].route[0][0].time.average == 1.234


def test_a_dataframes_total_row_is_left_out():
    frame = pd.DataFrame({"order": ["x", "y"], "product": ["A", "B"], "quantity": [2, 3]})
    frame.loc["Total"] = frame.sum()
    assert orders(frame).names == ["x", "y"]


def test_series_and_arrays_are_measured_values():
    def values(data):
        study = {"stations": {"m": {"time": {"dist": "empirical", "values": data}}}}
        return Study(study).base_model.plant.stations["m"].time.values

    durations = pd.to_timedelta(pd.Series([60, 90, None], name="ct (s)"), unit="s")
    for data in (np.array([1, 1.5]), pd.Series([1, None, 1.5]), durations, durations.dropna().to_numpy("m8[ns]")):
        assert values(data) == (1, 1.5)
    seconds = pd.Series([60, 90], name="ct (s)")
    assert measured(seconds) == [1, 1.5]
    with pytest.raises(InputError, match="`values` are minutes"):
        values(seconds)
