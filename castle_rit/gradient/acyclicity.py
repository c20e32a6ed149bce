"""The concept-level acyclicity constraint (CD-NOTEARS, Eq. 4 and 5).

    A[m, n] = sum or mean of the squared weights from the columns of concept m to those of n
    h(A)    = tr((I + A/d)^d) - d,  which is 0 exactly when A has no cycle

With one column a concept this is gCastle's h.
"""

from math import inf
from typing import Literal

import numpy as np

from castle_rit.kernels.notears import sum_of_walks
from castle_rit.values.graphs import block_sums

Aggregation = Literal["sum", "mean"]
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
        return sum_of_walks(a)
    step = np.eye(d) + a.T / d
    slope = np.linalg.matrix_power(step, d - 1)
    return max(0.0, float(np.vdot(slope.T, step)) - d) if np.isfinite(slope).all() else inf, slope
