"""A low-rank factor of a Gaussian kernel matrix."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.elementary import decay
from castle_rit.kernels.signatures import Matrix

# The factor grows until it misses this share of the kernel's trace.
MISSED_TRACE = 3e-4


@compiled
def centred_factor(points: Matrix, max_rank: int) -> np.ndarray:
    """By pivoted Cholesky, in single precision."""
    width, n = points.shape
    factor, missed = np.empty((min(n, max_rank), n), np.float32), np.empty(n, np.float32)
    rank, pivot, total = 0, 0, np.float32(n)
    while rank < len(factor) and total > MISSED_TRACE * n:
        row, total = factor[rank], np.float32(0)
        for c in range(width):
            column, centre = points[c], points[c, pivot]
            for i in range(n):
                row[i] = (row[i] if c else 0.0) + (column[i] - centre) ** 2
        for i in range(n):
            row[i] = decay(row[i])
        for earlier in factor[:rank]:
            weight = earlier[pivot]
            for i in range(n):
                row[i] -= weight * earlier[i]
        scale, largest = np.float32(1) / np.sqrt(row[pivot]), np.float32(0)
        for i in range(n):
            row[i] *= scale
            missed[i] = (missed[i] if rank else np.float32(1)) - row[i] * row[i]
            total += missed[i]
        for i in range(n):
            if missed[i] > largest:
                pivot, largest = i, missed[i]
        rank += 1
    for row in factor[:rank]:
        total = np.float32(0)
        for i in range(n):
            total += row[i]
        for i in range(n):
            row[i] -= total / np.float32(n)
    return factor[:rank]
