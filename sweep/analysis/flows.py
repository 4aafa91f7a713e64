"""Between which stations jobs move."""

from collections import Counter
from itertools import pairwise, product
from typing import NamedTuple

from floorsweep.core.model.factory import Factory


class Flow(NamedTuple):
    """From one station to another."""

    source: str
    target: str


def flows(factory: Factory) -> Counter[Flow]:
    """For each flow: in how many steps of fixed routes, and of parts into their assemblies, a job can take it."""
    found = Counter[Flow]()
    for name, spec in factory.products.items():
        route = factory.route(name)
        moves = list(pairwise(route)) if spec.route_order == "fixed" else []
        moves += [(factory.route(part)[-1], route[0]) for part in spec.parts]
        for step, next_step in moves:
            for option, next_option in product(step, next_step):
                if option.station != next_option.station:
                    found[Flow(option.station, next_option.station)] += 1
    return found
