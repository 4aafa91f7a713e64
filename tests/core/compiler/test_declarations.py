"""What the markers of the kernel's fields promise, and the key under which the compiled kernel is kept."""

import numpy as np
import pytest
from helpers import Figures, line
from hypothesis import given
from numba import njit
from plants import finished, plants

from floorsweep.core.compiler.jit import sources_digest
from floorsweep.core.compiler.rows import Role
from floorsweep.core.engine.layout import lay_out
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.state import Floor, floor_at

# They are too many to clear, so the kernel leaves them empty after each use.
LEFT_CLEAN = {"bins", "groups"}


def spoil(rows, kind):
    """Put nonsense into every field that is declared to need nothing from before."""
    for name, field in kind.fields.items():
        if field.is_table:
            continue
        if field.row and field.role is Role.STARTS:
            spoil(rows[name], field.row)
        elif field.role in (Role.STARTS, Role.STARTS_AS, Role.SCRATCH, Role.DERIVED):
            rows[name] = 12345


@pytest.mark.kernel
@given(plants())
def test_a_replication_needs_only_the_description_and_the_declared_starts(plant):
    factory = finished(plant).study.base_model
    spoiled = Simulation(factory)
    spoil(spoiled.block.root, Floor)
    for table, kind in Floor.tables().items():
        if table not in LEFT_CLEAN:
            spoil(spoiled.block[table], kind)
    np.testing.assert_array_equal(spoiled.replicate(0, 1), Simulation(factory).replicate(0, 1))


def test_compiled_code_cannot_write_to_the_description():
    @njit
    def enlarge(address):
        floor_at(address).stations[0].buffer = 9

    block = lay_out(Figures(line()).study.base_model)
    with pytest.raises(TypeError, match=r"Station\.buffer describes the plant"):
        enlarge(block.address)


@pytest.mark.parametrize("name", ["kernel/loop.py", "kernel/stock/kanban.py", "compiler/gpu/lanes.py", "entry.py"])
def test_an_edit_to_any_source_changes_the_key_of_the_cache(name, tmp_path):
    entry = tmp_path / "entry.py"
    entry.touch()
    source = tmp_path / name
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("before = 1")
    before = sources_digest(tmp_path, entry)
    source.write_text("after = 1")
    assert sources_digest(tmp_path, entry) != before
