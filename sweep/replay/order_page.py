"""The page that explains an order."""

from floorsweep.core.engine.names import Names
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.sweep.replay.causes import Cause
from floorsweep.sweep.replay.stages import Place, Stage, labels_of
from floorsweep.sweep.reporting.charts import COLOURS, GREY, Chart, chart, rows_axis, safe, titled
from floorsweep.sweep.reporting.page import page

_STAGE_COLOURS = {
    Place.MACHINE: COLOURS["busy"],
    Place.QUEUE: COLOURS["waiting"],
    Place.BLOCKED: COLOURS["blocked"],
    Place.BACKLOG: GREY,
    Place.CONVEYOR: COLOURS["setup"],
}
_CAUSE_COLOURS = {  # by the first of these words that a cause's text holds
    "was down": COLOURS["down"],
    "blocked by": COLOURS["blocked"],
    "waiting for": COLOURS["waiting"],
    "set up": COLOURS["setup"],
    "off": COLOURS["off"],
    "busy": COLOURS["busy"],
    "processing": COLOURS["busy"],
    "machine": COLOURS["busy"],
}


def order_page(
    *,
    title: str,
    warnings: list[str],
    sentence: str,
    stages: list[Stage],
    causes: Cause,
    due: float | None,
    names: Names,
) -> bytes:
    """`due` is in minutes on the clock."""
    return page(
        "explain.html",
        title=title,
        warnings=warnings,
        answer=sentence,
        totals=_totals(stages),
        lines=list(causes.lines()),
        charts={"stages": _stages_chart(stages, due, names), "causes": _causes_chart(causes)},
    )


def _minutes_in(stage: Stage) -> float:
    return stage.end / TICKS_PER_MINUTE - stage.start / TICKS_PER_MINUTE


def _totals(stages: list[Stage]) -> str:
    totals = []
    for place in Place:
        minutes = sum(_minutes_in(stage) for stage in stages if stage.place == place)
        if minutes > 0:
            totals.append(f"{minutes:,.1f} min {place.value}")
    return f"In all: {', '.join(totals)}."


def _stages_chart(stages: list[Stage], due: float | None, names: Names) -> Chart:
    lengths = [_minutes_in(stage) for stage in stages]
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": [stage.start / TICKS_PER_MINUTE for stage in stages],
        "x": lengths,
        "y": list(range(len(stages))),
        "customdata": lengths,
        "marker": {"color": [_STAGE_COLOURS[stage.place] for stage in stages]},
        "hovertemplate": "%{customdata:,.1f} min<extra></extra>",
        "showlegend": False,
    }
    shapes = [] if due is None else [_due_line(due)]
    height = 100 + 24 * len(stages)
    return chart([bars], height, titled("Minute"), rows_axis(labels_of(stages, names)), shapes=shapes, showlegend=True)


def _due_line(due: float) -> dict[str, object]:
    return {
        "type": "line",
        "x0": due,
        "x1": due,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": COLOURS["down"], "dash": "dash"},
        "name": "due",
        "showlegend": True,
    }


def _causes_chart(root: Cause) -> Chart:
    causes = []
    parents = []
    ancestors = [""]  # the ids above the cause at hand
    for number, (depth, cause) in enumerate(root.lines()):
        causes.append(cause)
        parents.append(ancestors[depth])
        ancestors[depth + 1 :] = [str(number)]
    label = "%{label}: %{customdata:,.1f} min"
    boxes = {
        "type": "icicle",
        "ids": [str(number) for number in range(len(causes))],
        "parents": parents,
        "labels": [safe(cause.text) for cause in causes],
        "values": [0 if cause.parts else cause.minutes for cause in causes],  # Plotly adds the parts' own
        "customdata": [cause.minutes for cause in causes],
        "sort": False,
        "marker": {"colors": [_colour_of(cause) for cause in causes]},
        "texttemplate": label,
        "hovertemplate": f"{label}<extra></extra>",
        "leaf": {"opacity": 1},
    }
    return chart([boxes], 560, uniformtext={"minsize": 10, "mode": "hide"})


def _colour_of(cause: Cause) -> str:
    for words, colour in _CAUSE_COLOURS.items():
        if words in cause.text:
            return colour
    return COLOURS["starved"]
