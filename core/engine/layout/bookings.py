"""The kernel's book: opening WIP and the order book. It may have millions of rows, so it is filled by column."""

import numpy as np

from floorsweep.core.arrays import Rows
from floorsweep.core.compiler.memory import as_array
from floorsweep.core.engine.layout.draft import Draft, numbered
from floorsweep.core.engine.layout.routes import Routes
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.kernel.state import Booking
from floorsweep.core.model.order_book import OrderBook


def _fill_opening_wip(jobs: Rows, draft: Draft, routes: Routes) -> None:
    """Each job is an order of its own, numbered below 0."""
    jobs["number"] = np.arange(-len(jobs), 0)
    jobs["order"] = np.arange(len(jobs))
    pools = numbered(draft.plant.pallets)
    first = 0
    for stock in draft.plant.demand.opening_wip:
        product, position = draft.factory.whereabouts(stock)
        own = jobs[first : first + stock.quantity]
        own["product"] = draft.products[product]
        own["step"] = routes.first_steps[product][position]
        own["pallet"] = pools[draft.factory.pallets_on(product)[position]]
        first += stock.quantity


def _fill_orders(orders: Rows, draft: Draft, book: OrderBook) -> None:
    orders["number"] = np.arange(len(orders))
    orders["product"] = [draft.products[name] for name in book.products]
    orders["quantity"] = book.quantities
    orders["priority"] = book.priorities
    orders["arrival"] = np.rint(book.arrivals * TICKS_PER_MINUTE)
    dated = ~np.isnan(book.dues)
    orders["due"][dated] = np.rint(book.dues[dated] * TICKS_PER_MINUTE)


def bookings(draft: Draft, routes: Routes) -> Rows:
    """In the order of their arrival."""
    book = draft.factory.book
    standing = sum(stock.quantity for stock in draft.plant.demand.opening_wip)
    ordered = len(book.names) if book else 0
    rows: Rows = as_array(Booking, [Booking(quantity=1)]).repeat(standing + ordered)
    _fill_opening_wip(rows[:standing], draft, routes)
    if book:
        _fill_orders(rows[standing:], draft, book)
    return rows[np.argsort(rows["arrival"], kind="stable")]
