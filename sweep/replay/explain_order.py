"""`explain`: why an order took as long as it did."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from floorsweep.core.engine.event_log import Notice
from floorsweep.core.engine.names import Names
from floorsweep.core.errors import InputError, shown
from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE, Note
from floorsweep.sweep.execution.time_scale import typical_step
from floorsweep.sweep.replay.attribution import causes_of
from floorsweep.sweep.replay.causes import Cause
from floorsweep.sweep.replay.order_page import order_page
from floorsweep.sweep.replay.replayer import ALL_BUT_WAITS, Replayer
from floorsweep.sweep.replay.stages import stages_of
from floorsweep.sweep.replay.target import ReplayTarget
from floorsweep.sweep.storage.folder import slug


@dataclass(frozen=True)
class OrderExplanation:
    """An order's delivery time, split into its causes."""

    order: str
    """Its name or number."""
    sentence: str
    """When it arrived and was delivered, and what took longest."""
    causes: Cause
    """The whole delivery time. Its parts are the order's stages, and their parts are the reasons."""
    page: Path
    """The same as an HTML page with charts."""
    warnings: list[str]

    def to_dict(self) -> dict[str, object]:
        """As `--json` prints it."""
        return {
            "order": self.order,
            "summary": self.sentence,
            "page": str(self.page),
            **self.causes.to_dict(),
            "warnings": self.warnings,
        }


def explain_order(target: ReplayTarget, order: str | int | None) -> OrderExplanation:
    """By default, the order that was latest or, with none late, took longest."""
    if order is None:
        target.reserve()  # the page's name is not known yet
    else:
        target.reserve(_page_name(order))
    orders = _Orders(target)
    arrival = orders.latest() if order is None else orders.named(order)
    end = orders.end_of(arrival.order)
    name = orders.names.order(arrival.order)
    page_name = _page_name(name)
    folder = target.reserve(page_name)

    replayer = Replayer(target.prepared, target.replication, ALL_BUT_WAITS)
    replayer.skip_to(arrival.time).log_waits().record(end + 1, step=end + 1 - arrival.time)
    stages = stages_of(replayer.notices, arrival, end, replayer.gates)
    causes = causes_of(replayer, arrival.order, stages)

    sentence = _sentence(arrival, end, arrival.order in orders.delivered, causes, orders.names)
    page = order_page(
        title=f"Order {name}: {target.title}",
        warnings=target.warnings,
        sentence=sentence,
        stages=stages,
        causes=causes,
        due=None if arrival.due > HORIZON else arrival.due / TICKS_PER_MINUTE,
        names=orders.names,
    )
    folder.write(page_name, page)
    return OrderExplanation(name, sentence, causes, target.out / page_name, target.warnings)


class _Orders:
    """When a replication's orders arrived and were delivered, from a quick run that logs nothing else."""

    def __init__(self, target: ReplayTarget) -> None:
        replayer = Replayer(target.prepared, target.replication, {Note.ARRIVE, Note.DELIVER})
        replayer.skip_to(0).record(HORIZON, step=typical_step(target.prepared, 10_000))
        deliveries = replayer.notices.of(Note.DELIVER)
        self.names = replayer.names
        self.delivered: dict[int, int] = dict(zip(deliveries.order.tolist(), deliveries.time.tolist(), strict=True))
        self._arrivals = replayer.notices.of(Note.ARRIVE)
        self._window = replayer.simulation.window
        self._is_endless = replayer.factory.plant.demand.is_endless
        self._end = replayer.end

    def end_of(self, order: int) -> int:
        """Its delivery, or else the end of the replication."""
        return self.delivered.get(order, self._end)

    def latest(self) -> Notice:
        """The arrival of the order in the window that was latest or, with none late, took longest."""
        times = self._arrivals.time
        counted = self._arrivals.where((times >= self._window.opens) & (times < max(self._window.closes, 1)))
        if self._is_endless:
            counted = counted.where(np.isin(counted.order, list(self.delivered)))
        if len(counted) == 0:
            raise InputError("no order arrived in this replication's window. Give a longer `run.length`.")
        ends = np.array([self.end_of(order) for order in counted.order.tolist()])
        lateness = ends - counted.due
        if lateness.max() > 0:
            return counted[int(lateness.argmax())]
        return counted[int((ends - counted.time).argmax())]

    def named(self, order: str | int) -> Notice:
        """The arrival of the order with this name or number."""
        known = [self.names.order(number) for number in self._arrivals.order.tolist()]
        if str(order) in known:
            return self._arrivals[known.index(str(order))]
        hint = f"Its orders go from {known[0]} to {known[-1]}." if known else "It has none."
        raise InputError(f"this replication has no order {shown(order)}. {hint}")


def _page_name(order: str | int) -> str:
    return f"order-{slug(str(order))}.html"


def _minutes(ticks: int) -> str:
    return f"{ticks / TICKS_PER_MINUTE:,.1f}"


def _sentence(arrival: Notice, end: int, is_delivered: bool, causes: Cause, names: Names) -> str:
    subject = f"Order {names.order(arrival.order)} ({names.products[arrival.product]})"
    fate = "was delivered at" if is_delivered else "was not delivered by"
    sentence = f"{subject} arrived at minute {_minutes(arrival.time)} and {fate} {_minutes(end)}: "
    sentence += f"{causes.minutes:,.1f} min"
    if arrival.due <= HORIZON:
        verdict = "late" if end > arrival.due else "early"
        sentence += f", {_minutes(abs(end - arrival.due))} min {verdict}"
    sentence += "."
    if causes.parts:
        chain = " → ".join(f"{cause.text} ({cause.minutes:,.1f} min)" for cause in causes.largest_chain())
        _stage_number, _, chain = chain.partition(". ")
        sentence += f" The largest part: {chain}."
    return sentence
