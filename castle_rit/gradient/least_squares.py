"""Models that are linear in their weights. They see the rows once, to form a Gram matrix."""

from collections.abc import Callable

import numpy as np

from castle_rit.kernels.notears import quadratic

# The basis is written out for this many rows at a time, which bounds its memory.
ROWS_AT_ONCE = 20_000


class LeastSquares:
    """‖X - F‖²/2n + ridge·‖F‖²/2n, where F = basis(X)·Wᵀ plus an intercept.

    `basis` maps (n, p) to (n, terms·p). Without one this is gCastle's l2 `Notears`.
    """

    tolerance = 1e-5

    def __init__(
        self,
        columns: np.ndarray,
        basis: Callable[[np.ndarray], np.ndarray] = np.asarray,
        ridge: float = 0.0,
        intercept: bool = True,
    ) -> None:
        n, p = columns.shape
        chunks = [columns[at : at + ROWS_AT_ONCE] for at in range(0, n, ROWS_AT_ONCE)]
        feature_mean = intercept * sum(basis(chunk).sum(axis=0) for chunk in chunks) / n
        mean = intercept * columns.mean(axis=0)
        size = basis(columns[:1]).shape[1]
        self._gram, self._cross = np.zeros((size, size)), np.zeros((p, size))
        self._constant = 0.5 * ridge / (1 + ridge) * float(mean @ mean)
        for chunk in chunks:
            features, targets = basis(chunk) - feature_mean, chunk - mean
            self._gram += (1 + ridge) / n * (features.T @ features)
            self._cross += targets.T @ features / n
            self._constant += 0.5 / n * float(np.sum(targets**2))
        self._curvature = np.tile(np.maximum(np.diag(self._gram), 1e-300), p)
        self.terms = size // p
        self.start = np.zeros(p * size)

    def loss(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, gradient = quadratic(x.reshape(self._cross.shape), self._gram, self._cross)
        return self._constant + value, gradient.ravel(), self._curvature.copy()


def sobolev_basis(terms: int) -> Callable[[np.ndarray], np.ndarray]:
    """gCastle's expansion: μ·sin(x/μ) for μ = 2/((2k + 1)π)."""
    scales = 2 / ((2 * np.arange(terms) + 1) * np.pi)
    return lambda columns: np.hstack([scale * np.sin(columns / scale) for scale in scales])
