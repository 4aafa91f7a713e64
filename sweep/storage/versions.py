"""What tells one floorsweep from another."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

FORMAT = 1  # of result folders
ENGINE = 3  # goes up whenever the same study and seed would give other replications, which must then not be mixed


@cache
def build() -> str:
    """The version, and a digest of the code that workers run."""
    digest = hashlib.sha256()
    root = Path(__file__).parents[2]
    for layer in ("core", "agents", "sweep"):
        for path in sorted((root / layer).rglob("*.py")):
            digest.update(path.read_text("utf-8").encode())
    return f"{metadata.version('floorsweep')}+{digest.hexdigest()[:8]}"


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numba", "numpy", "ray", "optuna", "mesa", "simpy")}
    return {"floorsweep": build(), "python": platform.python_version(), **libraries}
