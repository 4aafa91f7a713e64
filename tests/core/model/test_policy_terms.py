"""Which policies keep a buffer sorted."""

from floorsweep.core.model.policies import RULES, Policy


def test_a_rule_under_which_waiting_jobs_can_change_places_is_not_sorted():
    unsorted = {rule for rule in RULES if Policy(rule=rule).sort_by is None}
    assert unsorted == {"critical_ratio", "winq", "atc", "covert", "2pt+winq+npt"}


def test_features_that_all_jobs_of_a_station_share_do_not_disturb_the_order():
    policy = Policy(weights={"due": 2, "setup": 1})
    assert policy.sort_by == ("due", 2)
    assert not policy.sorts_across_stations
    assert Policy(weights={"due": 2, "time": 1}).sort_by is None
