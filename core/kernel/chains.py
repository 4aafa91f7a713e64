"""Lists and priority queues that live inside the rows they hold."""

from typing import TypeVar

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.compiler.rows import Table
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.kernel.state import Chain, Job, Link, Queue

L = TypeVar("L", bound=Link)


@inlined
def append(chain: Chain, rows: Table[L], index: int) -> None:
    row = rows[index]
    row.previous = chain.last
    row.next = NONE
    if chain.last == NONE:
        chain.first = index
    else:
        rows[chain.last].next = index
    chain.last = index
    chain.size += 1


@inlined
def remove(chain: Chain, rows: Table[L], index: int) -> None:
    row = rows[index]
    if row.previous == NONE:
        chain.first = row.next
    else:
        rows[row.previous].next = row.next
    if row.next == NONE:
        chain.last = row.previous
    else:
        rows[row.next].previous = row.previous
    chain.size -= 1


@inlined
def precedes(a: Job, b: Job) -> bool:
    if a.rank != b.rank:
        return a.rank < b.rank
    if a.key != b.key:
        return a.key < b.key
    if a.number != b.number:
        return a.number < b.number
    return a.serial < b.serial


@compiled
def _meld(jobs: Table[Job], a: int, b: int) -> int:
    """Merge two skew heaps, in which `previous` and `next` are a job's children."""
    root = NONE
    parent = NONE
    while a != NONE or b != NONE:
        if a == NONE or (b != NONE and precedes(jobs[b], jobs[a])):
            a, b = b, a
        if parent == NONE:
            root = a
        else:
            jobs[parent].previous = a
        if b == NONE:
            break
        parent = a
        top = jobs[a]
        a = top.next
        top.next = top.previous
    return root


@inlined
def push(queue: Queue, jobs: Table[Job], index: int, keyed: bool) -> None:
    """Add a job. A queue that is not `keyed` keeps all its jobs in the line, from where any can be pulled."""
    queue.size += 1
    if keyed and queue.line.last != NONE and precedes(jobs[index], jobs[queue.line.last]):
        jobs[index].previous = NONE
        jobs[index].next = NONE
        queue.heap = _meld(jobs, queue.heap, index)
    else:
        append(queue.line, jobs, index)


@inlined
def head(queue: Queue, jobs: Table[Job]) -> int:
    first = queue.line.first
    if queue.heap != NONE and (first == NONE or precedes(jobs[queue.heap], jobs[first])):
        return queue.heap
    return first


@compiled
def first_in_line(queue: Queue, jobs: Table[Job]) -> int:
    """What `head` would be, for a queue that is not keyed."""
    best = queue.line.first
    index = queue.line.first
    while index != NONE:
        if precedes(jobs[index], jobs[best]):
            best = index
        index = jobs[index].next
    return best


@inlined
def pull(queue: Queue, jobs: Table[Job], index: int) -> None:
    """Take out the head, or any job of the line."""
    queue.size -= 1
    if index == queue.heap:
        queue.heap = _meld(jobs, jobs[index].previous, jobs[index].next)
    else:
        remove(queue.line, jobs, index)
