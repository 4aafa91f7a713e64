"""The causes that `explain` gives, in plants small enough to work out by hand."""

import pytest
import yaml
from helpers import book, write

import floorsweep


def causes(plant, *orders):
    """The minutes of the last order, for every chain of causes that ends."""
    study = yaml.safe_load(plant)
    study["demand"] = study.get("demand", {}) | {"orders": book(*orders)}
    last_order = orders[-1].split(",")[0]
    return dict(chain_ends(floorsweep.explain(study, last_order).causes))


def chain_ends(cause, above=""):
    for part in cause.parts.values():
        if part.parts:
            yield from chain_ends(part, f"{above}{part.text} > ")
        else:
            yield above + part.text, round(part.minutes, 9)


def test_a_station_with_a_free_worker_and_no_pallet_waits_for_the_pallet():
    plant = """
        stations: {a: {time: 1, crew: operators}, b: {time: 5}}
        crews: {operators: {size: 1}}
        pallets: {trays: {count: 1, from: a}}
    """
    rest = {"2. on a machine of a > processing": 1, "3. on a machine of b > processing": 5}
    assert causes(plant, "1,part,0", "2,part,0") == rest | {
        "1. waiting for a > a was busy with other orders": 1,
        "1. waiting for a > a had no pallet": 5,
    }
    # Here the wait for a pallet begins before the order arrives, and so before waits are logged.
    assert causes(plant, "1,part,0", "2,part,0", "3,part,3")["1. waiting for a > a had no pallet"] == 3 + 5


def test_a_batch_waits_to_fill_and_then_for_its_worker():
    plant = """
        stations: {saw: {time: 10, crew: operators}, oven: {time: 2, crew: operators, batch: {size: 2}}}
        crews: {operators: {size: 1}}
        products: {plank: {route: [saw]}, pot: {route: [oven]}}
    """
    assert causes(plant, "1,plank,0", "3,pot,4", "2,pot,1") == {
        "1. waiting for oven > oven was waiting for a batch to fill": 3,
        "1. waiting for oven > oven was waiting for operators > working at saw": 6,
        "2. on a machine of oven > processing": 2,
    }


def test_a_setup_waits_for_the_setup_crew():
    plant = """
        stations:
          saw: {time: 10, crew: setters}
          press: {time: 1, crew: operators, setup: 2, setup_crew: setters}
        crews: {operators: {size: 1}, setters: {size: 1}}
        products: {lid: {route: [press]}, pan: {route: [press]}, plank: {route: [saw]}}
    """
    assert causes(plant, "1,lid,0", "2,plank,5", "3,pan,8") == {
        "1. on a machine of press > press was waiting for setters > working at saw": 7,
        "1. on a machine of press > press was being set up": 2,
        "1. on a machine of press > processing": 1,
    }


def test_the_backlog_is_due_to_the_wip_limit_only_while_that_is_reached():
    """Order 3 is held back until order 1 leaves at minute 4. Then a is still busy with order 2 until minute 6."""
    plant = """
        stations: {a: {time: 3, buffer: 0}, b: {time: 1}}
        demand: {wip_limit: 2}
    """
    assert causes(plant, "1,part,0", "2,part,0", "3,part,1") == {
        "1. in the backlog > a was busy with other orders": 2 + 2,
        "1. in the backlog > held back by the WIP limit": 1,
        "2. on a machine of a > processing": 3,
        "3. on a machine of b > processing": 1,
    }


def test_a_scrapped_assembly_waits_for_new_parts():
    plant = """
        stations:
          saw: {time: 3}
          bench: {time: 2, failures: {between: 3, repair: 0, job: scrap, age: 2}}
        products: {leg: {route: [saw], share: 0}, stool: {route: [bench], parts: {leg: 1}}}
    """
    assert causes(plant, "1,stool,0") == {
        "1. on a machine of saw > processing": 3,
        "2. on a machine of bench > processing": 1,
        "3. scrapped, and in the backlog again > its parts were made again": 3,
        "4. on a machine of bench > processing": 2,
    }


def test_a_station_whose_agent_waits_is_not_called_free():
    """The agent subscribes in the middle of the order's time, which must not end the logging of waits."""
    write(
        "patient.py",
        "from floorsweep.agents import Worker\n"
        "class Patient(Worker):\n"
        "    def choose(self, tasks):\n"
        "        self.model.subscribe(self, len, 'fail')\n"
        "        return tasks[0] if self.model.now >= 5 else None\n",
    )
    plant = """
        stations: {a: {time: 1}, b: {time: 1, dispatch: {agent: "patient.py:Patient"}}}
        mesa: {step: 5}
    """
    assert causes(plant, "1,part,1") == {
        "1. on a machine of a > processing": 1,
        "2. waiting for b > b chose to wait": 3,
        "3. on a machine of b > processing": 1,
    }


def test_the_parts_of_an_admitted_assembly_are_not_held_back_by_the_wip_limit():
    """The stool itself reaches the limit. Its second leg waits for the saw."""
    plant = """
        stations: {saw: {time: 3, buffer: 0}, bench: {time: 2}}
        products: {leg: {route: [saw], share: 0}, stool: {route: [bench], parts: {leg: 2}}}
        demand: {wip_limit: 1}
    """
    assert causes(plant, "1,stool,0", "2,stool,1") == {
        "1. in the backlog > held back by the WIP limit": 7,
        "1. in the backlog > saw was busy with this order's other parts": 3,
        "2. on a machine of saw > processing": 3,
        "3. on a machine of bench > processing": 2,
    }


def test_a_repair_waits_for_its_own_crew_except_during_an_outage():
    """The press fails at minute 2, and the fitter is busy until minute 10."""
    plant = """
        stations:
          saw: {time: 10, crew: fitters}
          press:
            time: 2
            outages: {at: 4, for: 1}
            failures:
              - {between: 100, age: 99, repair: 3, crew: fitters}
              - {between: 1000, age: 0, repair: 3, crew: electricians}
        crews: {electricians: {size: 1}, fitters: {size: 1}}
        products: {plank: {route: [saw]}, lid: {route: [press]}}
    """
    assert causes(plant, "1,plank,0", "2,lid,1") == {
        "1. on a machine of press > processing": 2,
        "1. on a machine of press > press was down > waiting for fitters": 2 + 5,
        "1. on a machine of press > press was down > the repair or planned stop itself": 1 + 3,
    }


def test_an_order_that_waits_for_a_loaded_vehicle_is_told_what_holds_it():
    study = {
        "stations": {
            "haul": {"time": 0, "machines": 2, "crew": "agvs", "trip": {"from": "a", "to": "b"}},
            "oven": {"time": 20, "buffer": 0},
        },
        "crews": {"agvs": {"size": 1, "home": "a"}},
        "paths": [{"from": "a", "to": "b", "time": 1}],
        "demand": {"orders": book("1,part,0", "2,part,0", "3,part,0")},
    }
    causes = floorsweep.explain(study, 3).causes
    held = sum(cause.minutes for _, cause in causes.lines() if cause.text == "holding a load that oven could not take")
    # From 3 to 21 the vehicle holds order 2. Of the two machines that order 3 waits for, one has no vehicle.
    assert (causes.minutes, held) == pytest.approx((61, 9))


def test_blocking_that_leads_back_to_a_station_on_its_way_ends_with_that_station():
    plant = """
        stations: {a: {time: 1, buffer: 0}, b: {time: 1, buffer: 0}, c: {time: 10, buffer: 0}}
        products: {plug: {route: [c]}, loop: {route: [b, [a, c]]}, part: {route: [a, b]}, last: {route: [a]}}
    """
    found = causes(plant, "1,plug,0", "2,loop,0", "3,part,0", "4,last,1")
    blocked = "1. in the backlog > a was blocked by b > b was blocked by a and c"
    assert found[f"{blocked} > a was full"] == 4.5
    assert found[f"{blocked} > c was busy with other orders"] == 4.5


def test_a_job_that_no_alternative_takes_is_blocked_by_all_of_them():
    plant = """
        stations: {a: {time: 1}, b: {time: 10, buffer: 0}, c: {time: 10, buffer: 0}}
        products: {part: {route: [a, [b, c]]}}
    """
    assert causes(plant, "1,part,0", "2,part,0", "3,part,0") == {
        "1. waiting for a > a was busy with other orders": 2,
        "2. on a machine of a > processing": 1,
        "3. blocked by b and c > b was busy with other orders": 4,
        "3. blocked by b and c > c was busy with other orders": 4,
        "4. on a machine of b > processing": 10,
    }
