"""Gaussian model selection from the Gram matrix alone, at a cost that the rows do not affect.

Terms join an incremental Cholesky factor, `basis`: row t holds each feature's covariance with the
t-th orthonormalised term. A term's gain is n/2 times the log of the ratio between its variance
given the earlier terms, and given those and the target.
"""

import numpy as np

from castle_rit.kernels.arrays import BASE_CHARGE, ROWS, START, STOP, WIDTH, opened
from castle_rit.kernels.charges import CURVE, edge_charge
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import Indices, Matrix

# A feature with less variance than this, given those before it, repeats them.
COLLINEAR = 1e-13
# A mechanism may use one curve for this many rows.
ROWS_PER_FEATURE = 4
# With more levels than this, exact offers would cost more than the fits that they save.
WIDE = 40
# The columns of `offers`.
SAVING, GAIN, NOVELTY = range(3)


@compiled
def regress(
    handle: int,
    view: int,
    child: int,
    target: int,
    parents: Indices,
    sizes: Indices,
    outside: Matrix,
    offers: Matrix,
) -> tuple[float, float, int]:
    """Regress the version `target` on `parents`, each straight or with the curves that pay.

    Returns the gain, the charge and the number of terms, and leaves each parent's in `sizes`.
    If `offers` has a row for each concept, it gets what adding or dropping that concept would
    save, its gain, and the share of it that the parents leave unexplained. Additions are then
    judged against `outside`, if that has rows: each feature's covariance with white residuals.
    """
    arrays = opened(handle)
    gram, spans, versions = arrays.gram, arrays.spans, arrays.views[view]
    n, base_charge = arrays.numbers[0, ROWS], arrays.numbers[0, BASE_CHARGE]
    count = len(offers) or len(parents)
    firsts, places = np.empty(count + 1, np.int64), np.empty(len(parents), np.int64)
    firsts[0], width = 0, spans[target, WIDTH]
    for c in range(count):
        version = versions[c if len(offers) else parents[c]]
        firsts[c + 1] = firsts[c] + spans[version, STOP] - spans[version, START]
    own, most = firsts[count], width + len(outside)
    local = np.empty(own + width, np.int64)
    for c in range(count):
        start = spans[versions[c if len(offers) else parents[c]], START]
        for f in range(firsts[c + 1] - firsts[c]):
            local[firsts[c] + f] = start + f
    for k in range(width):
        local[own + k] = spans[target, START] + k
    for k in range(len(parents)):
        places[k] = parents[k] if len(offers) else k
        most += firsts[places[k] + 1] - firsts[places[k]]
    basis, pivots = np.empty((most + 2, len(local))), np.empty(most, np.int64)
    left, explained, owners = basis[most], basis[most + 1], np.empty(most, np.int64)
    longest = 1
    for c in range(count):
        longest = max(longest, firsts[c + 1] - firsts[c])
    scratch = np.empty((2 * longest, longest))

    size, gain = 0, 0.0
    for k in range(width):
        size = extend(gram, local, basis, pivots, size, own + k)
    rank = size
    for t in range(rank):
        gain += n * np.log(basis[t, pivots[t]])
    used, size, both, best, more = np.empty(len(parents), np.int64), 0, 0, -1, 0
    for k in range(len(parents)):
        sizes[k] = used[k] = 0
    while True:
        for k in range(len(parents)):
            for _ in range(more * (k == best) if sizes[k] else spans[versions[parents[k]], WIDTH]):
                owners[size], before = k, size
                size = extend(gram, local, basis, pivots, size, firsts[places[k]] + sizes[k])
                sizes[k] += 1
                used[k] += size - before
        both = size
        for k in range(width):
            both = extend(gram, local, basis, pivots, both, own + k)
        _variances(gram, local, basis, size, both, left, explained)
        best, largest = -1, 0.0
        for k in range(len(parents)):
            first, step = firsts[places[k]] + sizes[k], spans[versions[parents[k]], WIDTH]
            stop = min(firsts[places[k] + 1], first + int(n) // ROWS_PER_FEATURE - size)
            factor = arrays.surcharges[child, parents[k]]
            saving, _, length = _best_prefix(
                gram, local, basis, size, both, first, stop, step, sizes[k], used[k], rank,
                n, base_charge, factor, scratch,
            )  # fmt: skip
            if saving > largest:
                best, largest, more = k, saving, length
        if best < 0:
            break
    gain -= n / 2 * np.log(COLLINEAR) * (rank - both + size)
    for t in range(size, both):
        gain -= n * np.log(basis[t, pivots[t]])
    # Each term that is fitted leaves fewer free rows, so the next one gains more by chance.
    share = min(size / n, 0.999)
    crowding = -np.log(1 - share) / share if size else 1.0
    charge = 0.0
    for k in range(len(parents)):
        curved = sizes[k] > spans[versions[parents[k]], WIDTH]
        paid = crowding * _charge(
            base_charge, used[k] * rank, curved, arrays.surcharges[child, parents[k]]
        )
        charge += paid
        if len(offers):
            columns = np.empty((used[k] * (used[k] <= WIDE), size))
            lost = (
                _loss_without(basis, pivots, owners, size, both, k, columns)
                if len(columns)
                else 0.0
            )
            offers[parents[k], SAVING], offers[parents[k], GAIN] = paid - n * lost, n * lost
            offers[parents[k], NOVELTY] = -1.0
    if len(outside):
        for k in range(len(outside)):
            for f in range(len(local)):
                basis[size + k, f] = outside[k, local[f]]
            _eliminate(basis, pivots, size, basis[size + k])
        both = size + len(outside)
        _variances(gram, local, basis, size, both, left, explained)
    for c in range(len(offers)):
        if offers[c, NOVELTY] != -1.0 and firsts[c + 1] > firsts[c]:
            first, step = firsts[c], spans[versions[c], WIDTH]
            stop = min(firsts[c + 1], first + max(step, int(n) // ROWS_PER_FEATURE - size))
            factor = crowding * arrays.surcharges[child, c]
            offers[c, SAVING], offers[c, GAIN], _ = _best_prefix(
                gram, local, basis, size, both, first, stop, step, 0, 0, rank,
                n, base_charge, factor, scratch,
            )  # fmt: skip
            offers[c, NOVELTY] = max(left[first], 0.0) / (gram[local[first], local[first]] + 1e-300)
    return gain, charge, size


@inner
def extend(
    gram: np.ndarray, local: np.ndarray, basis: np.ndarray, pivots: np.ndarray, size: int, at: int
) -> int:
    """Add the feature `local[at]` as a term, unless it repeats the others. Returns their number."""
    row, source = basis[size], gram[local[at]]
    for f in range(len(local)):
        row[f] = source[local[f]]
    _eliminate(basis, pivots, size, row)
    if not row[at] > COLLINEAR:
        return size
    scale = 1 / np.sqrt(row[at])
    for f in range(len(local)):
        row[f] *= scale
    pivots[size] = at
    return size + 1


@inner
def _charge(base_charge: float, coefficients: int, curved: bool, surcharge: float) -> float:
    return edge_charge(base_charge, coefficients, surcharge) + CURVE * curved * surcharge


@inner
def _eliminate(basis: np.ndarray, pivots: np.ndarray, size: int, row: np.ndarray) -> None:
    for t in range(size):
        term = basis[t]
        weight = row[pivots[t]] / term[pivots[t]]
        for f in range(len(row)):
            row[f] -= weight * term[f]


@inner
def _variances(
    gram: np.ndarray,
    local: np.ndarray,
    basis: np.ndarray,
    size: int,
    both: int,
    left: np.ndarray,
    explained: np.ndarray,
) -> None:
    """Each feature's variance given the terms, and how much of that the target explains."""
    for f in range(len(local)):
        left[f], explained[f] = gram[local[f], local[f]], 0.0
    for t in range(both):
        term, total, sign = basis[t], left if t < size else explained, -1.0 if t < size else 1.0
        for f in range(len(local)):
            total[f] += sign * term[f] ** 2


@inner
def _best_prefix(
    gram: np.ndarray,
    local: np.ndarray,
    basis: np.ndarray,
    size: int,
    both: int,
    first: int,
    stop: int,
    step: int,
    taken: int,
    used: int,
    rank: int,
    n: float,
    base_charge: float,
    factor: float,
    scratch: np.ndarray,
) -> tuple[float, float, int]:
    """The best run of a concept's next features, beyond the `taken`: saving, gain and length."""
    left, explained = basis[-2], basis[-1]
    count = stop - first
    # A first look treats the features as uncorrelated, as curves nearly are.
    rough, promising = 0.0, step > 1 and not taken
    for a in range(count):
        rough += n / 2 * explained[first + a] / max(left[first + a], COLLINEAR)
        promising |= rough > (CURVE if taken else 0.5 * base_charge) + 0.8 * rank * (
            a + (taken > 0)
        )
    if count <= 0 or not promising:
        line = n / 2 * explained[first] / max(left[first], COLLINEAR) if count > 0 else 0.0
        return -np.inf, line, 0
    best, gain = (-np.inf, 0.0, 0), 0.0
    if step > WIDE and not taken:
        return rough - _charge(base_charge, count * rank, False, factor), rough, count
    if step == 1 and not taken:  # close enough for a suggestion
        share = 0.0
        for a in range(count):
            share += explained[first + a] / max(left[first + a], COLLINEAR)
            gain = n / 2 * share * (1 + share / 2 + share * share)
            saving = gain - _charge(base_charge, (a + 1) * rank, a > 0, factor)
            best = (saving, gain, a + 1) if saving > best[0] else best
        return best
    paid = _charge(base_charge, used * rank, taken > step, factor) if taken else 0.0
    for a in range(count):
        alone, given = scratch[2 * a], scratch[2 * a + 1]
        for b in range(a, count):
            alone[b] = gram[local[first + a], local[first + b]]
        for t in range(size):
            weight = basis[t, first + a]
            for b in range(a, count):
                alone[b] -= weight * basis[t, first + b]
        for b in range(a, count):
            given[b] = alone[b]
        for t in range(size, both):
            weight = basis[t, first + a]
            for b in range(a, count):
                given[b] -= weight * basis[t, first + b]
    for a in range(count):
        if scratch[2 * a, a] > COLLINEAR:
            scratch[2 * a + 1, a] = max(scratch[2 * a + 1, a], COLLINEAR)
            gain += n / 2 * np.log(scratch[2 * a, a] / scratch[2 * a + 1, a])
            used += 1
            for side in range(2):
                pivot = scratch[2 * a + side]
                for b in range(a + 1, count):
                    row, weight = scratch[2 * b + side], pivot[b] / pivot[a]
                    for c in range(b, count):
                        row[c] -= weight * pivot[c]
        if (a + 1) % step == 0:
            saving = gain + paid - _charge(base_charge, used * rank, taken + a >= step, factor)
            best = (saving, gain, a + 1) if saving > best[0] else best
    return best


@inner
def _loss_without(
    basis: np.ndarray,
    pivots: np.ndarray,
    owners: np.ndarray,
    size: int,
    both: int,
    parent: int,
    columns: np.ndarray,
) -> float:
    """The gain a row that one parent's terms add to all the others.

    Its columns of the inverse factor span what it alone explains. For a target of several columns
    this is a close estimate.
    """
    found, ratios = 0, 0.0
    for start in range(size):
        if owners[start] != parent:
            continue
        column = columns[found]
        for t in range(size):
            entry = 1.0 if t == start else 0.0
            for u in range(start, t):
                entry -= basis[u, pivots[t]] * column[u]
            column[t] = entry / basis[t, pivots[t]]
        for other in range(found + 1):
            overlap = 0.0
            for t in range(size):
                overlap += column[t] * columns[other, t]
            keep = 1 / np.sqrt(overlap) if other == found else 1.0
            for t in range(size):
                column[t] = keep * column[t] - (other < found) * overlap * columns[other, t]
        found += 1
    for k in range(size, both):
        lost = 0.0
        for other in range(found):
            overlap = 0.0
            for t in range(size):
                overlap += columns[other, t] * basis[t, pivots[k]]
            lost += overlap**2
        ratios += 0.5 * np.log(1 + lost / basis[k, pivots[k]] ** 2)
    return ratios if both > size else np.inf
