"""The interface through which a trace watches a replication."""

from collections.abc import Collection
from typing import Protocol

from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.event_log import Notices
from floorsweep.core.kernel.codes import Note


class Observer(Protocol):
    """It sees what happens in the real replication, and nothing of the futures that agents imagine."""

    @property
    def kinds(self) -> Collection[Note]:
        """What the kernel is to log for it."""

    def on_news(self, notices: Notices) -> None:
        """Called with the notices that are taken from the log to tell agents. It finds the rest in the log."""

    def on_decision(self, decision: PendingDecision, choice: int) -> int:
        """Called with the choice that was made. Returns that choice, or another to make in its place."""
