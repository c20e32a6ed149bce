"""The concept-level acyclicity constraint (CD-NOTEARS, Eq. 4 and 5).

    A[m, n] = sum or mean of the squared weights from the columns of concept m to those of n
    h(A)    = tr((I + A/d)^d) - d,  which is 0 exactly when A has no cycle

With one column a concept this is gCastle's h.
"""

from math import inf
from typing import Literal

import numpy as np

from castle_rit._runtime.compiled import compiled
from castle_rit.values.graphs import block_sums

Aggregation = Literal["sum", "mean"]
# Walks lighter than this are left out: a millionth of gCastle's tolerance on h.
NEGLIGIBLE = 1e-14
# Columns of the matrix power that are worked on together, few enough to stay in cache.
STRIP = 64
# Up to this many concepts, or above this share of edges, the dense matrix power is the faster way.
DENSE_SIZE = 120
DENSE_SHARE = 0.1


class Acyclicity:
    """h as a function of the (p, p) squared weights between columns.

    `groups[c]` is the concept of column c. `required` edges count as present whatever their
    weights. h is the same for a transpose, so either orientation serves if both arguments share it.
    """

    def __init__(self, groups: np.ndarray, aggregation: Aggregation, required: np.ndarray) -> None:
        self._groups, self._size = groups, len(required)
        self.required = required.astype(float) if required.any() else None
        widths = np.bincount(groups)
        self.divisor = np.outer(widths, widths) if aggregation == "mean" else 1.0

    def aggregate(self, squares: np.ndarray) -> np.ndarray:
        """The concept-level matrix A."""
        if len(squares) == self._size:
            return squares
        return block_sums(squares, self._groups, self._size) / self.divisor

    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]:
        """h, and its gradient with respect to `squares`."""
        concepts = self.aggregate(squares)
        h, slope = trace_power(concepts if self.required is None else concepts + self.required)
        if len(squares) != self._size:
            slope = (slope / self.divisor)[self._groups][:, self._groups]
        return h, slope


def trace_power(a: np.ndarray) -> tuple[float, np.ndarray]:
    """h(a) and its gradient (I + aᵀ/d)^(d-1)."""
    d = len(a)
    if d > DENSE_SIZE and np.count_nonzero(a) < DENSE_SHARE * d * d:
        return _sum_of_walks(a)
    step = np.eye(d) + a.T / d
    slope = np.linalg.matrix_power(step, d - 1)
    return max(0.0, float(np.vdot(slope.T, step)) - d) if np.isfinite(slope).all() else inf, slope


@compiled
def _sum_of_walks(a: np.ndarray) -> tuple[float, np.ndarray]:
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
def _sparse_rows(a: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
