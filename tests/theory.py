"""Exact results that several tests compare with."""

import itertools

import numpy as np


def line_throughput(rates, buffer):
    """From the Markov chain whose state counts, for each gap, the jobs finished upstream and not yet downstream."""
    states = list(itertools.product(range(buffer + 3), repeat=len(rates) - 1))

    def working(state, i):
        fed = i == 0 or state[i - 1] - (i < len(state) and state[i] == buffer + 2) > 0
        return fed and (i == len(state) or state[i] < buffer + 2)

    def after(state, i):
        return tuple(n - (gap == i - 1) + (gap == i) for gap, n in enumerate(state))

    flows = np.zeros((len(states), len(states)))
    for state, i in itertools.product(states, range(len(rates))):
        if working(state, i):
            flows[states.index(state), states.index(after(state, i))] += rates[i]
    balance = np.vstack([(flows - np.diag(flows.sum(axis=1))).T, np.ones(len(states))])
    chances = np.linalg.lstsq(balance, np.eye(len(states) + 1)[-1])[0]
    return 60 * rates[-1] * sum(p for p, state in zip(chances, states, strict=True) if state[-1] > 0)
