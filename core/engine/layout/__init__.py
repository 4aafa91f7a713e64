"""From a checked plant to the kernel's tables. `assembly` is the way in, and each other file adds one kind of row."""

from floorsweep.core.engine.layout.assembly import Layout, lay_out, pool_sizes
from floorsweep.core.engine.layout.draft import dist_row

__all__ = ["Layout", "dist_row", "lay_out", "pool_sizes"]
