"""The `floorsweep` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from floorsweep.sweep.cli import studies, replays, twin  # isort: skip  (the order of `--help`)
from floorsweep.sweep.cli.common import app

__all__ = ["app", "replays", "studies", "twin"]
