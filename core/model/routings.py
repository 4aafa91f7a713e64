"""Products and their routes, from a table with a row for each step."""

from collections.abc import Mapping, Sequence
from functools import cache

from floorsweep.core.errors import shown
from floorsweep.core.model.distributions import constant
from floorsweep.core.model.plant import Option, Product, Station
from floorsweep.core.tables.columns import Column
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.names import folded, name_reader
from floorsweep.core.tables.table import Source, Table


def read_routings(files: Files, source: Source, stations: Mapping[str, Station]) -> dict[str, Product]:
    """Rows of one product with the same step number are alternatives."""
    read_station = name_reader("station", stations)
    columns = [
        Column("product", "names", "required"),
        Column("station", "names", "required", known=read_station),
        Column("time", "times", "required", adds_up=True),
        Column("share", "numbers"),
        Column("step", "numbers"),
    ]
    table = Table(files, source, columns)
    spelling: dict[str, str] = {}
    products = table.each("product", lambda text: spelling.setdefault(folded(text), str(text)))
    places = table.each("station", read_station)
    times: Sequence[float | None] = table.times("time", None)
    shares = table.each("share", lambda text: _share(table, text), None)
    numbers = _step_numbers(table, products)

    @cache
    def option(station: str, time: float | None) -> Option:
        if time is None:
            return Option.model_construct(station=station)
        return Option.model_construct(station=station, time=constant(time))

    routes: dict[str, dict[float, dict[str, Option]]] = {}
    mix: dict[str, float] = {}
    for row, (product, station, time, share) in enumerate(zip(products, places, times, shares, strict=True)):
        if time is None and stations[station].time is None:
            raise table.error(row, "time", f"the cell is empty. Fill it in, or give station '{station}' a `time`.")
        if share is not None:
            first_share = mix.setdefault(product, share)
            if share < 0 or share != first_share:
                problem = f"{share:g} is impossible. Give {shown(product)} one share, of 0 or more."
                raise table.error(row, "share", problem)
        step = routes.setdefault(product, {}).setdefault(numbers[row], {})
        if station in step:
            problem = (
                f"step {numbers[row]:g} of {shown(product)} has '{station}' twice, and rows with one step number are "
                "alternatives. Give each operation a number of its own, or remove one row."
            )
            raise table.error(row, "step", problem)
        step[station] = option(station, time)
    return {name: _product(steps, mix.get(name)) for name, steps in routes.items()}


def _share(table: Table, text: str) -> float:
    """Shares are weights, so 30% may count as 30."""
    if "%" in text:
        text = text.rstrip(" %")
    return table.number(text)


def _step_numbers(table: Table, products: list[str]) -> Sequence[float]:
    if "step" not in table.columns:
        return range(len(products))
    numbers = table.each("step", table.number)
    spellings: dict[tuple[str, float], str] = {}
    for row, text in enumerate(table.columns["step"]):
        if numbers[row].is_integer():
            continue
        first = spellings.setdefault((products[row], numbers[row]), text)
        if first != text:
            raise table.error(row, "step", f"{first} and {text} are the same number. Count steps as 10, 20, 30.")
    return numbers


def _product(steps: dict[float, dict[str, Option]], share: float | None) -> Product:
    route = [list(steps[number].values()) for number in sorted(steps)]
    return Product.model_construct(route=route, share=share, parts={})
