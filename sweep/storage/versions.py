"""What tells one floorsweep from another."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

FORMAT = 1  # of result folders
ENGINE = 3  # goes up whenever the same study and seed would give other replications, which must then not be mixed


def code_digest(root: Path) -> str:
    """Of the code that workers run: every module in these layers under the root, in subpackages too."""
    digest = hashlib.sha256()
    for layer in ("core", "agents", "sweep"):
        for path in sorted((root / layer).rglob("*.py")):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:8]


@cache
def build() -> str:
    """The version and the digest of the code. All nodes of a cluster must have the same."""
    return f"{metadata.version('floorsweep')}+{code_digest(Path(__file__).parents[2])}"


def versions() -> dict[str, str]:
    """Of floorsweep, Python and the libraries that results depend on."""
    libraries = {name: metadata.version(name) for name in ("numba", "numpy", "ray", "optuna", "mesa", "simpy")}
    return {"floorsweep": build(), "python": platform.python_version(), **libraries}
