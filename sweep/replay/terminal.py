"""Traces and explanations as the command line prints them."""

from floorsweep.sweep.replay.decisions import Decision
from floorsweep.sweep.replay.explain_decision import DecisionExplanation
from floorsweep.sweep.replay.explain_order import OrderExplanation
from floorsweep.sweep.replay.trace import Trace
from floorsweep.sweep.reporting.terminal import say, table, warn

_AGENT_FEATURES = ["time", "waited", "work_left"]  # an agent sees them all, which would not fit in a table


def print_trace(trace: Trace) -> None:
    warn(trace.warnings)
    print(
        f"{trace.title}: minutes {trace.start:,.6g} to {trace.end:,.6g}, "
        f"{len(trace.rows):,} events, {len(trace.decisions):,} decisions."
    )
    if trace.is_cut:
        print("That is as much as one page holds. Use --from for what comes after.")
    print(f"Page: {trace.page}")
    print(f"Event log: {trace.event_log}")


def print_order(explanation: OrderExplanation) -> None:
    warn(explanation.warnings)
    say(explanation.sentence + "\n", "bold")
    for depth, cause in explanation.causes.lines():
        say(f"{cause.minutes:12,.2f} min  {'    ' * depth}{cause.text}")
    say(f"\nGraph: {explanation.page}")


def print_decision(explanation: DecisionExplanation) -> None:
    warn(explanation.warnings)
    decision = explanation.decision
    outcome = "waited" if decision.waited else f"took option {decision.chosen + 1}"
    say(f"At minute {decision.minute:,.4f}, {decision.decider} {outcome}.", "bold")
    table(_options_table(decision), words=2, most=1000)
    if explanation.instead is not None:
        table(_metrics_table(explanation))
        say("\nThese are one replication's figures. To judge a policy, use `floorsweep compare`.")


def _options_table(decision: Decision) -> list[list[str]]:
    first = decision.options[0]
    if first.score is None:
        features = _AGENT_FEATURES
        rows = [["Option", "Task", *features]]
    else:
        features = list(first.features)
        rows = [["Option", "Task", *features, "Score (lowest wins)"]]
    for index, option in enumerate(decision.options):
        mark = " *" if index == decision.chosen else ""
        row = [f"{index + 1}{mark}", option.text]
        row += [f"{option.features[name]:,.4g}" for name in features]
        if option.score is not None:
            row.append(f"{option.score:,.5g}")
        rows.append(row)
    return rows


def _metrics_table(explanation: DecisionExplanation) -> list[list[str]]:
    instead = "Waiting" if explanation.instead == 0 else f"With option {explanation.instead}"
    rows = [["Metric", "As it went", instead]]
    for name, change in explanation.metrics.items():
        rows.append([name, f"{change.as_it_went:,.6g}", f"{change.instead:,.6g}"])
    return rows
