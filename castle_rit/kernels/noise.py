"""The cost of a numeric concept's residuals: their size, their shape and a spread that may vary."""

import numpy as np

from castle_rit.kernels.arrays import APART, COPIES, LOGS, PARAMETER, ROOT, STEP, opened
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.entropy import entropy
from castle_rit.kernels.signatures import Matrix, Vector

# The spread is a smooth function of the fitted value, which is cut into this many cells.
SPREAD_CELLS = 48
# No cell's spread is more than e to this power from the usual one.
MAX_LOG_SPREAD = 5.0
# The share of its gain that a varying spread is credited with. Backwards, an additive model can
# look just like one with a varying spread; the simpler account should then win.
SPREAD_CREDIT = 0.8
# Another scale than the given one pays for this many parameters: an origin and a power.
SCALE_PARAMETERS = 2


@compiled
def noise_cost(
    own: Matrix,
    residual: Matrix,
    step: float,
    copies: float,
    parameter: float,
    losses: Vector,
    spreads: Vector,
) -> float:
    """The cost of each column of `residual` given those before it, which it regresses out in place.

    One column's spread may follow its fitted value, at `parameter` nats a coefficient. If they have
    rows, `losses` gets each row's share and `spreads` its relative spread; they start at 0 and 1.
    """
    width, n = residual.shape
    cost, nothing = 0.0, losses[:0]
    for k in range(width):
        row = residual[k]
        for earlier in residual[:k]:
            overlap, square = 0.0, 1e-300
            for i in range(n):
                overlap += row[i] * earlier[i]
                square += earlier[i] ** 2
            for i in range(n):
                row[i] -= overlap / square * earlier[i]
        cost += entropy(row, step, copies, losses, nothing)
    if width > 1 or not copies or not parameter < np.inf:
        return cost
    row, cells, table = residual[0], np.empty(n, np.int64), np.empty((5, SPREAD_CELLS))
    charge = 4 * parameter * copies
    if not _fit_spread(own[0], row, step, 2 * charge, cells, table):
        return cost
    scaled, others, varying, least = np.empty(n), np.empty(len(losses)), 0.0, np.inf
    for cell in range(SPREAD_CELLS):
        varying += table[0, cell] * table[1, cell]
        table[2, cell] = np.exp(-table[1, cell])
        least = min(least, table[1, cell])
    for i in range(n):
        scaled[i] = row[i] * table[2, cells[i]]
    for i in range(len(others)):
        others[i] = table[1, cells[i]]
    varying += entropy(scaled, step * np.exp(-least / 2), copies, others, nothing)
    if not SPREAD_CREDIT * (cost - varying) > charge:
        return cost
    for i in range(len(losses)):
        losses[i] = others[i]
        spreads[i] = 1 / table[2, cells[i]]
    return cost + SPREAD_CREDIT * (varying - cost) + charge


@inner
def _fit_spread(
    own: np.ndarray,
    residual: np.ndarray,
    step: float,
    bar: float,
    cells: np.ndarray,
    table: np.ndarray,
) -> bool:
    """log σ as a quadratic in the bounded fitted value, unless its chi-square is under `bar`.

    Leaves each row's cell in `cells`, and each cell's rows and log σ in the first rows of `table`.
    """
    n = len(residual)
    counts, logs, sizes, first, second = table[0], table[1], table[2], table[3], table[4]
    centre = variance = total = square = 0.0
    for i in range(n):
        centre += own[i] - residual[i]
        variance += (own[i] - residual[i]) ** 2
        total += abs(residual[i])
        square += residual[i] ** 2
    centre /= n
    reach = np.float32(4 * (variance / n - centre**2) + 1e-12)
    for i in range(n):
        fitted = np.float32(own[i] - residual[i] - centre)
        bounded = fitted / np.sqrt(reach + fitted * fitted)
        cells[i] = min(
            np.int32((bounded + np.float32(1)) * np.float32(SPREAD_CELLS / 2)), SPREAD_CELLS - 1
        )
    for cell in range(SPREAD_CELLS):
        counts[cell] = logs[cell] = sizes[cell] = 0.0
        first[cell], second[cell] = cell, cell * cell
    for i in range(n):
        cell = np.uint64(cells[i])
        counts[cell] += 1
        sizes[cell] += abs(residual[i])
    for k in range(3, 5):  # orthonormalise the two terms
        mean = overlap = norm = 0.0
        for cell in range(SPREAD_CELLS):
            mean += counts[cell] * table[k, cell] / n
            overlap += counts[cell] * table[k, cell] * first[cell] / n * (k - 3)
        for cell in range(SPREAD_CELLS):
            table[k, cell] -= mean + overlap * first[cell]
            norm += counts[cell] * table[k, cell] ** 2 / n
        for cell in range(SPREAD_CELLS):
            table[k, cell] /= np.sqrt(norm + 1e-6)
    lowest = max(-MAX_LOG_SPREAD, min(0.0, np.log(step / np.sqrt(square / n) + 1e-300)))
    for turn in range(6):  # Fisher scoring for a gamma regression of |residual|
        mean = a = b = 0.0
        for cell in range(SPREAD_CELLS):
            size = sizes[cell] * (np.exp(-logs[cell]) if turn else 1.0)
            mean, a, b = mean + size, a + size * first[cell], b + size * second[cell]
        if not turn and not a * a + b * b > bar * (square - total**2 / n):
            return False
        for cell in range(SPREAD_CELLS):
            logs[cell] += (a * first[cell] + b * second[cell]) / mean
            logs[cell] = min(MAX_LOG_SPREAD, max(lowest, logs[cell]))
    return True


@compiled
def noise_costs(
    handle: int, view: int, target: int, own: Matrix, residual: Matrix
) -> tuple[float, float]:
    """The cost of `residual`, and `root_cost`."""
    arrays = opened(handle)
    step, copies = arrays.noises[target, STEP], arrays.noises[target, COPIES]
    parameter, nothing = arrays.numbers[0, PARAMETER], arrays.noises[0, :0]
    if not own.size:
        return np.inf, 0.0
    cost = noise_cost(own, residual, step, copies, parameter, nothing, nothing)
    return cost, root_cost(handle, view, target, own)


@inner
def root_cost(handle: int, view: int, target: int, own: np.ndarray) -> float:
    """The cost of the fitted rows with no parents, less the scale's charge."""
    arrays = opened(handle)
    root, nothing = arrays.noises[target, ROOT], arrays.noises[0, :0]
    if own.shape[1] < arrays.aside.shape[1] - arrays.spans[target, APART]:
        copies = arrays.noises[target, COPIES]
        root = noise_cost(own, own, arrays.noises[target, STEP], copies, np.inf, nothing, nothing)
    return root - SCALE_PARAMETERS * arrays.numbers[0, PARAMETER] * (view >= LOGS)
