"""The plant of each design of a study, at the least cost of preparing it."""

from functools import cache, lru_cache

from floorsweep.core.engine.variants import EncodedTime
from floorsweep.core.fields import validated
from floorsweep.core.model.distributions import Distribution, constant
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import minutes
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.study.document import changed, value_at
from floorsweep.sweep.study.space import Design, Variable
from floorsweep.sweep.study.study import BASE, Study

_PLANTS_KEPT = 16


def _is_editable(variable: Variable, variables: list[Variable], factory: Factory) -> bool:
    """Whether it is a station's buffer or time, and no check and nothing else in the layout depends on it."""
    plant = factory.plant
    place = variable.place
    if len(place) < 3 or place[0] != "stations":
        return False
    if not variable.is_number or plant.demand.opening_wip:
        return False
    station = plant.stations[str(place[1])]
    other_keys = {other.place[2] for other in variables if other.place[:2] == place[:2] and other is not variable}
    if place[2] == "buffer":
        return not station.batch and "batch" not in other_keys
    if place[2] != "time" or "time" in other_keys:
        return False
    if station.time is None or station.time.dist == "empirical":
        return False
    if any(work.renews for other in plant.stations.values() for work in other.maintenance):
        return False  # the machines' ages at the start follow from their loads
    return plant.demand.interarrival is None


class DesignPlants:
    """Designs that differ only in buffers and times share one prepared plant, which is edited for each in turn."""

    def __init__(self, study: Study, factory: Factory) -> None:
        self._study = study
        self._variables = study.space.variables
        indices = range(len(self._variables))
        self._edited = [index for index in indices if _is_editable(self._variables[index], self._variables, factory)]
        self._laid_out = [index for index in indices if index not in self._edited]
        self._shared_plant = lru_cache(_PLANTS_KEPT)(self._prepare)
        self._encoded_time = cache(self._encode_time)

    def plant(self, design: Design) -> PreparedPlant:
        """It simulates this design until the next call. Its `factory` has the largest value of each edited variable."""
        if design == BASE:
            return self._shared_plant(None)
        plant = self._shared_plant(tuple([design[index] for index in self._laid_out]))
        for index in self._edited:
            variable = self._variables[index]
            station = str(variable.place[1])
            if variable.place[2] == "buffer":
                plant.editor.set_buffer(station, variable.values[design[index]])
            else:
                plant.editor.set_time(station, self._encoded_time(index, design[index]))
        return plant

    def _prepare(self, positions: tuple[int, ...] | None) -> PreparedPlant:
        """From the positions of the variables that are laid out, or as written."""
        changes = {}
        if positions is not None:
            for index in self._edited:
                changes[self._variables[index].place] = self._variables[index].values[-1]
            for index, position in zip(self._laid_out, positions, strict=True):
                changes[self._variables[index].place] = self._variables[index].values[position]
        factory = self._study.model(changes) if changes else self._study.base_model
        assert isinstance(factory, Factory)
        return PreparedPlant(factory, self._study.files)

    def _encode_time(self, index: int, position: int) -> EncodedTime:
        variable = self._variables[index]
        written = value_at(self._study.subject, variable.place[:3])
        time = changed(written, {variable.place[3:]: variable.values[position]})
        if isinstance(time, dict):
            return EncodedTime(validated(Distribution, time))
        return EncodedTime(constant(minutes(time)))
