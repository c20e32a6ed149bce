"""A table of a child's levels by its parents' levels, full or as a product of factors."""

import numpy as np

from castle_rit.kernels.arrays import BASE_CHARGE, PARAMETER, START, WIDTH, opened
from castle_rit.kernels.charges import CURVE, edge_charge
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.descent import MAX_TRIALS, PRECISION
from castle_rit.kernels.signatures import Indices

# No table is made that would have more entries than this for each row.
ENTRIES_PER_ROW = 64


@compiled
def tabulate(
    handle: int, child: int, parents: Indices
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The cost; each row's cell; the chances, (cells, levels); and any factors that are used."""
    arrays = opened(handle)
    own, n = arrays.bins[_column(handle, child)], arrays.bins.shape[1]
    levels, base_charge = level_count(handle, child), arrays.numbers[0, BASE_CHARGE]
    cells, size, combinations, effects, charge = np.empty(n, np.uint32), 1, 1.0, 0, 0.0
    for i in range(n):
        cells[i] = 0
    firsts = np.empty(len(parents) + 1, np.int64)
    firsts[0], examples, nothing = 0, np.empty(n, np.int64), np.empty((0, 0))
    for k in range(len(parents)):
        count = extend_cells(handle, parents[k], cells)
        size, combinations, effects = size * count, combinations * count, effects + count - 1
        firsts[k + 1] = firsts[k] + count
        charge += edge_charge(
            base_charge, (count - 1) * (levels - 1), arrays.surcharges[child, parents[k]]
        )
        if size > ENTRIES_PER_ROW * n:
            return np.inf, cells, nothing, nothing
        if size > n or k == len(parents) - 1:
            size = _renumber(cells, np.empty(size, np.int64), examples)
    if size * levels > ENTRIES_PER_ROW * n:
        return np.inf, cells, nothing, nothing
    counts, chances, margin = np.empty((size, levels)), np.empty((size, levels)), np.empty(levels)
    totals, root = np.empty(size), 0.0
    _tally(cells, own, counts, totals, margin)
    for level in range(levels):
        root += margin[level] * np.log(max(margin[level], 1.0) / n)
    cost = np.inf
    if combinations <= n:
        for cell in range(size):
            for level in range(levels):
                chances[cell, level] = counts[cell, level] / totals[cell]
        interactions = (levels - 1) * (combinations - 1 - effects)
        cost = charge + arrays.numbers[0, PARAMETER] * interactions + root
        cost -= _likelihood(counts, chances)
    if len(parents) > 1 or combinations > n:
        places, work = np.empty((len(parents), size), np.int64), np.empty((3, firsts[-1], levels))
        for k in range(len(parents)):
            codes = arrays.bins[_column(handle, parents[k])]
            for cell in range(size):
                places[k, cell] = firsts[k] + codes[examples[cell]]
        products = np.empty((size, levels))
        _fit_factors(counts, totals, margin, places, firsts, work, products)
        # A cause given its unrelated effects has this form too, so it pays as a curve does.
        other = charge + CURVE + root - _likelihood(counts, products)
        if other < cost:
            return other, cells, products, work[0]
    return cost, cells, chances, nothing


@inner
def extend_cells(handle: int, parent: int, cells: np.ndarray) -> int:
    """Give each row's cell a last digit, the parent's level. Returns how many levels it has."""
    codes, count = opened(handle).bins[_column(handle, parent)], level_count(handle, parent)
    for i in range(len(cells)):
        cells[i] = cells[i] * np.uint32(count) + codes[i]
    return count


@inner
def _column(handle: int, concept: int) -> int:
    arrays = opened(handle)
    return arrays.features[0, arrays.spans[arrays.levels[0, concept], START]]


@inner
def level_count(handle: int, concept: int) -> int:
    arrays = opened(handle)
    return arrays.spans[arrays.levels[0, concept], WIDTH] + 1


@inner
def _renumber(cells: np.ndarray, numbers: np.ndarray, examples: np.ndarray) -> int:
    """Number the cells that have rows, and find a row of each."""
    for cell in range(len(numbers)):
        numbers[cell] = -1
    for i in range(len(cells)):
        numbers[cells[i]] = i
    size = 0
    for cell in range(len(numbers)):
        if numbers[cell] >= 0:
            examples[size], numbers[cell] = numbers[cell], size
            size += 1
    for i in range(len(cells) if size < len(numbers) else 0):
        cells[i] = numbers[cells[i]]
    return size


@inner
def _tally(
    cells: np.ndarray, own: np.ndarray, counts: np.ndarray, totals: np.ndarray, margin: np.ndarray
) -> None:
    for cell in range(len(counts)):
        totals[cell] = 0.0
        for level in range(len(margin)):
            counts[cell, level] = margin[level] = 0.0
    for i in range(len(cells)):
        counts[cells[i], own[i]] += 1
    for cell in range(len(counts)):
        for level in range(len(margin)):
            totals[cell] += counts[cell, level]
            margin[level] += counts[cell, level]


@inner
def _likelihood(counts: np.ndarray, chances: np.ndarray) -> float:
    total = 0.0
    for cell in range(len(counts)):
        for level in range(counts.shape[1]):
            if counts[cell, level]:
                total += counts[cell, level] * np.log(chances[cell, level])
    return total


@inner
def _fit_factors(
    counts: np.ndarray,
    totals: np.ndarray,
    margin: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
    work: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Iterative proportional fitting: each parent's table with the child is matched in turn.

    `places[k, cell]` is that cell's row in the factors of parent k, which are left in `work[0]`.
    """
    factors, observed, expected, levels = work[0], work[1], work[2], len(margin)
    n = 0.0
    for level in range(levels):
        n += margin[level]
        for place in range(len(factors)):
            factors[place, level], observed[place, level] = 1.0, 1e-6
    for cell in range(len(counts)):
        for level in range(levels):
            chances[cell, level] = margin[level] / n
            for k in range(len(places)):
                observed[places[k, cell], level] += counts[cell, level]
    for _ in range(MAX_TRIALS):
        progress = 0.0
        for k in range(len(places)):
            for place in range(firsts[k], firsts[k + 1]):
                for level in range(levels):
                    expected[place, level] = 1e-6
            for cell in range(len(counts)):
                place, total = np.uint64(places[k, cell]), totals[cell]
                for level in range(levels):
                    expected[place, level] += total * chances[cell, level]
            for place in range(firsts[k], firsts[k + 1]):
                for level in range(levels):
                    seen, fitted = observed[place, level], expected[place, level]
                    progress += (seen - fitted) ** 2 / (seen + fitted)
                    expected[place, level] = seen / fitted
                    factors[place, level] *= seen / fitted
            for cell in range(len(counts)):
                place, total = np.uint64(places[k, cell]), 0.0
                for level in range(levels):
                    chances[cell, level] *= expected[place, level]
                    total += chances[cell, level]
                total = 1 / total
                for level in range(levels):
                    chances[cell, level] *= total
        # The steps shrink slowly, so those still to come add up to several times the last.
        if progress < PRECISION / 5 * np.sqrt(factors.size / 8):
            break
