"""The cost of a residual under its own density, in linear time.

The density is the better of a normal law and a leave-one-out kernel estimate. The estimate is made
on a grid over t = 4·sinh(asinh(u)/4) of the standardised residual u, which gives the tails wider
kernels and needs only square roots.
"""

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import Vector

# The points of the grid. A density costs one pass over the rows, and the rest grows with this.
GRID = 192
# Kernel widths tried, as multiples of n^(-1/5): sharp edges want the first, near-normal the last.
BANDWIDTHS = (0.12, 0.3, 0.75)
# A kernel at least this many rounding steps wide smooths the steps away.
STEP_WIDTH = 0.6
# What a free shape pays, so that the chance bumps of normal noise seldom break a tie.
SHAPE = 3.0
# The least variance of a residual: what is left of an exact relation in double precision.
NOISE_FLOOR = 1e-26


@compiled
def entropy(residual: Vector, step: float, copies: float, losses: Vector, slopes: Vector) -> float:
    """The summed negative log-likelihood. Values were rounded to `step`.

    Each row's share is added to `losses`, and its derivative written to `slopes`, if they have
    rows. `copies` is how many rows are worth one independent row: each row's density leaves out
    that many, itself included. With `copies` at 0, only the normal law is tried.
    """
    n, position, work = len(residual), np.empty(len(residual)), np.empty((6, 3 * GRID))
    counts, stretch, logs = work[0], work[1, :GRID], work[2, :GRID]
    best, width, mean, variance = _best_law(residual, step, copies, position, work)
    constant = 0.5 * np.log(2 * np.pi * variance)
    for i in range(len(losses)):
        if width:
            cell = int(position[i])
            losses[i] -= logs[cell] + (position[i] - cell) * (logs[cell + 1] - logs[cell])
        else:
            losses[i] += constant + (residual[i] - mean) ** 2 / (2 * variance)
    if len(slopes) and width:
        _log_density(counts, work[3, GRID], n, copies, stretch, work[4], logs)
    for i in range(len(slopes)):
        cell = int(position[i]) if width else 0
        slopes[i] = (
            (logs[cell] - logs[cell + 1]) / stretch[cell]
            if width
            else (residual[i] - mean) / variance
        )
    return best


@compiled
def density(residual: Vector, step: float, copies: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The grid and the density of all the rows, both empty for a normal law; and the deviation."""
    n, work = len(residual), np.empty((6, 3 * GRID))
    _, width, _, variance = _best_law(residual, step, copies, np.empty(n), work)
    size = GRID if width else 0
    if width:
        _log_density(work[0], width, n, 0.0, work[1, :GRID], work[4], work[2, :GRID])
    for cell in range(size):
        work[4, cell] += 1 / (GRID * n * work[1, cell])
    return work[5, :size], work[4, :size], np.sqrt(variance)


@inner
def _best_law(
    residual: np.ndarray, step: float, copies: float, position: np.ndarray, work: np.ndarray
) -> tuple[float, float, float, float]:
    """Its cost; its kernel's width, or 0 if it is normal; the mean; and the variance.

    The rows of `work` get the counts, the cells' lengths, the log densities and, last, the grid.
    """
    n = len(residual)
    mean = square = spread = 0.0
    for i in range(n):
        mean += residual[i]
    mean /= n
    for i in range(n):
        square += (residual[i] - mean) ** 2
        spread += abs(residual[i] - mean)
    # At this variance a normal law has the entropy of one rounding step.
    variance = max(square / n, step**2 / (2 * np.pi * np.e), NOISE_FLOOR)
    best, chosen = n / 2 * np.log(2 * np.pi * variance) + square / (2 * variance), 0.0
    counts, stretch, logs, scale = work[0], work[1, :GRID], work[3, :GRID], 1.5 * spread / n
    if copies and square / n > max(step**2, NOISE_FLOOR):
        cell_width, deviation = _histogram(
            residual, mean, scale, position, counts, stretch, work[5]
        )
        narrowest, previous = max(1.0, STEP_WIDTH * step / (scale * cell_width)), 0.0
        for multiple in BANDWIDTHS:
            width = min(max(narrowest, multiple * (n / copies) ** -0.2 * deviation), GRID / 4)
            if width > previous:
                cost = _log_density(counts, width, n, copies, stretch, work[4], logs)
                if cost + SHAPE * copies < best:
                    best, chosen = cost + SHAPE * copies, width
                    for cell in range(GRID):
                        work[2, cell] = logs[cell]
            previous = width
        work[3, GRID] = 0.6 * previous  # the width for a derivative, which needs a wide kernel
    return best, chosen, mean, variance


@inner
def _histogram(
    residual: np.ndarray,
    mean: float,
    scale: float,
    position: np.ndarray,
    counts: np.ndarray,
    stretch: np.ndarray,
    grid: np.ndarray,
) -> tuple[float, float]:
    """Share each row between two cells of the middle third of `counts`.

    `stretch` and `grid` get each cell's length and place on the residual's scale. Returns the
    cells' width in t, and the rows' deviation in cells.
    """
    n, inverse = len(residual), 1 / scale
    centre = square = 0.0
    for i in range(n):
        u = np.float32((residual[i] - mean) * inverse)
        root = np.sqrt(np.sqrt(abs(u) + np.sqrt(np.float32(1) + u * u)))
        t = np.float32(2) * (root - np.float32(1) / root)
        position[i] = t if u > 0 else -t
        centre += position[i]
        square += position[i] ** 2
    low = high = 0.0
    for i in range(n):
        if not low <= position[i] <= high:
            low, high = min(low, position[i]), max(high, position[i])
    width = (high - low) / (GRID - 1.001)
    for cell in range(len(counts)):
        counts[cell] = 0.0
    for i in range(n):
        position[i] = (position[i] - low) * (1 / width)
    for i in range(n):
        cell = np.uint32(position[i])
        part = position[i] - cell
        counts[cell + np.uint32(GRID)] += 1 - part
        counts[cell + np.uint32(GRID + 1)] += part
    for cell in range(GRID):
        c = 1 + ((low + cell * width) / 4) ** 2
        stretch[cell] = width * scale * (8 * c * c - 8 * c + 1) / np.sqrt(c)
        grid[cell] = mean + scale * (low + cell * width) * np.sqrt(c) * (2 * c - 1)
    return width, np.sqrt(square / n - (centre / n) ** 2) / width


@inner
def _log_density(
    counts: np.ndarray,
    width: float,
    n: int,
    copies: float,
    stretch: np.ndarray,
    near: np.ndarray,
    logs: np.ndarray,
) -> float:
    """Each cell's log density from the other rows, plus one row spread over the whole grid."""
    decay = np.exp(-0.5 / width**2)
    weight, ratio, total = 1.0, decay, 1.0
    for cell in range(GRID):
        near[cell] = counts[GRID + cell]
    for k in range(1, int(3.5 * width) + 2):
        weight, ratio = weight * ratio, ratio * decay * decay
        total += 2 * weight
        before, after = counts[GRID - k :], counts[GRID + k :]
        for cell in range(GRID):
            near[cell] += weight * (before[cell] + after[cell])
    # A row lies between two cells, so on average a third of it is in the neighbouring one.
    own, cost = copies * (2 + decay) / 3, 0.0
    for cell in range(GRID):
        near[cell] = (max(near[cell] - own, 0.0) / total + copies / GRID) / (n * stretch[cell])
    for cell in range(GRID):
        logs[cell] = np.log(near[cell]) if counts[GRID + cell] > 0 else 0.0
        cost -= counts[GRID + cell] * logs[cell]
    return cost
