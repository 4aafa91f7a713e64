"""Formulas, merged cells, quotes and encodings."""

import zipfile
from pathlib import Path

import pytest
from helpers import write
from sheets import measured, orders, routes, workbook

from floorsweep import InputError
from floorsweep.sweep.study.study import Study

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
