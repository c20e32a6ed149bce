"""Phase 1's loops over the weights: its loss, and its constraint."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.signatures import Cube, MaskMatrix, Matrix

# Walks lighter than this are left out: a millionth of gCastle's tolerance on h.
NEGLIGIBLE = 1e-14
# Columns of the matrix power that are worked on together, few enough to stay in cache.
STRIP = 64


@compiled
def quadratic(w: Matrix, gram: Matrix, cross: Matrix) -> tuple[float, np.ndarray]:
    """tr(W·G·Wᵀ)/2 - tr(W·Cᵀ) and its gradient, in time proportional to W's non-zero entries."""
    p, size = w.shape
    gradient = np.empty((p, size))
    value = 0.0
    for j in range(p):
        for c in range(size):
            gradient[j, c] = -cross[j, c]
        for i in range(size):
            if w[j, i] != 0:
                weight = w[j, i]
                for c in range(size):
                    gradient[j, c] += weight * gram[i, c]
        for c in range(size):
            value += 0.5 * w[j, c] * (gradient[j, c] - cross[j, c])
    return value, gradient


@compiled
def summed_squares(weights: Cube) -> np.ndarray:
    p, terms, _ = weights.shape
    squares = np.zeros((p, p))
    for j in range(p):
        for k in range(terms):
            for i in range(p):
                squares[j, i] += weights[j, k, i] ** 2
    return squares


@compiled
def add_constraint(
    weights: Cube,
    slope: Matrix,
    pull: float,
    free: MaskMatrix,
    gradient: Cube,
    curvature: Cube,
) -> None:
    """Add the constraint's share in place: it acts on each weight as a ridge of 2·pull·slope."""
    p, terms, _ = weights.shape
    for j in range(p):
        for k in range(terms):
            for i in range(p):
                ridge = 2 * pull * slope[j, i]
                gradient[j, k, i] = (gradient[j, k, i] + ridge * weights[j, k, i]) * free[j, i]
                curvature[j, k, i] += ridge


@compiled
def sum_of_walks(a: Matrix) -> tuple[float, np.ndarray]:
    """`trace_power` by the binomial series.

    Term k sums the walks of k edges and shrinks like 1/k!, so a dozen products with the sparse
    matrix replace the dense power. No term is negative, so a small h loses no digits.
    """
    d = len(a)
    starts, targets, weights = _sparse_rows(a)
    slope = np.empty((d, d))
    h = 0.0
    for first in range(0, d, STRIP):
        width = min(STRIP, d - first)
        term, following, total = np.zeros((d, width)), np.zeros((d, width)), np.zeros((d, width))
        for c in range(width):
            term[first + c, c] = 1.0
        for k in range(d):
            shrink = (d - k) / d
            alive = False
            for i in range(d):
                row, sums = term[i], total[i]
                mass = 0.0
                for c in range(width):
                    mass += row[c]
                if mass > NEGLIGIBLE:
                    alive = True
                    for c in range(width):
                        sums[c] += shrink * row[c]
                    for e in range(starts[i], starts[i + 1]):
                        into, weight = following[targets[e]], shrink * weights[e] / (k + 1)
                        for c in range(width):
                            into[c] += weight * row[c]
                if mass > 0:
                    for c in range(width):
                        row[c] = 0.0
            if not alive:
                break
            term, following = following, term
            for c in range(width):
                h += term[first + c, c]
        for i in range(d):
            for c in range(width):
                slope[i, first + c] = total[i, c]
    return h, slope


@compiled
def _sparse_rows(a: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    d = len(a)
    starts, targets, weights = np.zeros(d + 1, np.int64), np.empty(d * d, np.int64), np.empty(d * d)
    count = 0
    for i in range(d):
        for j in range(d):
            if a[i, j] > 0:
                targets[count], weights[count] = j, a[i, j]
                count += 1
        starts[i + 1] = count
    return starts, targets, weights
