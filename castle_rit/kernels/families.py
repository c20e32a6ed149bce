"""One concept's greedy choice of parents among its predecessors, compiled and cached."""

from typing import NamedTuple

import numpy as np

from castle_rit.kernels.addresses import call
from castle_rit.kernels.compiling import inner
from castle_rit.kernels.marks import PARENT, SURE, TIE, WITH_ANOTHER
from castle_rit.kernels.signatures import IndexMatrix, Indices, MarkMatrix, Vector

FORBIDDEN, FREE, LINKED, REQUIRED = range(4)
# How many of the marked concepts a child tries to add before it gives up.
TRIES = 3
# The most families whose costs are cached. A new entry overwrites an old one.
CACHED = 2**18


class Workspace(NamedTuple):
    """What one thread needs. A family's key is the XOR of random codes (Zobrist hashing).

    Threads share the caches with no lock: a key is stored XORed with its entry, so an entry that
    two wrote at once matches neither's.
    """

    entries: IndexMatrix
    rules: MarkMatrix
    """(child, parent): from `FORBIDDEN` to `REQUIRED`."""
    codes: Indices
    """The codes of each concept as a parent, then as a child."""
    costs: IndexMatrix
    """Pairs of a key and the bits of its cost."""
    keys: Indices
    marks: MarkMatrix
    """One row for each of `keys`."""
    spare: MarkMatrix
    """Rows of marks to work in."""
    answer: Vector
    """Where a score writes a cost."""

    @classmethod
    def of(cls, entries: np.ndarray, rules: np.ndarray) -> Workspace:
        size = len(rules)
        slots = min(CACHED, 256 * size * size)
        rows = min(slots, 256 * CACHED // size)
        return cls(
            entries,
            np.ascontiguousarray(rules, np.int8),
            np.random.default_rng(0).integers(1, 2**62, 2 * size),
            np.zeros((slots, 2), np.int64),
            np.zeros(rows, np.int64),
            np.empty((rows, size), np.int8),
            np.empty((size + 6, size), np.int8),
            np.empty(1),
        )

    def for_thread(self) -> Workspace:
        return self._replace(rules=self.rules.copy(), spare=self.spare.copy(), answer=np.empty(1))


@inner
def choose(work: Workspace, rank: np.ndarray, child: int, row: np.ndarray) -> float:
    """Drop and add parents in `row` until no marked step lowers the cost, and return that cost."""
    size, rules = len(row), work.rules[child]
    untried, further = work.spare[size], work.spare[size + 1]
    key = work.codes[size + child] ^ work.entries[child, 0]
    for j in range(size):
        kept = rank[j] < rank[child] and (rules[j] >= LINKED or (row[j] < 0 and rules[j] == FREE))
        row[j] = PARENT if kept else 0
        key ^= work.codes[j] if kept else 0
    cost, improved = np.inf, True
    while improved:
        _mark(work, child, row, key)
        _open_steps(rules, rank, child, row, untried)
        improved, additions = False, 0
        while not improved:
            step = _take_best(untried)
            mark = row[step] if step >= 0 else 0
            if cost == np.inf and mark >= SURE:
                row[step], key, improved = PARENT, key ^ work.codes[step], True
                break
            if cost == np.inf:
                cost = _cost(work, child, row, key)
            if step < 0:
                break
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
    slot = work.costs[key % len(work.costs)]
    bits = slot[1]
    if slot[0] ^ bits != key:
        work.answer[0] = -np.inf  # stays so only if the call is interrupted
        call(
            work.entries[child, 0],
            work.entries[child, 1],
            child,
            row.ctypes.data,
            work.answer.ctypes.data,
        )
        bits = np.float64(work.answer[0]).view(np.int64)
        slot[0], slot[1] = key ^ bits, bits
    return np.int64(bits).view(np.float64)


@inner
def _mark(work: Workspace, child: int, row: np.ndarray, key: int) -> None:
    slot, found = key % len(work.marks), work.spare[-1]
    copy(work.marks[slot], found)
    if work.keys[slot] ^ _checksum(work.codes, found) != key:
        for j in range(len(row)):
            found[j] = PARENT if row[j] < 0 else 0
        call(work.entries[child, 0], work.entries[child, 1], child, found.ctypes.data, 0)
        copy(found, work.marks[slot])
        work.keys[slot] = key ^ _checksum(work.codes, found)
    copy(found, row)


@inner
def _checksum(codes: np.ndarray, row: np.ndarray) -> int:
    total = 0
    for j in range(len(row)):
        total ^= (codes[j] >> 8) * row[j]
    return total
