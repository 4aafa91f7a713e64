"""A forecast and advice, from the events that have been taken in so far."""

from floorsweep.core.errors import SimulationError
from floorsweep.sweep.results.forecast import Advice, ForecastSummary
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.calibration import CalibratedPlant, calibrate_plant
from floorsweep.sweep.twin.floor.ingestion import Ingestion
from floorsweep.sweep.twin.forecasting.advice import advise
from floorsweep.sweep.twin.forecasting.plant_ahead import plant_ahead
from floorsweep.sweep.twin.forecasting.predictions import LEVEL, metric_forecasts, orders_at_risk
from floorsweep.sweep.twin.forecasting.scenario import Scenario

REPLICATIONS = 1000  # unless the study gives a number


class Forecaster:
    """Holds the floor as it is at this moment. With `calibrated`, the study's times are first fitted to the events."""

    def __init__(self, study: Study, ingestion: Ingestion, horizon: float, calibrated: bool) -> None:
        self.study = study
        self.ingestion = ingestion
        self.horizon = horizon
        self.floor = ingestion.present()
        self.floor.machines.run_all_clocks(self.floor.now)
        if calibrated:
            self.plant = calibrate_plant(ingestion.settled, study.subject)
        else:
            self.plant = CalibratedPlant(study.subject, times=[])
        self.replications = REPLICATIONS
        if "replications" in study.run.model_fields_set:
            self.replications = study.run.replications

    def forecast(self) -> ForecastSummary:
        """Of the plant as written. It has no advice yet, since that takes as long again."""
        scenario = self._scenario(self.study.base)
        outcomes = scenario.run(0, self.replications)
        clock = self.ingestion.clock
        at_risk = orders_at_risk(scenario, outcomes.deliveries)
        if clock.has_dates:
            for order in at_risk:
                order.dates = [None if time is None else clock.date(time) for time in order.times]
        machines = self.floor.state.machines
        return ForecastSummary(
            name=self.study.name,
            command="forecast",
            time=self.floor.now,
            date=clock.date(self.floor.now),
            horizon=self.horizon,
            replications=self.replications,
            metrics=metric_forecasts(scenario.metrics, outcomes.metrics),
            units={name: scenario.metrics.unit(name) for name in scenario.metrics.names},
            level=LEVEL,
            open_orders=len(scenario.orders),
            down=[station for station in machines if any(machine.is_down() for machine in machines[station])],
            at_risk=at_risk,
            warnings=scenario.plant.warnings,
            calibration=self.plant.times,
            quality=self.ingestion.quality(),
            advice=None,
        )

    def advice(self) -> Advice | None:
        """None if the study has no alternatives."""
        try:
            return advise(self.study, self._scenario, self.replications)
        except SimulationError as error:
            return Advice(recommended=False, text=f"The alternatives could not be compared. {error}")

    def _scenario(self, design: Design) -> Scenario:
        document = self.plant.document
        if design != self.study.base:
            document = changed(document, self.study.space.changes(design))
        files = self.study.files
        plant = plant_ahead(document, files, self.floor, self.ingestion.clock.origin, self.horizon)
        return Scenario(plant, files, self.floor)
