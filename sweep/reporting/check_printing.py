"""The result of `check`, as the command line prints it."""

import math

from floorsweep.sweep.reporting.terminal import MOST_ROWS, say, table, warn
from floorsweep.sweep.reporting.wording import size_text
from floorsweep.sweep.results import Check, ResourceLoad, ResourceName

_COLUMNS = ["Resource", "Kind", "Units", "Min per part", "Setup min", "Available", "Parts per h", "Load"]


def _validity(check: Check) -> str:
    text = f"{check.name} is valid."
    if not check.variables:
        return text
    return f"{text} Its {check.variables} variables give {size_text(check.designs)} designs."


def _cells(resource: ResourceLoad) -> list[str]:
    return [
        resource.name,
        resource.kind,
        f"{resource.units:,.0f}",
        f"{resource.work:,.2f}",
        f"{resource.setups:,.2f}",
        f"{resource.available:.0%}",
        "no limit" if resource.capacity is None else f"{resource.capacity:,.2f}",
        "no time" if resource.load is None else f"{resource.load:.1%}",
    ]


def _print_loads(resources: list[ResourceLoad]) -> None:
    if len(resources) > MOST_ROWS:  # only the first are shown
        resources = sorted(resources, key=lambda row: math.inf if row.capacity is None else row.capacity)
    table([_COLUMNS, *map(_cells, resources)], words=2)


def _print_capacity(check: Check, heaviest: ResourceName) -> None:
    if check.demand:
        say(f"\nDemand: {check.demand:,.2f} parts per hour.")
    else:
        say("\nDemand has no rate, so the loads are those at full output.")
    if check.expected_capacity is None:
        return
    expected = f"{check.expected_capacity:,.2f}"
    bound = "any number" if check.capacity_bound is None else f"{check.capacity_bound:,.2f}"
    if expected == bound:
        say(f"Capacity: at most {bound} parts per hour, over whole weeks.")
    else:
        say(f"Capacity: about {expected} parts per hour over whole weeks, and at most {bound} under any policy.")
    say(f"Heaviest load: {heaviest.kind} '{heaviest.name}'. Blocking, walking and waiting for workers are not counted.")


def _exceeds_expected_capacity(check: Check) -> bool:
    if not check.demand or check.expected_capacity is None:
        return False
    return check.demand > check.expected_capacity * (1 + 1e-9)


def _print_verdict(check: Check) -> None:
    if check.shortfall:
        say(f"The order book outruns the plant. {check.shortfall.text}", "bold red")
    elif check.overloaded:
        say("The plant is overloaded: demand is not below its capacity, so the backlog grows.", "bold red")
    elif _exceeds_expected_capacity(check):
        if check.has_order_book:
            say("The orders arrive faster than the expected capacity. Simulate to see how long they wait.", "yellow")
        else:
            say("Demand is above the expected capacity, so the plant is probably overloaded. Simulate it.", "yellow")


def print_check(check: Check) -> None:
    say(_validity(check), "bold")
    if check.bottleneck:  # the user's own model has none
        _print_loads(check.resources)
        _print_capacity(check, check.bottleneck)
        _print_verdict(check)
    warn(check.warnings)
