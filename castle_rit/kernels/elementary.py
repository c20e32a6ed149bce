"""Small pieces of arithmetic that numba's own versions would make slow to run or to compile."""

import numpy as np

from castle_rit.kernels.compiling import inner

# A feature with less variance than this, given those before it, repeats them.
COLLINEAR = 1e-13


@inner
def decay(x: np.float32) -> np.float32:
    """exp(-x) for x ≥ 0, to five digits: the 32nd power of a series, so that loops vectorise."""
    one, small = np.float32(1), (x if x < np.float32(32) else np.float32(32)) * np.float32(-1 / 32)
    value = one + small * np.float32(1 / 4)
    value = one + small * np.float32(1 / 3) * value
    value = one + small * (one + small * np.float32(1 / 2) * value)
    for _ in range(5):
        value *= value
    return value


@inner
def logarithm(x: np.float32) -> np.float32:
    """For x from 1 to about 1,000: 16·atanh((r - 1)/(r + 1)), where r is its eighth root."""
    one, root = np.float32(1), np.sqrt(np.sqrt(np.sqrt(x)))
    t = (root - one) / (root + one)
    tail = np.float32(1 / 3) + t * t * (np.float32(1 / 5) + t * t * np.float32(1 / 7))
    return np.float32(16) * t * (one + t * t * tail)


@inner
def solve(moments: np.ndarray, count: int) -> None:
    """Gauss-Jordan elimination of the first `count` terms. Each later column then holds its
    weights on them, which are 0 for a term that repeats those before it."""
    for a in range(count):
        pivot = moments[a, a:]
        scale = 1 / pivot[0] if pivot[0] > COLLINEAR else 0.0
        for c in range(len(pivot)):
            pivot[c] *= scale
        for b in range(count):
            row, weight = moments[b, a:], moments[b, a]
            for c in range(len(pivot) if b != a else 0):
                row[c] -= weight * pivot[c]
