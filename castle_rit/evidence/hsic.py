"""The Hilbert-Schmidt independence criterion with Gaussian kernels, linear in the rows.

With each centred kernel matrix factored as K ≈ F·Fᵀ,  HSIC = tr(K·L)/n² ≈ ‖Fᵀ·G‖²/n².
"""

import numpy as np
from scipy.special import gammaincc

from castle_rit.kernels.hsic import centred_factor
from castle_rit.values.evidence import Dependence

# Scalars need a rank of 10 to 30; vectors of over four columns reach this cap.
MAX_RANK = 80


def hsic(x: np.ndarray, y: np.ndarray, max_rank: int = MAX_RANK) -> Dependence:
    """Test whether the rows of x are independent of those of y."""
    return dependence(kernel_factor(x, max_rank), kernel_factor(y, max_rank))


def bandwidth(x: np.ndarray) -> float:
    """σ² in exp(-‖a - b‖²/σ²): the median squared distance between rows that differ.

    Each row is paired with one other, so they must come in no particular order.
    """
    distances = ((x - x[::-1]) ** 2)[: len(x) // 2].sum(axis=1)
    distances = np.sort(distances[distances > 1e-12 * distances.max(initial=0)])
    return float(distances[len(distances) // 2] if len(distances) else x.var(axis=0).sum() or 1.0)


def kernel_factor(x: np.ndarray, max_rank: int = MAX_RANK) -> np.ndarray:
    """Fᵀ, (rank, n), with centred rows."""
    x = np.asarray(x, dtype=float).reshape(len(x), -1)
    return centred_factor(np.array(x.T / np.sqrt(bandwidth(x)), order="C"), max_rank)


def dependence(f: np.ndarray, g: np.ndarray) -> Dependence:
    """HSIC from two factors. The p-value matches a gamma law to the null's mean and variance."""
    n, both = f.shape[1], np.concatenate([f, g])
    moments = (both @ both.T).astype(float) / n
    first = moments[: len(f), : len(f)]
    cross = moments[: len(f), len(f) :]
    second = moments[len(f) :, len(f) :]
    statistic = float(np.vdot(cross, cross))
    null_mean = float(first.trace() * second.trace()) / (n - 1)
    norm = float(np.vdot(first, first) * np.vdot(second, second)) ** 0.5
    if norm < 1e-20:  # a constant is independent of everything
        return Dependence(0.0, 1.0, 0.0)
    scale = 2 * (norm / n) ** 2 / null_mean
    p_value = float(gammaincc(null_mean / scale, statistic / scale))
    return Dependence(statistic, p_value, max(0.0, statistic - null_mean) / norm)
