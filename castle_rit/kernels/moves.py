"""Compiled changes to an order, after which each concept that they touch chooses again."""

from typing import NamedTuple

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.families import LINKED, REQUIRED, Workspace, choose, copy
from castle_rit.kernels.marks import TIE
from castle_rit.kernels.signatures import Indices, MarkMatrix, Marks, Vector

# A slide ends once this many more stops have raised its cost than lowered it. Further on, a concept
# has turned so many edges that its fits are slow, and they all but never pay.
PATIENCE = 3


class Ordering(NamedTuple):
    """A causal order in which each concept has chosen its parents among its predecessors."""

    order: Indices
    rank: Indices
    """Twice each concept's position, so that a moving concept can stand between two others."""
    marks: MarkMatrix
    """(child, parent)"""
    costs: Vector

    @property
    def cost(self) -> float:
        return float(self.costs.sum())

    def dag(self) -> np.ndarray:
        return self.marks.T < 0

    def parents(self, child: int) -> tuple[int, ...]:
        return tuple((self.marks[child] < 0).nonzero()[0].tolist())

    def differences(self, other: Ordering) -> np.ndarray:
        """The mask of the concepts whose parents differ."""
        differ = self.costs != other.costs
        differ[differ] = ((self.marks[differ] ^ other.marks[differ]) < 0).any(axis=1)
        return differ

    def copy(self) -> Ordering:
        return Ordering(self.order.copy(), self.rank.copy(), self.marks.copy(), self.costs.copy())


@compiled
def rearrange(work: Workspace, state: Ordering, order: Indices, touched: Marks) -> bool:
    """Take another order, unless it breaks a required edge.

    The concepts in `touched` choose again in any case. Afterwards it holds those whose parents
    changed, and those parents.
    """
    size = len(order)
    rank, stale = np.empty(size, np.int64), work.spare[size + 2]
    first, last = size, 0
    for at in range(size):
        rank[order[at]], stale[at] = 2 * at, touched[at]
        if order[at] != state.order[at]:
            first, last = min(first, at), at
    for child in order[first : last + 1]:
        for j in order[first : last + 1]:
            if (rank[j] < rank[child]) != (state.rank[j] < state.rank[child]):
                if work.rules[child, j] == REQUIRED and rank[j] > rank[child]:
                    return False
                mark = state.marks[child, j]
                wanted = rank[j] < rank[child] and (mark > 0 or work.rules[child, j] >= LINKED)
                stale[child] |= mark < 0 or wanted
    for at in range(size):
        state.order[at], state.rank[at] = order[at], rank[at]
    for child in range(size):
        if stale[child]:
            copy(state.marks[child], work.spare[child])
            state.costs[child] = choose(work, rank, child, work.spare[child])
            _adopt(state.marks[child], work.spare[child], child, touched)
    return True


@compiled
def settle(work: Workspace, state: Ordering, waiting: Marks, visits: Indices) -> None:
    """Move each `waiting` concept to its best position, then whatever those moves disturb.

    `visits` is the order in which they are looked at.
    """
    costs = np.empty(len(waiting))
    moved = True
    while moved:
        moved = False
        for node in visits:
            if waiting[node]:
                waiting[node] = 0
                moved |= _relocate(work, state, node, waiting, costs)


@inner
def _relocate(
    work: Workspace, state: Ordering, node: int, touched: np.ndarray, costs: np.ndarray
) -> bool:
    """Slide one concept both ways through the order, and leave it at the best stop."""
    order, rank, marks, size = state.order, state.rank, state.marks, len(touched)
    start, own, passed = rank[node] // 2, work.spare[size + 3], work.spare[size + 4]
    best, stop = 0.0, start
    for way in range(-1, 2, 2):
        copy(marks[node], own)
        cost, change, last, climbed = state.costs[node], 0.0, 0.0, 0
        for at in range(start + way, size if way > 0 else -1, way):
            other = order[at]
            ours, theirs = work.rules[node, other], work.rules[other, node]
            if ours == REQUIRED or theirs == REQUIRED:
                break
            rank[node] = 2 * at + way
            passed[other] = way * marks[other, node] < 0 or theirs == LINKED
            if passed[other]:
                copy(marks[other], work.spare[other])
                costs[other] = choose(work, rank, other, work.spare[other])
                change += costs[other] - state.costs[other]
            if way * own[other] > 0 or ours == LINKED:
                cost = choose(work, rank, node, own)
            if change + cost - state.costs[node] < best - TIE:
                best, stop, costs[node] = change + cost - state.costs[node], at, cost
                copy(own, work.spare[node])
            now = change + cost - state.costs[node]
            climbed = max(0, climbed + (now > last + TIE) - (now < last - TIE))
            last = now
            if climbed >= PATIENCE:
                break
    way = 1 if stop > start else -1
    passed[node] = stop != start
    for at in range(start, stop + way, way):
        order[at] = node if at == stop else order[at + way]
        other = order[at]
        rank[other] = 2 * at
        if passed[other]:
            state.costs[other] = costs[other]
            _adopt(marks[other], work.spare[other], other, touched)
    return stop != start


@inner
def _adopt(row: np.ndarray, chosen: np.ndarray, child: int, touched: np.ndarray) -> None:
    for j in range(len(row)):
        if (row[j] < 0) != (chosen[j] < 0):
            touched[j] = touched[child] = 1
        row[j] = chosen[j]


@compiled
def tuck(state: Ordering, ties: MarkMatrix, cause: int, effect: int, whole: bool) -> np.ndarray:
    """The order with the effect before the cause (Lam, Andrews and Ramsey, 2022).

    The effect takes along its ancestors by the negative entries of `ties`, (child, parent): all
    that stand between the two if `whole`, and otherwise those that the cause does not lead to.
    """
    first, last = state.rank[cause] // 2, state.rank[effect] // 2
    window, order = state.order[first : last + 1], np.empty(len(state.order), np.int64)
    ahead = np.empty(len(window), np.int8)
    for a in range(len(window) - 1, -1, -1):
        ahead[a] = a == len(window) - 1
        for b in range(a + 1, len(window)):
            if ahead[b] and ties[window[b], window[a]] < 0:
                ahead[a] = 1
    ahead[0] = -1  # marks the cause and its descendants
    for a in range(1, 0 if whole else len(window) - 1):
        for b in range(a):
            if ahead[a] > 0 and ahead[b] < 0 and ties[window[a], window[b]] < 0:
                ahead[a] = -1
    for at in range(len(order)):
        order[at] = state.order[at]
    for turn in range(2):
        for a in range(len(window)):
            if (ahead[a] > 0) == (turn == 0):
                order[first] = window[a]
                first += 1
    return order
