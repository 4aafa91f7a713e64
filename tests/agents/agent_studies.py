"""Small studies that the tests of agents share."""

import textwrap

import yaml
from helpers import book, exponential, line, write


def code(text):
    return write("agents.py", "from floorsweep.agents import *\n" + textwrap.dedent(text))


def crewed(policy, **more):
    study = line((1, 0.8, 1.2, 1), 2, crews={"team": {"size": 2, "policy": policy}}, **more)
    for station in study["stations"].values():
        station |= {"crew": "team", "failures": {"between": exponential(60), "repair": 4}}
    return study


def by_hand(text, *orders, header="order,product,arrival", **more):
    study = yaml.safe_load(text) | more
    return study | {"demand": {"orders": book(*orders, header=header)}}
