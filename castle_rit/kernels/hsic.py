"""A low-rank factor of a Gaussian kernel matrix."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.signatures import Matrix

# The factor grows until it misses this share of the kernel's trace.
MISSED_TRACE = 3e-4


@compiled
def centred_factor(points: Matrix, max_rank: int) -> np.ndarray:
    """By pivoted Cholesky."""
    width, n = points.shape
    factor, missed = np.empty((min(n, max_rank), n)), np.empty(n)
    rank, pivot, total = 0, 0, 1.0 * n
    while rank < len(factor) and total > MISSED_TRACE * n:
        row, total = factor[rank], 0.0
        for c in range(width):
            column = points[c]
            centre = column[pivot]
            for i in range(n):
                row[i] = (row[i] if c else 0.0) + (column[i] - centre) ** 2
        for i in range(n):  # exp(-d) as the 256th power of a series, which unlike exp is vectorised
            small = (row[i] if row[i] < 40 else 40.0) / 256
            value = 1 - small * (1 - small / 2 * (1 - small / 3 * (1 - small / 4)))
            for _ in range(8):
                value *= value
            row[i] = value
        for earlier in factor[:rank]:
            weight = earlier[pivot]
            for i in range(n):
                row[i] -= weight * earlier[i]
        scale, largest = row[pivot] ** -0.5, 0.0
        for i in range(n):
            row[i] *= scale
            missed[i] = (missed[i] if rank else 1.0) - row[i] ** 2
            total += missed[i]
        for i in range(n):
            if missed[i] > largest:
                pivot, largest = i, missed[i]
        rank += 1
    for row in factor[:rank]:
        total = 0.0
        for i in range(n):
            total += row[i]
        for i in range(n):
            row[i] -= total / n
    return factor[:rank]
