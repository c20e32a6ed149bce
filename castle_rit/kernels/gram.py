"""Gaussian model selection from the Gram matrix alone, at a cost that the rows do not affect.

Terms join an incremental Cholesky factor, `basis`: row t holds each feature's covariance with the
t-th orthonormalised term. A term's gain is n/2 times the log of the ratio between its variance
given the earlier terms, and given those and the target.
"""

import numpy as np

from castle_rit.kernels.arrays import BASE_CHARGE, ROWS, START, STOP, WIDTH, opened
from castle_rit.kernels.charges import CURVE, edge_charge
from castle_rit.kernels.compiling import allocating, compiled, inner
from castle_rit.kernels.elementary import COLLINEAR
from castle_rit.kernels.signatures import Indices, Matrix

# A mechanism may use one curve for this many rows.
ROWS_PER_FEATURE = 4
# For a concept with more terms than this, exact offers would cost more than the fits they save.
MANY_TERMS = 40
# The columns of `offers`. `NOVELTY` is the share that the parents leave unexplained.
SAVING, GAIN, NOVELTY = range(3)


@compiled
def regress(
    handle: int, view: int, child: int, target: int, parents: Indices, sizes: Indices
) -> tuple[float, float]:
    """Regress the version `target` on `parents`, each straight or with the curves that pay.

    Returns the gain and the charge, and leaves each parent's number of features in `sizes`.
    """
    return _factorised(handle, view, child, target, parents, sizes, False, 0)[:2]


@compiled
def offers(
    handle: int, view: int, child: int, target: int, parents: Indices, residuals: Matrix
) -> np.ndarray:
    """For each concept: what adding it to that regression would save, or dropping it if it is a
    parent; its gain; and the share of it that the parents leave unexplained.

    If another model's white `residuals` are given, as their covariances with each feature,
    additions are judged against those.
    """
    arrays, sizes = opened(handle), np.empty(len(parents), np.int64)
    n, versions = arrays.numbers[0, ROWS], arrays.views[view]
    _, _, crowding, rank, size, both, firsts, local, basis, pivots, owners, paid, scratch = (
        _factorised(handle, view, child, target, parents, sizes, True, len(residuals))
    )
    found = np.zeros((len(versions), 3))
    for k in range(len(parents)):
        used = 0
        for t in range(size):
            used += owners[t] == k
        lost = 0.0
        if 0 < used <= MANY_TERMS:
            lost = n * _loss_without(basis, pivots, owners, size, both, k, np.empty((used, size)))
        own = found[parents[k]]
        own[SAVING], own[GAIN], own[NOVELTY] = paid[k] - lost, lost, -1.0
    for k in range(len(residuals)):
        for f in range(len(local)):
            basis[size + k, f] = residuals[k, local[f]]
        _eliminate(basis, pivots, size, basis[size + k])
    if len(residuals):
        both = size + len(residuals)
        _variances(arrays.gram, local, basis, size, both)
    for c in range(len(versions)):
        first, step, own = firsts[c], arrays.spans[versions[c], WIDTH], found[c]
        if own[NOVELTY] == 0 and firsts[c + 1] > first:
            stop = min(firsts[c + 1], first + max(step, int(n) // ROWS_PER_FEATURE - size))
            own[SAVING], own[GAIN], _ = _best_prefix(
                arrays.gram, local, basis, size, both, first, stop, step, 0, 0, rank, n,
                arrays.numbers[0, BASE_CHARGE], crowding * arrays.surcharges[child, c], scratch,
            )  # fmt: skip
            variance = arrays.gram[local[first], local[first]] + 1e-300
            own[NOVELTY] = max(basis[-2, first], 0.0) / variance
    return found


@allocating
def _factorised(
    handle: int,
    view: int,
    child: int,
    target: int,
    parents: np.ndarray,
    sizes: np.ndarray,
    with_others: bool,
    spare: int,
) -> tuple:
    """Forward selection. `local` lists the features that the factor has columns for: each
    parent's, or `with_others` each concept's, from its place in `firsts`; then the target's.

    The first `size` terms are the parents', and those up to `both` the target's `rank` columns.
    """
    arrays = opened(handle)
    gram, spans, versions = arrays.gram, arrays.spans, arrays.views[view]
    n, base_charge = arrays.numbers[0, ROWS], arrays.numbers[0, BASE_CHARGE]
    count, width = len(versions) if with_others else len(parents), spans[target, WIDTH]
    firsts, local = np.empty(count + 1, np.int64), np.empty(len(gram) + width, np.int64)
    own, longest, most = 0, 1, width + spare
    for c in range(count + 1):
        version = target if c == count else versions[c if with_others else parents[c]]
        length = width if c == count else spans[version, STOP] - spans[version, START]
        for f in range(length):
            local[own + f] = spans[version, START] + f
        firsts[c], own, longest = own, own + length, max(longest, length * (c < count))
    local, own = local[:own], firsts[count]
    places, used = np.empty(len(parents), np.int64), np.empty(len(parents), np.int64)
    for k in range(len(parents)):
        places[k], sizes[k], used[k] = parents[k] if with_others else k, 0, 0
        most += firsts[places[k] + 1] - firsts[places[k]]
    basis, scratch = np.empty((most + 2, len(local))), np.empty((2 * longest, longest))
    pivots, owners = np.empty(most, np.int64), np.empty(most, np.int64)

    rank, gain = 0, 0.0
    for k in range(width):
        rank = _extend(gram, local, basis, pivots, rank, own + k)
    for t in range(rank):
        gain += n * np.log(basis[t, pivots[t]])
    size, both, best, more = 0, 0, -1, 0
    while True:
        for k in range(len(parents)):
            for _ in range(more * (k == best) if sizes[k] else spans[versions[parents[k]], WIDTH]):
                owners[size], before = k, size
                size = _extend(gram, local, basis, pivots, size, firsts[places[k]] + sizes[k])
                sizes[k] += 1
                used[k] += size - before
        both = size
        for k in range(width):
            both = _extend(gram, local, basis, pivots, both, own + k)
        _variances(gram, local, basis, size, both)
        best, largest = -1, 0.0
        for k in range(len(parents)):
            first, step = firsts[places[k]] + sizes[k], spans[versions[parents[k]], WIDTH]
            stop = min(firsts[places[k] + 1], first + int(n) // ROWS_PER_FEATURE - size)
            saving, _, length = _best_prefix(
                gram, local, basis, size, both, first, stop, step, sizes[k], used[k], rank,
                n, base_charge, arrays.surcharges[child, parents[k]], scratch,
            )  # fmt: skip
            if saving > largest:
                best, largest, more = k, saving, length
        if best < 0:
            break
    gain -= n / 2 * np.log(COLLINEAR) * (rank - both + size)
    for t in range(size, both):
        gain -= n * np.log(basis[t, pivots[t]])
    # Each term that is fitted leaves fewer free rows, so the next one gains more by chance.
    share = min(size / n, 1 - 1e-3)
    crowding, charge = -np.log(1 - share) / share if size else 1.0, 0.0
    paid = np.empty(len(parents))
    for k in range(len(parents)):
        curved = sizes[k] > spans[versions[parents[k]], WIDTH]
        surcharge = arrays.surcharges[child, parents[k]]
        paid[k] = crowding * _charge(base_charge, used[k] * rank, curved, surcharge)
        charge += paid[k]
    return (
        gain, charge, crowding, rank, size, both,
        firsts, local, basis, pivots, owners, paid, scratch,
    )  # fmt: skip


@inner
def _extend(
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
    gram: np.ndarray, local: np.ndarray, basis: np.ndarray, size: int, both: int
) -> None:
    """Into the last two rows of `basis`: each feature's variance given the terms, and how much of
    that the target explains."""
    left, explained = basis[-2], basis[-1]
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
    bar = CURVE if taken else 0.5 * base_charge
    for a in range(count):
        rough += n / 2 * explained[first + a] / max(left[first + a], COLLINEAR)
        promising |= rough > bar + 0.8 * rank * (a + (taken > 0))
    if count <= 0 or not promising:
        line = n / 2 * explained[first] / max(left[first], COLLINEAR) if count > 0 else 0.0
        return -np.inf, line, 0
    best, gain = (-np.inf, 0.0, 0), 0.0
    if step > MANY_TERMS and not taken:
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
    """The gain per row that one parent's terms add to all the others.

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
