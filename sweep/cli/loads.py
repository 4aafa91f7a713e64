"""What `check` prints."""

from floorsweep.sweep.terminal import MOST_ROWS, Summary, say, table, warn


def print_check(facts: Summary) -> None:
    designs = f"{facts['designs']:,}" if facts["designs"] < 10**12 else f"about 10^{len(str(facts['designs'])) - 1}"
    say(
        f"{facts['name']} is valid."
        + (f" Its {facts['variables']} variables give {designs} designs." if facts["variables"] else ""),
        "bold",
    )
    if "resources" in facts:
        rows = [["Resource", "Kind", "Units", "Min per part", "Setup min", "Available", "Parts per h", "Load"]]
        for r in sorted(facts["resources"], key=lambda r: -(r["load"] or 0) * (len(facts["resources"]) > MOST_ROWS)):
            most = "no limit" if r["capacity"] is None else f"{r['capacity']:,.2f}"
            rows.append(
                [
                    r["name"],
                    r["kind"],
                    f"{r['units']:,.0f}",
                    f"{r['work']:,.2f}",
                    f"{r['setups']:,.2f}",
                    f"{r['available']:.0%}",
                    most,
                    f"{r['load'] or 0:.1%}",
                ]
            )
        table(rows, 2)
        bound, expected, demand, where = (
            facts["capacity_bound"],
            facts["expected_capacity"],
            facts["demand"],
            facts["bottleneck"],
        )
        say(
            f"\nDemand: {demand:,.2f} parts per hour."
            if demand
            else "\nDemand has no rate, so the loads are those at full output."
        )
        if bound:
            say(
                f"Capacity bound: {bound:,.2f} parts per hour"
                + (f", or {expected:,.2f} with the setups of orders in random sequence." if expected < bound else ".")
            )
            say(
                f"Expected bottleneck: {where['kind']} '{where['name']}'. Blocking, "
                "walking and waiting for workers are not counted."
            )
        if facts["overloaded"]:
            say("The plant is overloaded: demand is not below its capacity, so the backlog grows.", "bold red")
        elif demand and expected and demand >= expected:
            say("The plant is overloaded unless its policies save setups.", "yellow")
    warn(facts)
