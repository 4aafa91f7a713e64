"""A time split into a tree of causes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field


@dataclass
class Cause:
    """A reason for some of an order's time. If it has `parts`, their minutes add up to its own."""

    text: str
    minutes: float = 0.0
    parts: dict[str, "Cause"] = field(default_factory=dict)
    """Its own causes, by their text."""

    def add(self, chain: Sequence[str], minutes: float) -> None:
        """Count these minutes here, and for each cause along the chain below."""
        cause = self
        cause.minutes += minutes
        for text in chain:
            if text not in cause.parts:
                cause.parts[text] = Cause(text)
            cause = cause.parts[text]
            cause.minutes += minutes

    def lines(self, depth: int = 0) -> Iterator[tuple[int, "Cause"]]:
        """Every cause with its depth: the order's own stages in sequence, and below them the largest cause first."""
        yield depth, self
        parts = list(self.parts.values())
        if depth > 0:
            parts.sort(key=lambda part: -part.minutes)
        for part in parts:
            yield from part.lines(depth + 1)

    def largest_chain(self) -> list["Cause"]:
        """Its largest part, the largest part of that, and so on."""
        if not self.parts:
            return []
        largest = max(self.parts.values(), key=lambda part: part.minutes)
        return [largest, *largest.largest_chain()]

    def to_dict(self) -> dict[str, object]:
        """As `--json` prints it."""
        return {"cause": self.text, "minutes": self.minutes, "parts": [part.to_dict() for part in self.parts.values()]}
