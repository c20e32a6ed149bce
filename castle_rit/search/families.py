"""One concept's greedy choice of parents among its predecessors, compiled and cached."""

from typing import NamedTuple

import numpy as np

from castle_rit._runtime.compiled import inner
from castle_rit._runtime.native import call
from castle_rit.search.score import PARENT, TIE, WITH_ANOTHER, Score
from castle_rit.values.knowledge import Constraints

FORBIDDEN, FREE, LINKED, REQUIRED = range(4)
# How many of the marked concepts a child tries to add before it gives up.
TRIES = 3
# The caches' sizes: entries of costs, and bytes of marks. A new entry overwrites an old one.
CACHED_COSTS = 2**19
CACHED_MARKS = 2**26


class Workspace(NamedTuple):
    """What one thread needs. A family's key is the XOR of random codes (Zobrist hashing)."""

    address: int
    context: int
    rules: np.ndarray
    """(child, parent): from `FORBIDDEN` to `REQUIRED`."""
    codes: np.ndarray
    """The codes of each concept as a parent, then as a child."""
    keys: np.ndarray
    """The keys of `costs`, then those of `marks`."""
    costs: np.ndarray
    marks: np.ndarray
    spare: np.ndarray
    """Rows of marks to work in."""


def workspace(score: Score, constraints: Constraints) -> Workspace:
    size = len(constraints.allowed)
    rules = np.where(constraints.linked, LINKED, FREE) * constraints.allowed
    rules = np.ascontiguousarray(np.where(constraints.required, REQUIRED, rules).T, np.int8)
    slots = min(CACHED_COSTS, 64 * size * size)
    rows = min(slots, CACHED_MARKS // size)
    return Workspace(
        score.address,
        score.context,
        rules,
        np.random.default_rng(0).integers(1, 2**62, 2 * size),
        np.zeros(slots + rows, np.int64),
        np.empty(slots),
        np.empty((rows, size), np.int8),
        np.empty((size + 5, size), np.int8),
    )


@inner
def choose(work: Workspace, rank: np.ndarray, child: int, row: np.ndarray) -> float:
    """Drop and add parents in `row` until no marked step lowers the cost, and return that cost."""
    size, rules = len(row), work.rules[child]
    untried, further = work.spare[size], work.spare[size + 1]
    key = work.codes[size + child]
    for j in range(size):
        kept = rank[j] < rank[child] and (rules[j] >= LINKED or (row[j] < 0 and rules[j] == FREE))
        row[j] = PARENT if kept else 0
        key ^= work.codes[j] if kept else 0
    cost = _cost(work, child, row, key)
    improved = True
    while improved:
        _mark(work, child, row, key)
        _open_steps(rules, rank, child, row, untried)
        improved, additions = False, 0
        while not improved:
            step = _take_best(untried)
            if step < 0:
                break
            mark = row[step]
            additions += mark > 0
            if mark > 0 and additions > TRIES:
                continue
            row[step] = PARENT if mark > 0 else 0
            other_key = key ^ work.codes[step]
            other = _cost(work, child, row, other_key)
            if mark == WITH_ANOTHER and not other < cost - TIE:
                copy(row, further)
                _mark(work, child, further, other_key)
                _open_steps(rules, rank, child, further, further)
                further[step] = 0
                second = _take_best(further)
                if second >= 0:
                    earlier = row[second]
                    row[second] = 0 if earlier < 0 else PARENT
                    other_key ^= work.codes[second]
                    other = _cost(work, child, row, other_key)
                    row[second] = row[second] if other < cost - TIE else earlier
            improved = other < cost - TIE
            if improved:
                cost, key = other, other_key
            else:
                row[step] = mark
    return cost


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inner
def _open_steps(
    rules: np.ndarray, rank: np.ndarray, child: int, row: np.ndarray, steps: np.ndarray
) -> None:
    """The size of each mark whose step the order and the rules allow."""
    own = rank[child]
    for j in range(len(row)):
        allowed = (rank[j] < own) & (rules[j] == FREE) & (row[j] != PARENT)
        steps[j] = abs(row[j]) if allowed else 0


@inner
def _take_best(steps: np.ndarray) -> int:
    best, largest = -1, 0
    for j in range(len(steps)):
        if steps[j] > largest:
            best, largest = j, steps[j]
    if best >= 0:
        steps[best] = 0
    return best


@inner
def _cost(work: Workspace, child: int, row: np.ndarray, key: int) -> float:
    slot = key % len(work.costs)
    if work.keys[slot] != key:
        work.keys[slot], work.costs[slot] = key, np.nan
        call(work.address, work.context, child, row.ctypes.data, work.costs[slot:].ctypes.data)
    return work.costs[slot]


@inner
def _mark(work: Workspace, child: int, row: np.ndarray, key: int) -> None:
    slot = key % len(work.marks)
    marks = work.marks[slot]
    if work.keys[len(work.costs) + slot] != key:
        work.keys[len(work.costs) + slot] = key
        for j in range(len(row)):
            marks[j] = PARENT if row[j] < 0 else 0
        call(work.address, work.context, child, marks.ctypes.data, 0)
    copy(marks, row)
