"""Exact results that several tests compare with."""

import itertools

import numpy as np


def line_throughput(rates, buffer):
    """Parts per hour of a saturated line of exponential machines, with equal buffers between them.

    It solves the Markov chain whose state counts, for each gap between two machines, the jobs that are finished
    upstream and not yet downstream. Those are in the buffer, on the next machine, or blocked on the one before.
    """
    last = len(rates) - 1
    full = buffer + 2
    states = list(itertools.product(range(full + 1), repeat=last))

    def is_working(state, machine):
        is_blocked = machine < last and state[machine] == full
        is_starved = machine > 0 and state[machine - 1] == 0
        return not is_blocked and not is_starved

    def after_completion(state, machine):
        counts = list(state)
        if machine > 0:
            counts[machine - 1] -= 1
        if machine < last:
            counts[machine] += 1
        return tuple(counts)

    flows = np.zeros((len(states), len(states)))
    for row, state in enumerate(states):
        for machine, rate in enumerate(rates):
            if is_working(state, machine):
                flows[row, states.index(after_completion(state, machine))] += rate
    generator = flows - np.diag(flows.sum(axis=1))
    # The flows into and out of each state balance, and the chances add up to 1.
    equations = np.vstack([generator.T, np.ones(len(states))])
    right_sides = np.append(np.zeros(len(states)), 1)
    chances = np.linalg.lstsq(equations, right_sides)[0]
    last_is_working = sum(chance for chance, state in zip(chances, states, strict=True) if is_working(state, last))
    return 60 * rates[last] * last_is_working
