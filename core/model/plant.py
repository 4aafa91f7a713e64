"""The description of a plant, as in a study file. `validation` holds the rules that span several of its parts.

The classes' names and docstrings are published in the JSON Schema.
"""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PlainValidator, WithJsonSchema

from floorsweep.core.fields import Count, Minutes, Name, Names, Number, Positive, Spec, Whole, listed, written_as
from floorsweep.core.model.distributions import Time
from floorsweep.core.model.policies import FIFO, PolicyField
from floorsweep.core.tables.cells import moment
from floorsweep.core.tables.table import Source
from floorsweep.core.times import DAY, minutes, time_of_day, weekdays

Share = Annotated[Number, Field(ge=0, lt=1)]
Speed = Annotated[Number, Field(ge=0.01, le=100)]
Hands = Annotated[Whole, Field(ge=1, le=100)]
Headcount = Annotated[Whole, Field(ge=0, le=10_000)]
Coordinate = Annotated[Number, Field(ge=-1e6, le=1e6)]
TimeOfDay = Annotated[float, written_as(str, time_of_day)]
ShiftEnd = Literal["pause", "finish"]


def table_keys(value: Any) -> Any:
    """A table that needs no options may be written as the name of its file."""
    if isinstance(value, str):
        return {"file": value}
    return value


TableField = Annotated[Source, written_as(str | Source, table_keys)]


class Failure(Spec):
    name: Name | None = None
    between: Time
    """Up time from a repair to the next failure."""
    repair: Time
    clock: Literal["busy", "calendar"] = "busy"
    crew: Name | None = None
    job: Literal["resume", "restart", "scrap"] = "resume"
    """What becomes of the job that it interrupts."""
    age: Minutes | None = None
    """The time on its clock since the last repair, at the start. Default: as in a plant that has long been running."""


class Maintenance(Spec):
    every: Annotated[Minutes, Field(gt=0)]
    duration: Time = Field(alias="for")
    first: Minutes | None = None
    """The first machine's first date, on the calendar clock. Default: random under `warmup: auto`."""
    clock: Literal["busy", "calendar"] = "calendar"
    crew: Name | None = None
    together: bool = False
    """Service all the station's machines at the same time. Default: evenly in turn."""
    renews: Names = []
    """The names of the station's failures that are as new afterwards."""


class Outage(Spec):
    at: Minutes
    duration: Minutes = Field(alias="for")


class Batch(Spec):
    size: Annotated[Whole, Field(ge=1, le=100_000)]
    min: Positive | None = None
    """The fewest jobs worth starting. Default: a full batch."""
    wait: Minutes | None = None
    """A job that has waited this long starts a smaller batch."""
    mix: bool = True
    """Whether different products may share a batch. They never do at a station with setups."""

    @property
    def fewest(self) -> int:
        """The jobs that a batch needs to start without waiting."""
        return self.min or self.size


class Rework(Spec):
    share: Share
    to: Name | None = None
    """An earlier station of the route, or a bench off it from which the job comes back here. Default: this one."""


class Conveyor(Spec):
    transit: Minutes
    capacity: Positive


class Setup(Spec):
    always: Time | None = None
    pairs: dict[Name, dict[Name, Time]] = {}


def _setup(value: Any) -> Any:
    by_pair = isinstance(value, dict) and not isinstance(value.get("dist", {}), str)
    if by_pair:
        return {"pairs": value}
    return {"always": value}


def _buffer(value: Any) -> Any:
    if str(value).casefold() in {"unlimited", "inf", "infinite"}:
        return None
    return value


class Trip(Spec):
    """Between two places of `paths`."""

    start: Name = Field(alias="from")
    end: Name = Field(alias="to")


class Link(Trip):
    time: Annotated[Minutes, Field(gt=0)]
    """With no other vehicle on it."""
    one_way: bool = False
    congestion: Annotated[Number, Field(ge=0, le=100)] = 0
    """The share of its time that each vehicle already on it adds."""
    closures: Annotated[list[Outage], written_as(Outage | list[Outage], listed)] = []


class Station(Spec):
    time: Time | None = None
    """Unless the route's step gives one."""
    machines: Annotated[Whole, Field(ge=1, le=10_000)] = 1
    buffer: Annotated[Count | None, written_as(Count | Literal["unlimited"] | None, _buffer)] = None
    """Waiting places in front of the station. Default: unlimited."""
    conveyor: Conveyor | None = None
    """In place of the buffer."""
    dispatch: PolicyField | None = None
    """Default: the plant's."""
    crew: Name | None = None
    workers: Hands = 1
    """How many of the crew a job needs."""
    load: Time | None = None
    """With this, workers load the machine and leave it to run."""
    unload: Time | None = None
    setup: Annotated[Setup, written_as(Time | dict[Name, dict[Name, Time]], _setup)] | None = None
    setup_crew: Name | None = None
    """Default: the station's crew. `none` for a setup that needs no worker."""
    batch: Batch | None = None
    scrap: Share = 0
    rework: Rework | None = None
    failures: Annotated[list[Failure], written_as(Failure | list[Failure], listed), Field(max_length=100)] = []
    maintenance: Annotated[list[Maintenance], written_as(Maintenance | list[Maintenance], listed)] = []
    outages: Annotated[list[Outage], written_as(Outage | list[Outage], listed)] = []
    shifts: Names = []
    """When its machines may run. Default: always."""
    at_shift_end: ShiftEnd = "pause"
    trip: Trip | None = None
    """A vehicle of its crew carries each job this way. The station's time is then that of handling."""
    position: tuple[Coordinate, Coordinate] | None = None
    """In metres."""

    @property
    def places(self) -> int | None:
        """For waiting jobs, in the buffer or on the conveyor. None is no limit."""
        if not self.conveyor:
            return self.buffer
        return self.conveyor.capacity

    @property
    def menders(self) -> list[str]:
        """The crews that repair or service it."""
        crews = [stop.crew for stop in self.failures] + [stop.crew for stop in self.maintenance]
        return sorted({crew for crew in crews if crew})

    def renews_across_clocks(self, work: Maintenance) -> bool:
        """Whether this maintenance renews a failure that runs on the other clock."""
        return any(failure.name in work.renews and failure.clock != work.clock for failure in self.failures)

    @property
    def setters(self) -> str | None:
        """The crew that does the setups, if they need one."""
        if self.setup_crew == "none":
            return None
        return self.setup_crew or self.crew


class Break(Spec):
    at: TimeOfDay
    duration: Minutes = Field(alias="for")


class Shift(Spec):
    days: Annotated[tuple[int, ...], written_as(str | list[str], weekdays)] = tuple(range(7))
    """The days on which it starts. Default: all."""
    start: TimeOfDay = Field(alias="from")
    end: TimeOfDay = Field(alias="to")
    breaks: Annotated[list[Break], written_as(Break | list[Break], listed)] = []

    @property
    def length(self) -> float:
        """In minutes, with its breaks. A shift that ends when it starts lasts a whole day."""
        return (self.end - self.start) % DAY or DAY

    def minutes_until(self, pause: Break) -> float:
        """From the shift's start, which may be on the day before."""
        return (pause.at - self.start) % DAY


def _skills(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    return {str(station): 1 for station in listed(value)}


class Member(Spec):
    """One worker, or several alike."""

    size: Headcount = 1
    speed: Speed = 1
    skills: Annotated[dict[Name, Speed], written_as(list[Name] | dict[Name, Speed], _skills)] | None = None
    """The stations they can work at, or a speed for each. Default: all."""
    shifts: Names | None = None
    """Default: the crew's."""


class Crew(Spec):
    size: Headcount | None = None
    members: dict[Name, Member] = {}
    """In place of `size`, where workers differ."""
    policy: PolicyField = FIFO
    shifts: Names = []
    """Default: always there."""
    at_shift_end: ShiftEnd = "pause"
    """Whether work in hand waits for the next free worker, or is finished in overtime."""
    walking_speed: Annotated[Number, Field(ge=0.1)] = 72
    """Metres per minute, between stations that have positions."""
    home: Name | None = None
    """For vehicles: where they start, and go back to when free."""
    routing: Literal["live", "fixed"] = "live"
    """For vehicles: whether they heed congestion. Both kinds go round closures."""

    @property
    def headcount(self) -> int:
        return sum(member.size for member in self.everyone.values())

    @property
    def everyone(self) -> dict[str, Member]:
        """The members. A crew that gives only its `size` has one, without a name."""
        if self.members:
            return self.members
        return {"": Member.model_construct(size=self.size or 0)}

    def shifts_of(self, member: Member) -> list[str]:
        if member.shifts is None:
            return self.shifts
        return member.shifts


class Option(Spec):
    station: Name
    time: Time | None = None
    workers: Hands | None = None


def _step(value: Any) -> Any:
    """Every spelling of a step becomes its list of alternatives."""
    if isinstance(value, dict) and isinstance(value.get("station"), list):
        return [{**value, "station": station} for station in value["station"]]
    return [_option(option) for option in listed(value)]


def _option(value: Any) -> Any:
    if isinstance(value, dict | Option):
        return value
    return {"station": value}


class SharedOptions(Option):
    station: list[Name]  # type: ignore[assignment]


Step = Annotated[
    list[Option], written_as(Name | Option | SharedOptions | list[Name | Option], _step), Field(min_length=1)
]


class Product(Spec):
    share: Annotated[Number, Field(ge=0)] | None = None
    route: Annotated[list[Step], Field(min_length=1)] | None = None
    """Default: every station, in file order. A step that is a list offers alternative stations."""
    route_order: Literal["fixed", "random"] = "fixed"
    parts: dict[Name, Annotated[Whole, Field(ge=1, le=10_000)]] = {}
    """Other products that are made for it, and assembled at its first step."""


class Pallets(Spec):
    count: Positive
    start: Name = Field(alias="from")
    """A job needs a pallet to start here."""
    end: Name | None = Field(None, alias="to")
    """It gives the pallet up on leaving here. Default: at its route's end."""
    return_time: Minutes = Field(0, alias="return")


class Due(Spec):
    after: Minutes | None = None
    work_factor: Annotated[Number, Field(gt=0, le=1e6)] | None = None


class Stock(Spec):
    """Jobs on the floor at the start."""

    product: Name | None = None
    station: Name
    quantity: Annotated[Whole, Field(ge=0, le=1_000_000)] = 1


class Demand(Spec):
    interarrival: Time | None = None
    orders: TableField | None = None
    quantity: Time | None = None
    """Parts per order, with `interarrival`. Default: 1."""
    scale: Annotated[Number, Field(ge=0.01, le=100)] = 1
    """So many times the orders, as in 1.2 for a rise of 20%."""
    due: Due = Due.model_construct()
    wip_limit: Positive | None = None
    times_known: bool = False
    """Show policies and due dates the drawn times, not the planned ones."""
    opening_wip: list[Stock] = []
    external: bool = False
    """All orders come from your own processes or agents."""

    @property
    def gap(self) -> float | None:
        """The mean time between orders that are drawn."""
        if not self.interarrival:
            return None
        return self.interarrival.average / self.scale

    @property
    def is_endless(self) -> bool:
        """Whether there are no orders, and a new job is always waiting to start."""
        return self.interarrival is None and self.orders is None and not self.external


class Span(NamedTuple):
    """A stretch of a run, in minutes or in orders."""

    amount: float
    in_orders: bool = False


def _span(value: Any) -> Span:
    if isinstance(value, str) and (count := re.fullmatch(r"(\d{1,10}) *orders?", value.strip().casefold())):
        return Span(int(count[1]), in_orders=True)
    return Span(minutes(value))


def _warmup(value: Any) -> Span | None:
    if str(value).casefold() == "auto":
        return None
    return _span(value)


_TIME_OR_WORDS = WithJsonSchema({"type": ["number", "string"]})


class Run(Spec):
    length: Annotated[Span, PlainValidator(_span), _TIME_OR_WORDS] | None = None
    """The window measured after the warm-up: a time, or a count such as '2000 orders'."""
    warmup: Annotated[Span | None, PlainValidator(_warmup), _TIME_OR_WORDS] = None
    """Default: `auto`, which is 0 for an order book or opening WIP."""
    replications: Annotated[Whole, Field(ge=1, le=10_000_000)] = 30
    """Default: 30, and for `simulate` and `compare` more where the intervals need them."""
    precision: Annotated[Number, Field(gt=0, lt=1)] | dict[str, Annotated[Number, Field(gt=0, lt=1)]] | None = None
    """Replicate until half-widths are within this share of their means: one share, or one per metric."""
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    ties: Literal["failure_first", "completion_first"] = "failure_first"
    drain: Minutes | None = None
    """How long past the window its orders are followed. Default: its length, and at least a week."""
    timeout: Annotated[Minutes, Field(gt=0)] = 10
    """Real time after which a replication that runs your own code counts as hung."""
    start: Annotated[datetime, written_as(str, lambda text: moment(str(text).strip()))] | None = None
    """The date at time 0. Default: an order book's first date, else a Monday at 00:00."""


class Process(Spec):
    python: str
    """A SimPy generator function, as in supplier.py:deliver."""
    params: dict[str, Any] = {}


class Mesa(Spec):
    python: str | None = None
    """Your own subclass of `FloorModel`, as in agents.py:Shop."""
    params: dict[str, Any] = {}
    step: Annotated[Minutes, Field(ge=1 / 60_000)] | None = None
    """The time between two calls of the model's `step`."""


class Plant(Spec):
    name: Name = "plant"
    stations: Annotated[dict[Name, Station], Field(min_length=1, max_length=5_000)]
    dispatch: PolicyField = FIFO
    """For every station that has no crew and no `dispatch` of its own."""
    crews: dict[Name, Crew] = {}
    paths: list[Link] = []
    processes: dict[Name, Process] = {}
    mesa: Mesa = Mesa.model_construct()
    shifts: dict[Name, Shift] = {}
    pallets: dict[Name, Pallets] = {}
    products: Annotated[dict[Name, Product], written_as(TableField | dict[Name, Product], lambda value: value)] = {}
    """Or a table of routings. Default: one product that visits the stations in file order."""
    demand: Demand = Demand.model_construct()
    run: Run = Run.model_construct()

    @property
    def finds_warmup(self) -> bool:
        """Whether pilot runs choose the warm-up. The window then falls anywhere in the plant's long run."""
        return self.run.warmup is None and self.demand.orders is None and not self.demand.opening_wip
