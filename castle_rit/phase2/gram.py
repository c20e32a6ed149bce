"""Gaussian model selection from the Gram matrix alone, at a cost that the rows do not affect.

A gain is n/2 times the fall in the log-determinant of the residual covariance, less its charge.
"""

import numpy as np
from numba import njit

from castle_rit._runtime.compiled import kernel
from castle_rit.phase2.charges import CURVE, edge_charge
from castle_rit.phase2.features import NOISE_FLOOR

# A feature with less variance than this, given those before it, repeats them.
COLLINEAR = 100 * NOISE_FLOOR
# A mechanism may use one feature for this many rows.
ROWS_PER_FEATURE = 4


@kernel
def choose_terms(
    gram: np.ndarray,
    starts: np.ndarray,
    widths: np.ndarray,
    child: int,
    parents: np.ndarray,
    n: float,
    single: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many features each parent should give; its gain given the others; and its charge."""
    sizes = widths[parents]
    gains, charges = np.zeros(len(parents)), np.zeros(len(parents))
    own, width = starts[child], widths[child]
    settled = 0
    for turn in range(3 * len(parents)):
        k = turn % len(parents)
        previous, sizes[k] = sizes[k], 0
        terms, factor = cholesky(gram, term_rows(starts, parents, sizes))
        first, stop = starts[parents[k]], starts[parents[k] + 1]
        explained = _project(gram, terms, factor, first, stop)
        target = _project(gram, terms, factor, own, own + width)
        cross = _partial(gram, own, first, target, explained)
        _solve_lower(_cholesky(_partial(gram, own, own, target, target)), cross)
        sizes[k], gains[k], charges[k] = _best_prefix(
            _partial(gram, first, first, explained, explained),
            cross,
            widths[parents[k]],
            int(n) // ROWS_PER_FEATURE - len(terms),
            n,
            single,
        )
        settled = settled + 1 if sizes[k] == previous else 1
        if settled == len(parents):
            break
    return sizes, gains, charges


@kernel
def addition_gains(
    gram: np.ndarray,
    starts: np.ndarray,
    widths: np.ndarray,
    terms: np.ndarray,
    factor: np.ndarray,
    cross: np.ndarray,
    n: float,
    single: float,
) -> np.ndarray:
    """Each concept's gain if it joined `terms`; -inf where it is plainly negative.

    `cross` is the covariance of the whitened residual with every feature, (width, features).
    """
    explained = _project(gram, terms, factor, 0, len(gram))
    left = np.empty(len(gram))
    for c in range(len(gram)):
        left[c] = gram[c, c]
    for row in explained:
        for c in range(len(gram)):
            left[c] -= row[c] ** 2
    gains = np.full(len(widths), -np.inf)
    room = int(n) // ROWS_PER_FEATURE - len(terms)
    for j in range(len(widths)):
        first, stop = starts[j], starts[j + 1]
        # A first look treats the concept's features as uncorrelated, as the smooth ones nearly are.
        rough, promising = 0.0, widths[j] > 1
        for c in range(first, stop):
            for k in range(len(cross)):
                rough += n / 2 * cross[k, c] ** 2 / max(left[c], COLLINEAR)
            promising |= rough > 0.6 * single + 0.6 * len(cross) * (c - first)
        if promising and widths[j] <= room:
            part = explained[:, first:stop].copy()
            covariance = _partial(gram, first, first, part, part)
            own = cross[:, first:stop].copy()
            gains[j] = _best_prefix(covariance, own, widths[j], room, n, single)[1]
    return gains


@kernel
def regress(
    gram: np.ndarray, terms: np.ndarray, factor: np.ndarray, own: int, width: int
) -> tuple[np.ndarray, float, np.ndarray]:
    """The coefficients (terms, width), log det of the residual covariance, and `cross` for it."""
    weights = _project(gram, terms, factor, own, own + width)
    root = _cholesky(_partial(gram, own, own, weights, weights))
    for a in range(len(terms) - 1, -1, -1):
        for k in range(width):
            for b in range(a + 1, len(terms)):
                weights[a, k] -= factor[b, a] * weights[b, k]
            weights[a, k] /= factor[a, a]
    cross = gram[own : own + width].copy()
    log_det = 0.0
    for k in range(width):
        log_det += 2 * np.log(root[k, k])
        for a in range(len(terms)):
            _subtract(cross[k], weights[a, k], gram[terms[a]])
    _solve_lower(root, cross)
    return weights, log_det, cross


@kernel
def term_rows(starts: np.ndarray, parents: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.array([starts[parents[k]] + c for k in range(len(parents)) for c in range(sizes[k])])


@kernel
def cholesky(gram: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` that do not repeat earlier ones, and the factor of their Gram matrix."""
    kept, factor = np.empty(len(rows), np.int64), np.zeros((len(rows), len(rows)))
    size = 0
    for row in rows:
        left = gram[row, row]
        for a in range(size):
            entry = gram[row, kept[a]]
            for b in range(a):
                entry -= factor[size, b] * factor[a, b]
            factor[size, a] = entry / factor[a, a]
            left -= factor[size, a] ** 2
        if left > COLLINEAR:
            kept[size], factor[size, size] = row, np.sqrt(left)
            size += 1
    return kept[:size], factor


@kernel
def _best_prefix(
    covariance: np.ndarray, cross: np.ndarray, step: int, room: int, n: float, single: float
) -> tuple[int, float, float]:
    """The best number of one concept's features, its gain and its charge. Overwrites its input."""
    width = len(cross)
    precision, leverage = np.eye(width), np.empty(width)
    best = (step, -np.inf, 0.0)
    fit, used = 0.0, 0
    for a in range(min(len(covariance), max(room, step))):
        pivot = covariance[a, a]
        if pivot > COLLINEAR:
            share = 0.0
            for k in range(width):
                leverage[k] = 0.0
                for m in range(width):
                    leverage[k] += precision[k, m] * cross[m, a]
                share += leverage[k] * cross[k, a] / pivot
            rest = max(1 - share, NOISE_FLOOR)
            fit -= n / 2 * np.log(rest)
            used += 1
            for k in range(width):
                _subtract(precision[k], -leverage[k] / (pivot * rest), leverage)
                _subtract(cross[k], cross[k, a] / pivot, covariance[a])
            for b in range(a + 1, len(covariance)):
                _subtract(covariance[b], covariance[a, b] / pivot, covariance[a])
        if (a + 1) % step == 0:
            charge = edge_charge(single, used * width) + CURVE * (a >= step)
            if fit - charge > best[1]:
                best = (a + 1, fit - charge, charge)
    return best


@njit(cache=True, fastmath={"contract", "reassoc"}, inline="always")
def _subtract(row: np.ndarray, weight: float, other: np.ndarray) -> None:
    for c in range(len(row)):
        row[c] -= weight * other[c]


@kernel
def _solve_lower(factor: np.ndarray, rows: np.ndarray) -> None:
    for a in range(len(rows)):
        row = rows[a]
        for b in range(a):
            _subtract(row, factor[a, b], rows[b])
        scale = 1 / factor[a, a]
        for c in range(len(row)):
            row[c] *= scale


@kernel
def _project(
    gram: np.ndarray, terms: np.ndarray, factor: np.ndarray, first: int, stop: int
) -> np.ndarray:
    """The features `first` to `stop` in an orthonormal basis of `terms`."""
    rows = np.empty((len(terms), stop - first))
    for a in range(len(terms)):
        row, source = rows[a], gram[terms[a], first:stop]
        for c in range(len(row)):
            row[c] = source[c]
    _solve_lower(factor, rows)
    return rows


@kernel
def _partial(
    gram: np.ndarray, row: int, column: int, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """The block of `gram` at (row, column), less what two projections explain of it."""
    block = gram[row : row + left.shape[1], column : column + right.shape[1]].copy()
    for a in range(len(left)):
        for k in range(len(block)):
            _subtract(block[k], left[a, k], right[a])
    return block


@kernel
def _cholesky(covariance: np.ndarray) -> np.ndarray:
    root = np.zeros(covariance.shape)
    for a in range(len(root)):
        for b in range(a + 1):
            entry = covariance[a, b]
            for c in range(b):
                entry -= root[a, c] * root[b, c]
            root[a, b] = entry / root[b, b] if b < a else np.sqrt(max(entry, NOISE_FLOOR))
    return root
