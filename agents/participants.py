"""A plant's agents, processes, networks and `score` functions, loaded and checked once for all its replications.

Mesa takes most of a second to import, so it is imported only for a plant that needs it.
"""

from typing import TYPE_CHECKING

from floorsweep.agents.networks import scorers_of
from floorsweep.agents.observer import Observer
from floorsweep.agents.roster import Roster
from floorsweep.agents.scores import load_scores
from floorsweep.core.engine.scoring.calls import Score
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.files import Files

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel


class Participants:
    """Making one runs the user's files, and raises InputError if what the plant names in them will not do."""

    def __init__(self, factory: Factory, files: Files) -> None:
        self.networks = scorers_of(factory)
        self._roster = Roster(self.networks)
        self._model_class: type[FloorModel] | None = None
        self.scores: dict[int, Score] = {}  # by policy
        if factory.is_hybrid:
            self._load(factory, files)
        elif factory.has_score_functions:
            self.scores = load_scores(factory, [], files)

    def start_model(self, simulation: Simulation, replication: int, observer: Observer | None = None) -> "FloorModel":
        """A replication as a Mesa model, in which everyone is set up and nothing has happened yet."""
        from floorsweep.agents.model import FloorModel

        model_class = self._model_class or FloorModel
        model = model_class(simulation, self._roster, replication, observer)
        model.close()
        return model

    def _load(self, factory: Factory, files: Files) -> None:
        from floorsweep.agents.loading import check_steps_are_called, load_model_class, load_processes, load_roles

        roles = load_roles(factory, files)
        self._model_class = load_model_class(factory, files)
        check_steps_are_called(factory, [*(role.agent_class for role in roles), self._model_class])
        self.scores = load_scores(factory, roles, files)
        attributes = {role.policy: self.scores[role.policy].function.inputs.attributes for role in roles if role.scores}
        self._roster = Roster(self.networks, attributes, roles, load_processes(factory, files))
