"""Totals and averages are no part of a table's data."""

import pytest
from helpers import write
from sheets import measured, orders, routes

import floorsweep
from floorsweep import InputError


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
