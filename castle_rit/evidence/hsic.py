"""The Hilbert-Schmidt independence criterion with Gaussian kernels, linear in the rows.

With each centred kernel matrix factored as K ≈ F·Fᵀ,  HSIC = tr(K·L)/n² ≈ ‖Fᵀ·G‖²/n².
"""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import gammaincc

from castle_rit._runtime.compiled import compiled
from castle_rit.values.evidence import Dependence

# The factor grows until it misses this share of the kernel's trace. Scalars need a rank of 10 to
# 30; vectors of over four columns reach the cap.
TOLERANCE = 1e-4
MAX_RANK = 80
BANDWIDTH_ROWS = 200


def hsic(x: np.ndarray, y: np.ndarray, max_rank: int = MAX_RANK) -> Dependence:
    """Test whether the rows of x are independent of those of y."""
    return dependence(kernel_factor(x, max_rank), kernel_factor(y, max_rank))


def bandwidth(x: np.ndarray) -> float:
    """σ² in exp(-‖a - b‖²/σ²): the median squared distance between rows that differ."""
    distances = pdist(x[:: -(-len(x) // BANDWIDTH_ROWS)], "sqeuclidean")
    distances = distances[distances > 1e-12 * distances.max()]
    return float(np.median(distances) if len(distances) else x.var(axis=0).sum() or 1.0)


def kernel_factor(x: np.ndarray, max_rank: int = MAX_RANK) -> np.ndarray:
    """Fᵀ, (rank, n), with centred rows."""
    x = np.asarray(x, dtype=float).reshape(len(x), -1)
    factor = _pivoted_cholesky(np.array(x.T / np.sqrt(bandwidth(x)), order="C"), max_rank)
    factor -= factor.mean(axis=1, keepdims=True)
    return factor


def dependence(f: np.ndarray, g: np.ndarray) -> Dependence:
    """HSIC from two factors. The p-value matches a gamma law to the null's mean and variance."""
    n = f.shape[1]
    statistic = float(np.sum((f @ g.T / n) ** 2))
    first, second = f @ f.T / n, g @ g.T / n
    null_mean = float(np.trace(first) * np.trace(second)) / (n - 1)
    norm = float(np.linalg.norm(first) * np.linalg.norm(second))
    if norm < 1e-20:  # a constant is independent of everything
        return Dependence(0.0, 1.0, 0.0)
    scale = 2 * (norm / n) ** 2 / null_mean
    p_value = float(gammaincc(null_mean / scale, statistic / scale))
    return Dependence(statistic, p_value, max(0.0, statistic - null_mean) / norm)


@compiled
def _pivoted_cholesky(points: np.ndarray, max_rank: int) -> np.ndarray:
    width, n = points.shape
    factor, missed = np.empty((min(n, max_rank), n)), np.ones(n)
    rank = 0
    while rank < len(factor) and missed.mean() > TOLERANCE:
        pivot, row = np.argmax(missed), factor[rank]
        for i in range(n):
            distance = 0.0
            for c in range(width):
                distance += (points[c, i] - points[c, pivot]) ** 2
            row[i] = np.exp(-min(distance, 200.0))
        for earlier in factor[:rank]:
            weight = earlier[pivot]
            for i in range(n):
                row[i] -= weight * earlier[i]
        scale = missed[pivot] ** -0.5
        for i in range(n):
            row[i] *= scale
            missed[i] -= row[i] ** 2
        rank += 1
    return factor[:rank]
