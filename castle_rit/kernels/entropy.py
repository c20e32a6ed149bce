"""The cost of a residual under its own density, in linear time.

The density is the better of a normal law and a leave-one-out kernel estimate. The estimate is made
on a grid over t = 4·sinh(asinh(u)/4) of the standardised residual u, which gives the tails wider
kernels and needs only square roots.
"""

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import Vector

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
    rows. The density leaves out each row's `copies`, itself included. At 0, the law is normal.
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
    constant = 0.5 * np.log(2 * np.pi * variance)
    best = n * constant + square / (2 * variance)
    position, work = np.empty(n), np.empty((5, 3 * GRID))
    counts, stretch, logs, chosen = work[0], work[1, :GRID], work[2, :GRID], work[3, :GRID]
    normal, scale, cell_width, width = True, 1.5 * spread / n, 1.0, 1.0
    if copies and square / n > max(step**2, NOISE_FLOOR):
        cell_width, deviation = _histogram(residual, mean, scale, position, counts, stretch)
        narrowest, previous = max(1.0, STEP_WIDTH * step / (scale * cell_width)), 0.0
        for multiple in BANDWIDTHS:
            width = min(max(narrowest, multiple * (n / copies) ** -0.2 * deviation), GRID / 4)
            if width > previous:
                cost = SHAPE * copies + _log_density(
                    counts, width, n, copies, stretch, work[4], logs
                )
                if cost < best:
                    best, normal, logs, chosen = cost, False, chosen, logs
            previous = width
    for i in range(len(losses)):
        if normal:
            losses[i] += constant + (residual[i] - mean) ** 2 / (2 * variance)
        else:
            cell = int(position[i])
            losses[i] -= chosen[cell] + (position[i] - cell) * (chosen[cell + 1] - chosen[cell])
    for i in range(len(slopes)):
        slopes[i] = (residual[i] - mean) / variance
    if len(slopes) and not normal:
        # A derivative needs a wider kernel than a density does.
        _log_density(counts, width * 0.6, n, copies, stretch, work[4], logs)
        for i in range(n):
            cell = int(position[i])
            slopes[i] = (logs[cell] - logs[cell + 1]) / stretch[cell]
    return best


@inner
def _histogram(
    residual: np.ndarray,
    mean: float,
    scale: float,
    position: np.ndarray,
    counts: np.ndarray,
    stretch: np.ndarray,
) -> tuple[float, float]:
    """Share each row between two cells of the middle third of `counts`.

    `stretch` gets each cell's length on the residual's scale. Returns the cells' width in t, and
    the rows' deviation in cells.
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
