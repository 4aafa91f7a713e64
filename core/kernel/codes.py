"""Named numbers that the kernel and its callers share."""

from enum import IntEnum

from floorsweep.core.compiler.rows import UNLIMITED

NONE = -1  # no row
OUTSIDE = -2  # in `Job.holder`: not yet on the floor
NEVER = UNLIMITED
ALL_COLUMNS = -1  # of `views`, with a bit for each
TICKS_PER_MINUTE = 60_000_000  # the clock counts microseconds
TICKS_PER_HOUR = 60 * TICKS_PER_MINUTE
TICKS_PER_DAY = 24 * TICKS_PER_HOUR
TICKS_PER_WEEK = 7 * TICKS_PER_DAY
HORIZON = 200 * 365 * TICKS_PER_DAY  # no run goes on past this


class Status(IntEnum):
    """Why the kernel returned."""

    RUNNING = 0
    DONE = 1  # every replication asked for has ended
    REACHED = 2  # the clock is at `until`
    DECIDE = 3  # an outside agent must pick one of `tasks`
    GROW = 4  # a pool is nearly full
    BREATHE = 5  # lets Python handle signals
    DEADLOCK = 6
    ENDLESS_INSTANT = 7
    ALARM = 8  # it is an outsider's turn: the log has news, or the time asked for has come
    NO_SCORE = 9  # a formula or a function has given none; see `Floor.unscored`


class Event(IntEnum):
    """Events of one instant run in this order."""

    FAILURE = 0
    COMPLETION = 1
    LATE_FAILURE = 2  # stands in for FAILURE under `ties: completion_first`
    ARRIVAL = 3
    SETUP = 4
    WALK = 5
    TRANSIT = 6
    RIPE = 7  # a job has waited its longest for a batch
    PALLET = 8
    SHIFT = 9
    WINDOW = 10
    DATES = 11  # they begin to count
    ALARM = 12


class Note(IntEnum):
    """What the log can hold."""

    ARRIVE = 0
    FINISH = 1
    DELIVER = 2
    SCRAP = 3
    FAIL = 4
    REPAIR = 5
    START = 6  # this and the later ones are news only when their instant is over
    BLOCK = 7
    QUEUE = 8
    ENTER = 9
    MACHINE = 10  # a change of state. This and the rest are for traces only
    WORKER = 11
    BOUND = 12  # the gate that a finished job is to go through: a station's, or that of several alternatives
    LEAVE = 13  # a job comes off its machine
    WAIT = 14  # a machine has a new reason to wait. It and the next two come only with WAIT, at an instant's end
    AWAITED_CREW = 15  # the crew that a machine waits for, or NONE
    WIP_LIMIT = 16  # 1 once `wip_limit` lets no more jobs in, 0 once it does again
    ADMIT = 17  # a job passes `wip_limit`


class Wait(IntEnum):
    """What a machine waits for."""

    NONE = 0  # it works, or is blocked, under repair or off
    JOB = 1  # none is ready for it
    WORKER = 2
    BATCH = 3  # too few jobs have come for one
    PALLET = 4
    CHOICE = 5  # the station's agent has chosen to wait


class Action(IntEnum):
    """What an outsider can do between two steps of the kernel."""

    ALARM = 1
    CHOOSE = 2
    ORDER = 3
    STOP = 4
    START = 5
    LEAVE = 6
    JOIN = 7
    ARRIVE = 8
    REDRAW = 9
    WAKE = 10  # ask those who chose to wait again


class Share(IntEnum):
    """A station's gauges. The first seven are the states of its machines."""

    BUSY = 0
    SETUP = 1
    DOWN = 2
    BLOCKED = 3
    IDLE = 4
    WAITING = 5
    OFF = 6
    UNATTENDED = 7  # the idle machines that have a job but no worker: reported as waiting, the rest as starved
    QUEUE = 8
    SCRAPPED = 9
    REWORKED = 10


class Duty(IntEnum):
    """A crew's gauges. The first four are the states of its workers."""

    WORKING = 0
    WALKING = 1
    IDLE = 2
    AWAY = 3
    OVERTIME = 4


class Use(IntEnum):
    """The gauges of a set of pallets."""

    TAKEN = 0


class Total(IntEnum):
    """The plant's gauges, which come first in the table."""

    TIME = 0
    WIP = 1
    OPEN = 2  # parts ordered and not finished, those in the backlog included
    GROWTH = 3  # the net change of OPEN


class Tally(IntEnum):
    """What a replication's results hold of the orders of the whole plant, or of one product."""

    PARTS = 0
    ORDERS = 1
    DELIVERY = 2
    FLOW = 3
    TARDINESS = 4
    ON_TIME = 5
    UNFINISHED = 6
    LEAST_SLACK = 7
    KNOTS = 8  # the first of the delivery times at `tallies.KNOTS`


class Phase(IntEnum):
    """What an activity is doing."""

    NONE = 0
    SETUP = 1
    LOAD = 2
    PROCESS = 3
    UNLOAD = 4
    REPAIR = 5


class Stand(IntEnum):
    """How a job stands at the start."""

    READY = 0  # to take the first free place
    QUEUED = 1
    RUNNING = 2
    BLOCKED = 3


class Cause(IntEnum):
    """Why a machine goes down."""

    FAILURE = 0
    MAINTENANCE = 1
    OUTAGE = 2


class Fate(IntEnum):
    """What becomes of a job that a failure interrupts."""

    RESUME = 0
    RESTART = 1
    SCRAP = 2


class Family(IntEnum):
    CONSTANT = 0
    EXPONENTIAL = 1
    LOGNORMAL = 2
    NORMAL = 3
    GAMMA = 4
    WEIBULL = 5
    UNIFORM = 6
    INTEGER = 7
    TRIANGULAR = 8
    EMPIRICAL = 9


class Feature(IntEnum):
    """What a policy can weigh; docs/policies.md defines each."""

    WAITED = 0
    TIME = 1
    DUE = 2
    AGE = 3
    WORK_LEFT = 4
    SLACK = 5
    STEPS_LEFT = 6
    TOTAL_WORK = 7
    TOTAL_STEPS = 8
    QUANTITY = 9
    NEXT_TIME = 10  # the last that is of the job alone
    QUEUE = 11
    SETUP = 12
    WALK = 13
    BLOCKING = 14
    CRITICAL_RATIO = 15
    WINQ = 16
    NEXT_QUEUE = 17
    STARVING = 18
    ATC = 19
    COVERT = 20
    NEXT_FREE = 21
    QUEUE_WORK = 22  # this and the later ones are of the station or the plant
    MACHINE_IDLE = 23
    UTILIZATION = 24
    WIP = 25
    NOW = 26


FEATURES = tuple(feature.name.lower() for feature in Feature)  # as studies spell them


class Fact(IntEnum):
    """What agents and `score` functions know of a task besides."""

    STATION = 0
    ORDER = 1
    PRODUCT = 2
    PRIORITY = 3
    DUE = 4  # on the clock
    KIND = 5  # the `Phase` of the work that calls, or NONE for a job to start


class Operation(IntEnum):
    """What an `Instruction` does. Unless said otherwise, its a, b and c are the rows whose results it works on."""

    NUMBER = 0  # it is never run, and Python sets its result
    FEATURE = 1  # feature a, in minutes
    FACT = 2  # fact a
    OWN = 3  # the result in row a for a crew's first worker, b rows further for the second, and so on
    CALL = 4  # the function at address a, which reads its arguments from row b on
    ADD = 5
    SUBTRACT = 6
    MULTIPLY = 7
    DIVIDE = 8
    POWER = 9
    CHOOSE = 10  # b if a is not 0, and otherwise c
    MIN = 11
    MAX = 12
    LESS = 13
    AT_MOST = 14
    EQUAL = 15
    NEGATE = 16
    ABS = 17
    EXP = 18
    SQRT = 19
    LOG = 20
