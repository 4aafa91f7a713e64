"""Printing text and tables."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

MOST_ROWS = 30


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200
    return console


def say(text: str, style: str | None = None) -> None:
    _console().print(text, style=style)


def table(rows: list[list[str]], words: int = 1, most: int = MOST_ROWS) -> None:
    """The first row is the header. The first `words` columns hold text, and the others numbers."""
    if not rows:
        return
    header, *body = rows
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, title in enumerate(header):
        grid.add_column(Text(title), justify="left" if place < words else "right", overflow="fold")
    for row in body[:most]:
        grid.add_row(*map(Text, row))
    _console().print("", grid, soft_wrap=False)
    if len(body) > most:
        say(f"... and {len(body) - most:,} more")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")
