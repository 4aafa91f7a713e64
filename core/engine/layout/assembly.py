"""Putting all the rows of a plant into one block of memory."""

import numpy as np

from floorsweep.core.compiler.memory import Block, describe
from floorsweep.core.engine.layout.bookings import bookings
from floorsweep.core.engine.layout.crews import add_crews
from floorsweep.core.engine.layout.dispatching import add_policies
from floorsweep.core.engine.layout.draft import Draft, ticks_or
from floorsweep.core.engine.layout.routes import Routes
from floorsweep.core.engine.layout.stations import add_pallets, add_stations
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Event
from floorsweep.core.kernel.events import clock_rows
from floorsweep.core.kernel.tallies import BINS
from floorsweep.core.kernel.task_views import FIRST_FEATURE_COLUMN
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks


def lay_out(factory: Factory) -> Block:
    return Layout(factory).block()


def pool_sizes(jobs: int, events: int, activities: int, features: int) -> dict[str, int]:
    """Of the tables that grow. `features` is the most that an outsider is shown of a task, or NONE if none decides."""
    tasks = jobs + activities
    views = 0 if features == NONE else (FIRST_FEATURE_COLUMN + features) * tasks
    return {"jobs": jobs, "orders": jobs, "tasks": tasks, "views": views, "heap": events}


class Layout:
    """A plant's rows, and which row each name has."""

    def __init__(self, factory: Factory) -> None:
        draft = Draft(factory)
        add_policies(draft)
        routes = Routes(draft)
        add_stations(draft, routes)
        add_crews(draft)
        add_pallets(draft)
        self._draft = draft
        self._routes = routes
        self.factory = factory
        self.stations = draft.stations
        self.crews = draft.crews
        self.products = draft.products
        self.known_dists = draft.known_dists
        self.first_steps = routes.first_steps

    def block(self) -> Block:
        draft = self._draft
        settings = self._settings()
        book = bookings(draft, self._routes)
        block = Block.zeros(state.Floor, self._sizes(len(book), settings.margin))
        for field in settings.description():
            block.root[field.name] = getattr(settings, field.name)
        for table, kind in state.Floor.tables().items():
            describe(block[table], draft.rows[kind])
        block["indices"]["value"] = draft.indices
        block["reals"]["value"] = draft.reals
        block["instructions"]["value"] = draft.results
        block["book"][:] = book
        block["activities"]["machine"] = np.append(np.arange(len(block["machines"])), block["modes"]["machine"])
        block["steps"]["shelf"] += block["stations"]["first_shelf"][block["steps"]["station"]]
        return block

    def _sizes(self, booked: int, margin: int) -> dict[str, int]:
        draft = self._draft
        machines = draft.count(state.Machine)
        activities = machines + draft.count(state.Mode)
        groups = 1 + len(self.factory.reported)
        features = max((len(policy.terms) for policy in self.factory.policies if policy.is_outside), default=NONE)
        return {
            **{table: draft.count(kind) for table, kind in state.Floor.tables().items()},
            **pool_sizes(2 * margin, 2 * margin, activities, features),
            "indices": len(draft.indices),
            "reals": len(draft.reals),
            "activities": activities,
            "turns": draft.count(state.Worker),
            "clocks": clock_rows(machines),
            "gates": len(self._routes.gates) + 1,  # and one for assemblies
            "book": booked,
            "gauges": draft.gauges.count,
            "groups": groups,
            "bins": groups * BINS,
        }

    def _settings(self) -> state.Settings:
        plant = self.factory.plant
        demand = plant.demand
        run = plant.run
        by_orders = run.length is not None and run.length.in_orders
        in_kernel_units = int if by_orders else ticks
        return state.Settings(
            seed=run.seed,
            endless=demand.is_endless,
            external=demand.external,
            on_offer=demand.is_endless and demand.wip_limit is None,
            interarrival=self._draft.dist(demand.interarrival, unit=TICKS_PER_MINUTE / demand.scale),
            quantity=self._draft.dist(demand.quantity, unit=1),
            due_after=ticks_or(demand.due.after, NEVER),
            due_factor=demand.due.work_factor or 0,
            wip_limit=demand.wip_limit or NEVER,
            times_known=demand.times_known,
            failure_event=Event.FAILURE if run.ties == "failure_first" else Event.LATE_FAILURE,
            warmup=in_kernel_units(run.warmup.amount) if run.warmup else 0,
            length=in_kernel_units(run.length.amount) if run.length else NEVER,
            by_orders=by_orders,
            dates_wait=plant.finds_warmup and self._has_dates(),
            drain=ticks_or(run.drain, NONE),
            margin=self._margin(),
        )

    def _has_dates(self) -> bool:
        if any(link.closures for link in self.factory.plant.paths):
            return True
        return any(isinstance(mode, state.Mode) and mode.dated for mode in self._draft.rows[state.Mode])

    def _margin(self) -> int:
        """Twice the rows that one action can take from a pool, since a decision may come before the pools grow."""
        on_machines = 0
        for station in self.factory.plant.stations.values():
            on_machines += station.machines * (station.batch.size if station.batch else 1)
        parts = max(sum(product.parts.values()) for product in self.factory.products.values())
        with_events = sum(self._draft.count(kind) for kind in (state.Mode, state.Worker, state.Calendar))
        return 32 + 8 * (on_machines + parts + with_events)
