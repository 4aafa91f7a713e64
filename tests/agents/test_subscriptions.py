"""Who is told of which events."""

import floorsweep


def test_an_event_storm_comes_as_one_batch_above_a_threshold():
    outages = [{"at": 10, "for": 1}, {"at": 12, "for": 1}, {"at": 30, "for": 1}]
    model = floorsweep.start(
        {
            "stations": {"a": {"time": 1, "machines": 50, "outages": outages}, "b": {"time": 0, "outages": outages}},
            "run": {"length": 60, "warmup": 0},
        }
    )
    instants, merged = [], []
    model.subscribe(model, instants.append, ["fail", "repair", "finish"], "a", priority=2)
    model.subscribe(model, merged.append, "fail", merge=5)
    model.run_to()
    assert [len(batch) for batch in instants] == [50, 50, 50] and [len(batch) for batch in merged] == [102, 51]


def test_a_subscriber_that_imagines_a_future_does_not_keep_the_events_from_the_next_one():
    model = floorsweep.start({"stations": {"m": {"time": 1}}, "run": {"length": 5, "warmup": 0}})
    batches = []

    def look_ahead(events):
        with model.imagine():
            pass

    model.subscribe(model, look_ahead, "finish")
    model.subscribe(model, lambda events: batches.append(events), "finish")
    model.run_to(2.5)
    assert len(batches) == 2
