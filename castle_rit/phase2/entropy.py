"""How much better a residual's own density fits it than a normal law, in linear time."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from castle_rit._runtime.compiled import kernel

BINS = 256
# Kernel widths tried, as multiples of n^(-1/5): sharp edges want the first, near-normal the last.
BANDWIDTHS = (0.12, 0.3, 0.75)


@kernel
def shape_gains(residual: np.ndarray) -> np.ndarray:
    """Row by row, log(leave-one-out kernel density / normal density); 0 if the normal fits better.

    The sum is n times the negentropy. The density is estimated on a grid over asinh of the
    residual, which gives the tails wider kernels.
    """
    n = len(residual)
    mean = variance = spread = 0.0
    for value in residual:
        mean += value / n
    for value in residual:
        variance += (value - mean) ** 2 / n
        spread += abs(value - mean) / n
    gains = np.zeros(n)
    if not spread > 0:
        return gains
    scale = 1.5 * spread
    position = np.empty(n)
    low = high = centre = square = 0.0
    for i in range(n):
        u = (residual[i] - mean) / scale
        t = np.log(abs(u) + np.sqrt(1 + u * u))
        position[i] = t = t if u > 0 else -t
        low, high = min(low, t), max(high, t)
        centre, square = centre + t / n, square + t * t / n
    step = (high - low) / (BINS - 1.001)
    counts = np.zeros(BINS)
    for i in range(n):
        position[i] = (position[i] - low) / step
        cell = int(position[i])
        counts[cell] += cell + 1 - position[i]
        counts[cell + 1] += position[i] - cell

    best, best_fit = counts, -np.inf
    for multiple in BANDWIDTHS:
        width = max(1.0, multiple * n**-0.2 * np.sqrt(square - centre**2) / step)
        log_density = _log_density(counts, width)
        fit = 0.0
        for cell in range(BINS):
            fit += counts[cell] * log_density[cell]
        if fit > best_fit:
            best, best_fit = log_density, fit
    offset = 0.5 * np.log(2 * np.pi * variance) - np.log(step * scale)
    for cell in range(BINS):
        if counts[cell] > 0:
            best[cell] += offset - np.log(np.cosh(low + cell * step))
    for i in range(n):
        cell = int(position[i])
        gains[i] = best[cell] + (position[i] - cell) * (best[cell + 1] - best[cell])
        gains[i] += (residual[i] - mean) ** 2 / (2 * variance)
    return gains if gains.sum() > 0 else np.zeros(n)


def influence(residual: np.ndarray) -> np.ndarray:
    """-d/dr log density(r) at each row, for a residual of variance 1.

    A weak parent correlates with this more than with the residual itself, unless the noise is
    normal: it stresses the rows at a sharp edge, and discounts those in a heavy tail.
    """
    position = np.arcsinh(residual)
    step = max(np.ptp(position), 1e-9) / BINS
    cells = ((position - position.min()) / step + 0.5).astype(np.int64)
    counts = np.bincount(cells).astype(float)
    width = max(1.0, 1.5 * BANDWIDTHS[1] * len(residual) ** -0.2 * position.std() / step)
    density, slope = (gaussian_filter1d(counts, width, order=k, mode="constant") for k in (0, 1))
    return (np.tanh(position) - slope[cells] / (density[cells] * step)) / np.cosh(position)


@kernel
def _log_density(counts: np.ndarray, width: float) -> np.ndarray:
    """The log share of the other rows near each cell, plus one row spread over the whole grid."""
    reach = int(3.5 * width) + 1
    weights = np.empty(2 * reach + 1)
    for k in range(reach + 1):
        weights[reach + k] = weights[reach - k] = np.exp(-0.5 * (k / width) ** 2)
    total, n = weights.sum(), counts.sum()
    padded = np.zeros(BINS + 2 * reach)
    for cell in range(BINS):
        padded[reach + cell] = counts[cell]
    # A row lies between two cells, so on average a third of it is in the neighbouring one.
    own = (2 * weights[reach] + weights[reach + 1]) / 3
    log_density = np.zeros(BINS)
    for cell in range(BINS):
        if counts[cell] > 0:
            near, window = 0.0, padded[cell:]
            for k in range(len(weights)):
                near += weights[k] * window[k]
            log_density[cell] = np.log((max(near - own, 0.0) / total + 1 / BINS) / n)
    return log_density
