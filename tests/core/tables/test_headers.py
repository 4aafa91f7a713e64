"""The units that titles, captions and neighbouring columns give to times."""

from datetime import time, timedelta

import pytest
from sheets import measured, orders, routes

from floorsweep import InputError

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
