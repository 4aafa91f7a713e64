"""The whole state of a simulation. Fields that name another row hold its index, or NONE.

Fields without a marker describe the plant. The others change, and `reset` follows from their markers, which
`compiler/rows.py` explains. Times are ticks of the clock, which are microseconds.
"""

from floorsweep.core.compiler.primitives import opener
from floorsweep.core.compiler.rows import (
    Amount,
    AmountTable,
    Data,
    DataTable,
    Row,
    Table,
    derived,
    kept,
    scratch,
    starts,
    starts_as,
    starts_empty,
)
from floorsweep.core.kernel.codes import ALL_COLUMNS, NEVER, NONE, Duty, Fate, Phase, Share, Stand, Wait


class Link(Row):
    """A row that can stand in one `Chain` at a time."""

    previous: int = scratch()
    next: int = scratch()


class Chain(Row):
    first: int = starts(NONE)
    last: int = starts(NONE)
    size: int = starts(0)


class Queue(Row):
    """Jobs that leave lowest key first: those that came in key order in a line, the others in a skew heap."""

    line: Chain = starts_empty()
    heap: int = starts(NONE)
    size: int = starts(0)


class Whole(Row):
    value: Data


class Real(Row):
    value: float


class Output(Row):
    """A number that the kernel writes for Python to read."""

    value: float = kept()


class Seat(Row):
    """A place in a crew's bracket."""

    job: int = starts(NONE)


class Gauge(Row):
    """A level whose integral over time is `area + level * now`. A counter is a gauge whose level stays 0."""

    level: int = starts(0)
    area: float = starts(0)


class Entry(Row):
    time: int = scratch()
    code: int = scratch()  # the kind of event, then the entity


class Clock(Entry):
    """An entry in the tournament tree of events."""

    time: int = starts(NEVER)


class Dist(Row):
    family: int
    mean: Data
    a: float = 0
    b: float = 0
    c: float = 0


class Term(Row):
    feature: int
    weight: float


class Instruction(Row):
    """One `Operation` of a formula, or of a call to a user's function."""

    value: float = kept()  # its result. It comes first, since a function finds it by the row's address

    operation: Data
    a: Data = 0
    b: Data = 0
    c: Data = 0


class Policy(Row):
    """The task with the lowest score wins. That is the result of the last instruction, or else the sum of the terms."""

    first_term: int
    terms: int
    first_instruction: Data = 0
    instructions: Amount = 0
    asks_from: int  # an outsider decides where there are at least this many tasks, and sees the terms' features
    shown: int = ALL_COLUMNS  # of `views`. For agents, Python adds each as they first read it
    k: float  # the look-ahead of ATC and COVERT
    b: float  # their estimate of waiting per unit of work


class Step(Row):
    """One station of a route. The alternatives for a step are consecutive rows."""

    station: int
    choices: int
    gate: int
    shelf: int
    time: int
    salt: Data
    following: int
    rework_to: int
    scrap: float
    rework: float


class Product(Row):
    first_step: int
    steps: int
    shuffled: bool
    first_part: int
    parts: int
    group: int
    salt: Data
    threshold: float  # cumulative share
    first_batch_step: int  # in `indices`: where it, or any of its parts, waits for a batch to fill
    batch_steps: int

    last_booking: int = derived()
    route_work: int = derived()  # planned
    parts_work: int = derived()


class Part(Row):
    product: int
    count: int


class Booking(Row, packed=True):
    """A row of the order book, or a job that is on the floor at the start."""

    arrival: Data = 0
    number: Data = 0
    product: Data = 0
    quantity: Data
    priority: Data = 0
    due: Data = NEVER
    step: Amount = NONE  # where the job stands; NONE for an order that has yet to enter. The rest is for such jobs
    pallet: Amount = NONE
    order: Amount = NONE  # its row in `orders`, which the jobs of one order share
    counted: bool = False
    stand: int = Stand.READY
    machine: Amount = NONE
    since: Data = 0  # when it came to wait, or began to be processed


class Order(Row):
    next: int = scratch()  # in the list of spare rows
    number: int = scratch()
    product: int = scratch()
    priority: int = scratch()
    quantity: int = scratch()
    arrival: int = scratch()  # NEVER while endless supply only offers it
    allowance: int = scratch()  # from arrival to the due date
    entered: int = scratch()
    launched: int = scratch()
    left: int = scratch()
    counted: bool = scratch()


class Job(Link):
    order: int = scratch()  # NONE in a spare row
    product: int = scratch()
    seed: int = scratch()
    rank: int = scratch()  # rank, key, number and serial order a queue
    key: float = scratch()
    number: int = scratch()
    serial: int = scratch()
    step: int = scratch()
    station: int = scratch()  # of that step
    shelf: int = scratch()
    choices: int = scratch()  # the alternatives still open to it, from `step` on
    following: int = scratch()
    visited: int = scratch()  # a bit per step of a shuffled route
    drawn: int = scratch()  # this step's time
    time: int = scratch()  # the same, as policies see it
    work_after: int = scratch()  # likewise
    steps_after: int = scratch()
    since: int = scratch()
    due: int = scratch()  # of its transit or its longest wait for a batch
    ripe: bool = scratch()
    filling: bool = scratch()  # it is on a shelf that waits to fill
    holder: int = scratch()  # the machine it is on
    mate: int = scratch()  # the next job of its batch
    pallet: int = scratch()
    parent: int = scratch()  # the assembly it goes into
    missing: int = scratch()  # its own parts still under way
    admitted: bool = scratch()  # past `wip_limit`
    entered: bool = scratch()


class Gate(Link):
    """The way into a station (by the same index), or into any of a step's alternatives. The last holds assemblies.

    Linked into `Floor.backlogs` while its backlog holds a job.
    """

    blocked: Chain = starts_empty()
    backlog: Queue = starts_empty()


class Shelf(Link):
    """The jobs in a station's buffer that can start under the same conditions.

    Linked into `Floor.filling` while it may hold the last batch of an order book.
    """

    hands: int  # 0 at a station without a crew

    jobs: Queue = starts_empty()
    ripe: int = starts(0)
    filling: bool = starts(False)
    last_booking: int = derived()  # that can bring it a job
    coming: int = starts(NONE)  # a job that may still reach it


class Station(Link):
    """While it has a job and a free machine, it is in its crew's bracket, or `chained` into `ready` or `parked`."""

    first_machine: int
    machines: int
    buffer: Amount
    transit: Amount = 0
    first_shelf: int
    shelves: int
    first_side_gate: int  # in `indices`: the gates of the steps for which it is one alternative
    side_gates: int
    policy: int
    sortable: bool  # under its policy, the order of two jobs on a shelf never changes
    sort_by: Term  # that order, or else by waiting time. The feature NONE stands for the policy's instructions
    crew: int
    seat: int  # in its crew's bracket
    setup_crew: int
    setups: int  # in `indices`: a matrix of distributions, by the setup classes of two products
    setup_classes: int  # in `indices`: each product's class
    setup_width: int
    load: int
    unload: int
    batch_size: int = 1
    batch_min: int = 1
    batch_wait: Amount = NEVER
    takes_pallet: int
    frees_pallet: int
    calendar: int
    finishes: bool  # the job in hand when its own shift ends
    driven: bool  # its jobs are trips, and wait until an outsider says that the vehicle has arrived
    gauges: int
    x: float
    y: float
    ignored: int = 0  # a bit for each `Note` that is not to be logged here

    keyed: bool = derived()  # its shelves are kept sorted
    in_order: bool = derived()  # it has no crew, and can always start the head of its one shelf
    idle: Chain = starts_empty()
    places: int = starts(0)  # taken, by jobs on the conveyor too
    waiting: int = starts(0)  # jobs on its shelves
    work: int = starts(0)  # their time
    offer: int = starts(NONE)  # the job that endless supply offers
    qualified: int = starts(0)  # workers on duty
    closed: bool = starts(False)
    resting: bool = starts(False)  # closed, or its whole crew is away
    ready: bool = starts(False)
    chained: bool = starts(False)
    parked: bool = starts(False)
    pending: bool = starts(False)
    next_pending: int = scratch()
    yielded: bool = starts(False)  # to the backlog, before it starts a batch
    last_start: int = starts(NONE)
    stuck: bool = starts(False)


class Machine(Link):
    station: int
    gauges: int  # the station's
    first_mode: int
    modes: int
    first_product: int = NONE  # that it is set up for at the start

    state: int = starts(Share.OFF)
    since: int = starts(0)
    job: int = starts(NONE)
    jobs: int = starts(0)
    product: int = starts_as("first_product")  # that it is set up for
    down: int = starts(0)  # how many causes
    idle: bool = starts(False)
    freed: int = scratch()  # when it last became idle
    stopped: bool = starts(False)  # by an outsider
    travelling: bool = starts(False)
    deferred: int = starts(0)  # maintenance that waits for the job in hand
    timed: int = scratch()  # the job whose time counts
    age: int = starts(0)  # processing time so far
    wear_limit: int = starts(NEVER)  # the age of its next stop
    logged_wait: int = starts(Wait.NONE)
    logged_crew: int = starts(NONE)


class Mode(Row):
    """One way in which one machine goes down."""

    machine: int
    cause: int
    on_busy_clock: bool = False
    between: int = NONE
    repair: int = NONE
    crew: int = NONE
    fate: int = Fate.RESUME
    first_outage: int = 0  # in `indices`: the start and the end of each
    outages: int = 0
    first_service: Amount = NONE  # the time to it, on its own clock; NONE where that is random
    salt: Data = 0
    dated: bool = False  # the study gives it a date or an age
    turn: float = 0  # maintenance: the share of its interval by which this machine follows the station's first
    phase_salt: Data = 0  # for a random first service
    first_renewed: int = 0  # in `indices`: the modes that maintenance renews, counted from the machine's first
    renewed: int = 0
    busy_share: float = 1.0  # of its machine's time, where it renews a failure on the other clock
    down_at_start: bool = False
    spent_at_start: Amount = 0  # down, or else up since the last repair
    age_known: bool = False  # otherwise it has been up for at least that long

    count: int = starts(0)
    first_date: int = scratch()  # of maintenance on the calendar clock
    life: int = scratch()  # as drawn
    due: int = starts(NEVER)
    left: int = starts(NEVER)  # busy clock: the machine's age at the next stop. Calendar clock: the time to go
    deferred: bool = starts(False)


class Activity(Link):
    """Timed work that may need workers: one row per machine, then one per mode for its repair.

    Linked into a crew's `calls` while it is short of hands.
    """

    machine: int

    phase: int = starts(Phase.NONE)
    dist: int = scratch()
    drawn: int = scratch()
    left: int = scratch()  # at speed 1
    speed: float = scratch()
    started: int = scratch()
    due: int = starts(NEVER)
    crew: int = starts(NONE)
    hands: int = scratch()
    team: Chain = starts_empty()
    helpers: Chain = starts_empty()
    present: int = starts(0)
    calling: bool = starts(False)
    since: int = scratch()


class Crew(Row):
    first_worker: int
    workers: int
    policy: int
    alike: bool  # all its workers have the same skills
    trades_by_station: Data  # if not: in `indices`, where each station's trades begin, and where the last one's end
    bracket: int  # where in `brackets` its own begins, if it has one
    repairs: bool
    finishes: bool  # the work in hand when a shift ends
    pace: float  # time per metre
    gauges: int

    on_shift: int = starts(0)
    free: Chain = starts_empty()
    turns: int = starts(0)  # given out so far
    ready: Chain = starts_empty()
    parked: Chain = starts_empty()
    calls: Chain = starts_empty()
    asking: int = scratch()  # the free worker who decides next
    pending: bool = starts(False)
    next_pending: int = scratch()


class Trade(Row):
    """In a crew with skills: workers who have the same skills and shifts."""

    first_worker: int
    workers: int
    first_station: Data  # in `indices`: those of the crew's stations at which they can work
    stations: int

    free: Chain = starts_empty()  # of `turns`


class Turn(Link):
    """The place of the worker with the same index among those who are free."""

    number: int = scratch()


class Worker(Link):
    """Linked into its crew's `free` chain, or into an activity's `team` or `helpers`."""

    crew: int
    trade: int
    calendar: int
    speeds: int  # in `reals`: a speed per station, 0 where the skill is lacking

    state: int = starts(Duty.AWAY)
    since: int = starts(0)
    on_shift: bool = starts(False)
    activity: int = starts(NONE)
    unloaded: int = starts(NONE)  # when last
    gain: float = starts(0)  # the speed that a helper adds; 0 in a team
    station: int = starts(NONE)  # where the worker stands, or is going
    due: int = starts(NEVER)


class Calendar(Row):
    first_time: int  # in `indices`: when it turns on and off within a week
    times: int
    starts_on: bool

    turns: int = starts(0)
    on: bool = starts_as("starts_on")


class Pool(Row):
    """Pallets."""

    count: Data
    station: int
    return_time: Data
    gauges: int

    free: int = starts_as("count")
    returning: int = starts(0)
    stuck: bool = scratch()


class Group(Row):
    """Order figures of the whole plant (row 0) or of one product."""

    parts: float = starts(0)
    orders: float = starts(0)
    delivery: float = starts(0)
    flow: float = starts(0)
    tardiness: float = starts(0)
    on_time: float = starts(0)
    unfinished: float = starts(0)
    least_slack: float = starts(NEVER)  # the least time that an order had to spare
    lowest_bin: int = starts(NEVER)
    highest_bin: int = starts(NONE)


class Bin(Row):
    """The bins are too many to restart, so those that a replication has used are emptied before the next."""

    count: int = kept()
    low: int = kept()
    high: int = kept()


class Task(Row):
    """Something to choose: a job to start, or an activity that calls."""

    job: int = scratch()
    activity: int = scratch()
    station: int = scratch()


class Unscored(Row):
    """The task for which a formula or a function has given no score."""

    instruction: int = starts(NONE)  # the policy's first
    time: int = scratch()
    station: int = scratch()
    order: int = scratch()  # its number


class Notice(Row, packed=True):
    time: int = scratch()
    kind: int = scratch()
    station: int = scratch()
    machine: int = scratch()
    worker: int = scratch()
    order: int = scratch()  # its number
    serial: int = scratch()  # the job's
    product: int = scratch()
    due: int = scratch()
    quantity: int = scratch()  # the order's
    value: int = scratch()  # a priority, a state or a mode, by kind


class Request(Row):
    """The arguments of an `Action`, besides its subject."""

    target: int = kept()
    time: int = kept()
    priority: int = kept()
    gain: float = kept()


class Settings(Row, packed=True):
    """What describes the demand and the run as a whole."""

    seed: Data
    endless: bool
    external: bool  # outsiders bring all the orders
    on_offer: bool  # endless supply waits outside until a machine starts it
    interarrival: int
    quantity: int
    due_after: Amount
    due_factor: float
    wip_limit: Amount
    times_known: bool
    failure_event: int
    warmup: Data
    length: Data  # NEVER: until the order book is done
    by_orders: bool  # warm-up and length count orders, not time
    dates_wait: bool  # the study's dates count from the window's start
    drain: Data  # NONE: the default
    standing: Amount = 0  # the first so many rows of the book describe a real floor, at the start of a forecast
    first_number: Data = 0  # of the orders drawn
    quiet_at_start: Data = 0  # the time since its last arrival
    suggests: bool = False  # each policy's own choice, for one who watches the decisions
    listening: int = 0  # a bit for each `Note` to log
    urgent: int = 0  # and for each to pause for
    margin: Data  # the most rows that one action takes from a pool


class Floor(Settings):
    """The root row."""

    replication: int = kept()
    last_replication: int = kept()
    row: int = kept()  # of `results`
    begun: bool = kept()
    stream: int = scratch()  # the seed and the replication, mixed
    luck: int = starts(0)  # not 0 in an imagined future
    status: int = kept()
    now: int = starts(0)
    opens: int = scratch()
    closes: int = scratch()
    stops: int = starts(NEVER)
    origin: int = scratch()  # from which the study's dates count; NEVER until that is known
    events: int = starts(0)
    last_arrival: int = scratch()
    next_booking: int = starts(0)
    added: int = starts(0)  # orders from outsiders
    next_number: int = starts_as("first_number")
    next_serial: int = starts(0)
    arrived: int = starts(0)
    exhausted: bool = starts(False)  # no more orders will come
    spare_job: int = starts(NONE)
    spare_order: int = starts(NONE)
    used_jobs: int = starts(0)
    used_orders: int = starts(0)
    outside: int = starts(0)  # jobs not yet on the floor
    booked: int = starts(0)  # those of them that have a place in a batch, behind which endless supply offers more
    cards: int = starts(0)  # jobs counted against `wip_limit`
    owed: int = starts(0)  # orders that the run must still see finished
    makespan: int = starts(0)
    spins: int = starts(0)
    instants: int = kept()
    backlogs: Chain = starts_empty()
    filling: Chain = starts_empty()
    admitting: bool = starts(False)
    pending_station: int = starts(NONE)
    pending_crew: int = starts(NONE)
    winding_up: bool = starts(False)  # the end of each instant needs a closer look
    auditing: bool = starts(False)  # look for a deadlock there
    decider: int = scratch()  # a worker, or NONE for a station
    asked: int = scratch()  # the policy of an outsider's decision
    shown: int = scratch()  # the columns that `views` has now
    task_count: int = scratch()
    task_rank: int = scratch()
    suggested: int = scratch()
    unscored: Unscored = starts_empty()
    logged: int = starts(0)
    logged_wip_limit: bool = starts(False)
    news: bool = starts(False)
    request: Request = kept()

    clocks: Table[Clock]
    gauges: Table[Gauge]
    stations: Table[Station]
    machines: Table[Machine]
    activities: Table[Activity]
    gates: Table[Gate]
    shelves: Table[Shelf]
    modes: Table[Mode]
    crews: Table[Crew]
    brackets: Table[Seat]
    workers: Table[Worker]
    trades: Table[Trade]
    turns: Table[Turn]
    calendars: Table[Calendar]
    pools: Table[Pool]
    policies: Table[Policy]
    terms: Table[Term]
    products: Table[Product]
    parts: Table[Part]
    steps: Table[Step]
    dists: Table[Dist]
    groups: Table[Group]
    bins: Table[Bin]
    indices: DataTable[Whole]
    reals: DataTable[Real]
    instructions: DataTable[Instruction]
    book: AmountTable[Booking]
    heap: DataTable[Entry]
    orders: DataTable[Order]
    jobs: DataTable[Job]
    tasks: DataTable[Task]
    views: DataTable[Output]  # what an outsider sees of the tasks
    log: DataTable[Notice]
    results: DataTable[Output]


floor_at = opener(Floor)
