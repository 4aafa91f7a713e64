"""The whole state of a simulation. Fields that name another row hold its index, or NONE.

In each row, the fields above the blank line describe the plant; those below change as it runs. Times are microseconds.
"""

from floorsweep.core.compiler.memory import Row, Table, opener


class Link(Row):
    """A row that can stand in one `Chain` at a time."""

    previous: int
    next: int


class Chain(Row):
    first: int
    last: int
    size: int


class Queue(Row):
    """Jobs that leave lowest key first: those that came in key order in a line, the others in a skew heap."""

    line: Chain
    heap: int
    size: int


class Whole(Row):
    value: int


class Real(Row):
    value: float


class Gauge(Row):
    """A level whose integral over time is `area + level * now`. A counter is a gauge whose level stays 0."""

    level: int
    area: float


class Entry(Row):
    time: int
    code: int  # the kind of event, then the entity


class Dist(Row):
    family: int
    mean: int
    a: float
    b: float
    c: float


class Term(Row):
    feature: int
    weight: float


class Policy(Row):
    """The task with the lowest sum of terms wins."""

    first_term: int
    terms: int
    asks_from: int  # an outsider decides where there are at least this many tasks, and sees the terms' features
    k: float  # the look-ahead of ATC and COVERT
    b: float  # their estimate of waiting per unit of work


class Step(Row):
    """One station of a route. The alternatives for a step are consecutive rows."""

    station: int
    choices: int
    gate: int
    shelf: int
    time: int
    salt: int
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
    salt: int
    threshold: float  # cumulative share
    first_batch_step: int  # in `indices`: where it, or any of its parts, waits for a batch to fill
    batch_steps: int

    last_booking: int
    route_work: int  # planned
    parts_work: int


class Part(Row):
    product: int
    count: int


class Booking(Row, packed=True):
    """A row of the order book, or a job that is on the floor at the start."""

    arrival: int
    number: int
    product: int
    quantity: int
    priority: int
    due: int
    step: int  # where the job stands; NONE for an order that has yet to enter. The rest is for such jobs
    pallet: int
    order: int  # its row in `orders`, which the jobs of one order share
    counted: bool
    stand: int
    machine: int
    since: int  # when it came to wait, or began to be processed


class Order(Row):
    next: int  # in the list of spare rows
    number: int
    product: int
    priority: int
    quantity: int
    arrival: int  # NEVER while endless supply only offers it
    allowance: int  # from arrival to the due date
    entered: int
    launched: int
    left: int
    counted: bool


class Job(Link):
    order: int  # NONE in a spare row
    product: int
    seed: int
    rank: int  # rank, key, number and serial order a queue
    key: float
    number: int
    serial: int
    step: int
    station: int  # of that step
    shelf: int
    choices: int  # the alternatives still open to it, from `step` on
    following: int
    visited: int  # a bit per step of a shuffled route
    drawn: int  # this step's time
    time: int  # the same, as policies see it
    work_after: int  # likewise
    steps_after: int
    since: int
    due: int  # of its transit or its longest wait for a batch
    ripe: bool
    filling: bool  # it is on a shelf that waits to fill
    holder: int  # the machine it is on
    mate: int  # the next job of its batch
    pallet: int
    parent: int  # the assembly it goes into
    missing: int  # its own parts still under way
    admitted: bool  # past `wip_limit`
    entered: bool


class Gate(Link):
    """The way into a station (by the same index), or into any of a step's alternatives. The last holds assemblies.

    Linked into `Floor.backlogs` while its backlog holds a job.
    """

    blocked: Chain
    backlog: Queue


class Shelf(Link):
    """The jobs in a station's buffer that can start under the same conditions.

    Linked into `Floor.filling` while it may hold the last batch of an order book.
    """

    hands: int  # 0 at a station without a crew

    jobs: Queue
    ripe: int
    filling: bool
    last_booking: int  # that can bring it a job
    coming: int  # a job that may still reach it


class Station(Link):
    """Linked into its crew's `ready` chain while it has a job and a free machine, unless it is in the bracket."""

    first_machine: int
    machines: int
    buffer: int
    transit: int
    first_shelf: int
    shelves: int
    first_side_gate: int  # in `indices`: the gates of the steps for which it is one alternative
    side_gates: int
    policy: int
    sortable: bool  # under its policy, the order of two jobs on a shelf never changes
    sort_by: Term  # that order, or else by waiting time
    crew: int
    seat: int  # in its crew's bracket
    setup_crew: int
    setups: int  # in `indices`: a matrix of distributions, by the setup classes of two products
    setup_classes: int  # in `indices`: each product's class
    setup_width: int
    load: int
    unload: int
    batch_size: int
    batch_min: int
    batch_wait: int
    takes_pallet: int
    frees_pallet: int
    calendar: int
    finishes: bool  # the job in hand when its own shift ends
    driven: bool  # its jobs are trips, and wait until an outsider says that the vehicle has arrived
    gauges: int
    x: float
    y: float

    keyed: bool  # its shelves are kept sorted
    in_order: bool  # it has no crew, and can always start the head of its one shelf
    idle: Chain
    places: int  # taken, by jobs on the conveyor too
    waiting: int  # jobs on its shelves
    work: int  # their time
    offer: int  # the job that endless supply offers
    qualified: int  # workers on duty
    closed: bool
    resting: bool  # closed, or its whole crew is away
    ready: bool
    chained: bool
    pending: bool
    next_pending: int
    last_start: int
    ignored: int  # a bit for each `Note` that is not to be logged here
    stuck: bool


class Machine(Link):
    station: int
    gauges: int  # the station's
    first_mode: int
    modes: int
    first_product: int  # that it is set up for at the start

    state: int
    since: int
    job: int
    jobs: int
    product: int  # that it is set up for
    down: int  # how many causes
    idle: bool
    stopped: bool  # by an outsider
    travelling: bool
    deferred: int  # maintenance that waits for the job in hand
    timed: int  # the job whose time counts
    age: int  # processing time so far
    wear_limit: int  # the age of its next stop
    logged_wait: int
    logged_crew: int


class Mode(Row):
    """One way in which one machine goes down."""

    machine: int
    cause: int
    on_busy_clock: bool
    between: int
    repair: int
    crew: int
    fate: int
    first_time: int  # outages: where in `indices` their starts and ends are. Maintenance: the time to its first
    times: int
    salt: int
    dated: bool  # the study gives it a date or an age
    turn: float  # maintenance: the share of its interval by which this machine follows the station's first
    phase_salt: int  # for maintenance whose `first_time` is NONE, and so random
    first_renewed: int  # in `indices`: the modes that maintenance renews, counted from the machine's first
    renewed: int
    busy_share: float  # of its machine's time, where it renews a failure on the other clock
    down_at_start: bool
    spent_at_start: int  # down, or else up since the last repair
    age_known: bool  # otherwise it has been up for at least that long

    count: int
    first_date: int  # of maintenance on the calendar clock
    life: int  # as drawn
    due: int
    left: int  # busy clock: the machine's age at the next stop. Calendar clock: the time to go
    deferred: bool


class Activity(Link):
    """Timed work that may need workers: one row per machine, then one per mode for its repair.

    Linked into a crew's `calls` while it is short of hands.
    """

    machine: int

    phase: int
    dist: int
    drawn: int
    left: int  # at speed 1
    speed: float
    started: int
    due: int
    crew: int
    hands: int
    team: Chain
    helpers: Chain
    present: int
    calling: bool
    since: int


class Crew(Row):
    first_worker: int
    workers: int
    policy: int
    alike: bool  # all its workers have the same skills
    bracket: int  # where in `brackets` its own begins, if it has one
    repairs: bool
    finishes: bool  # the work in hand when a shift ends
    pace: float  # time per metre
    gauges: int

    free: Chain
    ready: Chain
    calls: Chain
    asking: int  # the free worker who decides next
    pending: bool
    next_pending: int


class Worker(Link):
    """Linked into its crew's `free` chain, or into an activity's `team` or `helpers`."""

    crew: int
    calendar: int
    speeds: int  # in `reals`: a speed per station, 0 where the skill is lacking

    state: int
    since: int
    on_shift: bool
    activity: int
    unloaded: int  # when last
    gain: float  # the speed that a helper adds; 0 in a team
    station: int  # where the worker stands, or is going
    due: int


class Calendar(Row):
    first_time: int  # in `indices`: when it turns on and off within a week
    times: int
    starts_on: bool

    turns: int
    on: bool


class Pool(Row):
    """Pallets."""

    count: int
    station: int
    return_time: int
    gauge: int

    free: int
    returning: int
    stuck: bool


class Group(Row):
    """Order figures of the whole plant (row 0) or of one product."""

    parts: float
    orders: float
    delivery: float
    flow: float
    tardiness: float
    on_time: float
    unfinished: float
    least_slack: float  # the least time that an order had to spare
    lowest_bin: int
    highest_bin: int


class Bin(Row):
    count: int
    low: int
    high: int


class Task(Row):
    """Something to choose: a job to start, or an activity that calls."""

    job: int
    activity: int
    station: int


class Notice(Row, packed=True):
    time: int
    kind: int
    station: int
    machine: int
    worker: int
    order: int  # its number
    serial: int  # the job's
    product: int
    due: int
    quantity: int  # the order's
    value: int  # a priority, a state or a mode, by kind


class Request(Row):
    """An `Action` and its arguments."""

    action: int
    subject: int
    target: int
    time: int
    priority: int
    gain: float


class Floor(Row):
    seed: int
    endless: bool
    external: bool  # outsiders bring all the orders
    on_offer: bool  # endless supply waits outside until a machine starts it
    interarrival: int
    quantity: int
    due_after: int
    due_factor: float
    wip_limit: int
    times_known: bool
    failure_event: int
    warmup: int
    length: int  # NEVER: until the order book is done
    by_orders: bool  # warm-up and length count orders, not time
    dates_wait: bool  # the study's dates count from the window's start
    drain: int  # NONE: the default
    standing: int  # the first so many rows of the book describe a real floor, at the start of a forecast
    first_number: int  # of the orders drawn
    quiet_at_start: int  # the time since its last arrival
    margin: int  # the most rows that one action takes from a pool

    replication: int
    last_replication: int
    row: int  # of `results`
    begun: bool
    stream: int  # the seed and the replication, mixed
    luck: int  # not 0 in an imagined future
    status: int
    now: int
    opens: int
    closes: int
    stops: int
    origin: int  # from which the study's dates count; NEVER until that is known
    events: int
    last_arrival: int
    next_booking: int
    added: int  # orders from outsiders
    next_number: int
    next_serial: int
    arrived: int
    exhausted: bool  # no more orders will come
    spare_job: int
    spare_order: int
    used_jobs: int
    used_orders: int
    outside: int  # jobs not yet on the floor
    booked: int  # those of them that have a place in a batch, behind which endless supply offers more
    cards: int  # jobs counted against `wip_limit`
    owed: int  # orders that the run must still see finished
    makespan: int
    spins: int
    instants: int
    backlogs: Chain
    filling: Chain
    admitting: bool
    pending_station: int
    pending_crew: int
    winding_up: bool  # the end of each instant needs a closer look
    auditing: bool  # look for a deadlock there
    decider: int  # a worker, or NONE for a station
    task_count: int
    task_rank: int
    suggested: int  # the policy's own choice, in a trace
    listening: int  # a bit for each `Note` to log
    urgent: int  # and for each to pause for
    logged: int
    logged_wip_limit: bool
    news: bool
    request: Request

    clocks: Table[Entry]
    heap: Table[Entry]
    gauges: Table[Gauge]
    stations: Table[Station]
    machines: Table[Machine]
    activities: Table[Activity]
    gates: Table[Gate]
    shelves: Table[Shelf]
    modes: Table[Mode]
    crews: Table[Crew]
    brackets: Table[Whole]
    workers: Table[Worker]
    calendars: Table[Calendar]
    pools: Table[Pool]
    policies: Table[Policy]
    terms: Table[Term]
    products: Table[Product]
    parts: Table[Part]
    steps: Table[Step]
    dists: Table[Dist]
    indices: Table[Whole]
    reals: Table[Real]
    book: Table[Booking]
    groups: Table[Group]
    bins: Table[Bin]
    orders: Table[Order]
    jobs: Table[Job]
    tasks: Table[Task]
    views: Table[Real]  # what an outsider sees of the tasks
    log: Table[Notice]
    results: Table[Real]


floor_at = opener(Floor)
