"""The orders that a forecast starts with: those that are open, and those of the order book that are still to come."""

import math

import numpy as np

from floorsweep.core.engine.opening import ComingOrder, OpenOrder
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.order_book import OrderBook
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction
from floorsweep.sweep.twin.floor.state import Order


def open_order(factory: Factory, order: Order, now: float) -> OpenOrder:
    """With its times counted from `now`."""
    steps = len(factory.route(order.product))
    unfinished = [part for part in order.parts if part.step < steps]
    return OpenOrder(
        product=order.product,
        arrival=order.arrival - now,
        quantity=len(unfinished),
        due=None if order.due is None else order.due - now,
        priority=order.priority,
        has_parts_outside=not all(part.has_entered() for part in unfinished),
    )


def coming_orders(book: OrderBook, floor: Reconstruction) -> list[ComingOrder]:
    """With their times counted from the floor's present."""
    arrivals = (book.arrivals - floor.now).tolist()
    dues = (book.dues - floor.now).tolist()
    quantities = book.quantities.tolist()
    priorities = book.priorities.tolist()
    orders = []
    for row in np.argsort(book.arrivals, kind="stable").tolist():
        if arrivals[row] > 0 and book.names[row] not in floor.state.orders:
            due = None if math.isnan(dues[row]) else dues[row]
            orders.append(ComingOrder(row, book.products[row], arrivals[row], quantities[row], due, priorities[row]))
    return orders


def due_date(factory: Factory, order: Order) -> float | None:
    """On the log's clock: the order's own, or else by the plant's rule."""
    if order.due is not None:
        return order.due
    rule = factory.plant.demand.due
    if rule.after is not None:
        return order.arrival + rule.after
    if rule.work_factor is not None:
        route_work = sum(factory.time(step[0]).average for step in factory.route(order.product))
        work = len(order.parts) * route_work
        return order.arrival + rule.work_factor * work
    return None
