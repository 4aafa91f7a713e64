"""Showing long work on standard error: a bar in a terminal, and now and then a line in a log."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_LINE_EVERY = 5.0  # seconds


class Display:
    """The bar shows while this is entered as a context manager."""

    def __init__(self, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
        )
        self._task = self._bar.add_task("Starting", total=None, count="")
        self._live = self._console.is_terminal or self._console.is_jupyter
        self._stage = ""
        self._last_line = time.monotonic()

    def __enter__(self) -> "Display":
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()

    def hide(self) -> None:
        """Take the bar away, until this is entered again."""
        if self._live:
            self._bar.stop()

    def stage(self, text: str, slow: bool = False) -> None:
        """`slow` stages have nothing to count, and are announced in a log too."""
        if slow and text != self._stage and not self._live:
            self._console.print(text)
        self._stage = text
        self._last_line = time.monotonic()
        self._bar.update(self._task, description=text)

    def compiling(self) -> None:
        self.stage("Compiling the kernel, once for this machine (about 20 s)", slow=True)

    def count(self, done: int, total: int) -> None:
        count = f"{done:,} of {max(done, total):,} replications"
        self._bar.update(self._task, completed=done, total=max(done + 1, total), count=count)
        if not self._live and time.monotonic() > self._last_line + _LINE_EVERY:
            self._last_line = time.monotonic()
            self._console.print(f"{self._stage}: {count}")
