"""The arrivals and due dates of an order book."""

from datetime import date, datetime

import pandas as pd
import pytest
from sheets import orders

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
