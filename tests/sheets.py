"""Tables for tests, and what a study reads from them."""

from helpers import write
from openpyxl import Workbook

from floorsweep.sweep.study.study import Study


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
