"""What a report's figures rest on, in words."""

from floorsweep.core.model.factory import Factory
from floorsweep.sweep.reporting.wording import run_text
from floorsweep.sweep.results import AnySummary, DesignSpaceSummary


def _of_statistics(summary: AnySummary) -> list[str]:
    lines = ["Intervals cover the randomness of the simulation. They do not cover errors in the times and rates given."]
    if isinstance(summary, DesignSpaceSummary) and summary.best:
        lines.append(
            "All designs met the same random numbers. The figures at the top come from "
            f"{summary.best.replications:,} fresh replications that had no part in the choice."
        )
    return lines


def _of_demand(factory: Factory) -> list[str]:
    demand = factory.plant.demand
    lines = []
    if demand.is_endless:
        lines.append("Supply is endless and all that is made is sold, so throughput is the plant's capacity.")
    elif demand.gap:
        lines.append(f"An order arrives every {demand.gap:.4g} min on average, and none is lost.")
    elif factory.book:
        orders = f"{len(factory.book.names):,} orders"
        if demand.scale != 1:
            orders += f", {demand.scale:g} times as many as its file has"
        lines.append(f"Demand is an order book of {orders}.")
    lines.append("Delivery figures cover every order that arrived in the window, followed past its end.")
    return lines


def _of_floor(factory: Factory) -> list[str]:
    plant = factory.plant
    stations = plant.stations.values()
    lines = []
    if unlimited := [station for station in stations if station.places is None]:
        lines.append(f"{len(unlimited)} of {len(stations)} stations have an unlimited buffer.")
    if reliable := [station for station in stations if not station.failures]:
        lines.append(f"{len(reliable)} of {len(stations)} stations never fail.")
    if not plant.shifts:
        lines.append("The plant runs round the clock, with no shifts or breaks.")
    has_distances = bool(factory.fleets) or any(station.position for station in stations)
    if plant.crews and not has_distances:
        lines.append("Workers lose no time in walking.")
    return lines


def assumptions(summary: AnySummary, factory: Factory | None) -> list[str]:
    """`factory` is the design that the result is about, or None for the user's own model."""
    if factory is None:
        return [f"Your own model, with {run_text(summary)}.", *_of_statistics(summary)]
    return [
        f"Each replication covers {run_text(summary)}.",
        *_of_statistics(summary),
        *_of_demand(factory),
        *_of_floor(factory),
    ]
