"""What `check` prints."""

import math

from floorsweep.sweep.reporting.terminal import MOST_ROWS, Summary, say, table, warn

_COLUMNS = ["Resource", "Kind", "Units", "Min per part", "Setup min", "Available", "Parts per h", "Load"]


def _validity(facts: Summary) -> str:
    text = f"{facts['name']} is valid."
    if not facts["variables"]:
        return text
    designs = f"{facts['designs']:,}" if facts["designs"] < 10**12 else f"about 10^{len(str(facts['designs'])) - 1}"
    return f"{text} Its {facts['variables']} variables give {designs} designs."


def _cells(resource: Summary) -> list[str]:
    return [
        resource["name"],
        resource["kind"],
        f"{resource['units']:,.0f}",
        f"{resource['work']:,.2f}",
        f"{resource['setups']:,.2f}",
        f"{resource['available']:.0%}",
        "no limit" if resource["capacity"] is None else f"{resource['capacity']:,.2f}",
        "no time" if resource["load"] is None else f"{resource['load']:.1%}",
    ]


def _print_loads(resources: list[Summary]) -> None:
    if len(resources) > MOST_ROWS:  # only the first are shown
        resources = sorted(resources, key=lambda row: math.inf if row["capacity"] is None else row["capacity"])
    table([_COLUMNS, *map(_cells, resources)], 2)


def _print_capacity(facts: Summary) -> None:
    if facts["demand"]:
        say(f"\nDemand: {facts['demand']:,.2f} parts per hour.")
    else:
        say("\nDemand has no rate, so the loads are those at full output.")
    if facts["expected_capacity"] is None:
        return
    expected = f"{facts['expected_capacity']:,.2f}"
    bound = "any number" if facts["capacity_bound"] is None else f"{facts['capacity_bound']:,.2f}"
    if expected == bound:
        say(f"Capacity: at most {bound} parts per hour, over whole weeks.")
    else:
        say(f"Capacity: about {expected} parts per hour over whole weeks, and at most {bound} under any policy.")
    where = facts["bottleneck"]
    say(f"Heaviest load: {where['kind']} '{where['name']}'. Blocking, walking and waiting for workers are not counted.")


def _print_verdict(facts: Summary) -> None:
    demand = facts["demand"]
    expected = facts["expected_capacity"]
    if facts["shortfall"]:
        say(f"The order book outruns the plant. {facts['shortfall']['text']}", "bold red")
    elif facts["overloaded"]:
        say("The plant is overloaded: demand is not below its capacity, so the backlog grows.", "bold red")
    elif demand and expected is not None and demand > expected * (1 + 1e-9):
        if facts["has_order_book"]:
            say("The orders arrive faster than the expected capacity. Simulate to see how long they wait.", "yellow")
        else:
            say("Demand is above the expected capacity, so the plant is probably overloaded. Simulate it.", "yellow")


def print_check(facts: Summary) -> None:
    say(_validity(facts), "bold")
    if "resources" in facts:
        _print_loads(facts["resources"])
        _print_capacity(facts)
        _print_verdict(facts)
    warn(facts)
