"""The maximum-likelihood weights of a multinomial logit, by L-BFGS on whitened features."""

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.descent import MAX_TRIALS, MEMORY, PRECISION, quasi_newton_direction
from castle_rit.kernels.elementary import decay, logarithm
from castle_rit.kernels.signatures import Indices, Matrix, Vector

# Keeps the weights finite where a level is ruled out, at a cost of about a nat.
RIDGE = 0.01


@compiled
def fit_logit(
    features: Matrix, codes: Indices, counts: Vector, levels: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """From (terms, cells), and each cell's level and rows: the weights, with the intercept last;
    the chances, (levels, cells); and the gain over the margin."""
    cells, width, size = len(codes), len(features) + 1, levels * (len(features) + 1)
    white, whitener = np.empty((width, cells), np.float32), np.zeros((width, width))
    chances, work = np.empty((levels, cells), np.float32), np.empty((3, cells), np.float32)
    weights, margin = np.empty((levels, width), np.float32), np.zeros((2, levels))
    rows, root, likelihood = 0.0, 0.0, 0.0
    for i in range(cells):
        work[0, i], rows = counts[i], rows + counts[i]
        margin[0, codes[i]] += counts[i]
    _whiten(features, work[0], rows, white, whitener)
    for k in range(levels):
        margin[1, k] = np.log((margin[0, k] + 1e-3) / rows)
        root += margin[0, k] * margin[1, k]
    state, moves, changes = np.zeros((5, size)), np.zeros((MEMORY, size)), np.zeros((MEMORY, size))
    x, gradient, curvature, step, no_penalty = state[0], state[1], state[2], state[3], state[4]
    best, expected, stored = -np.inf, np.inf, 0
    for _ in range(MAX_TRIALS):
        penalty = 0.0
        for a in range(size):
            k, f = divmod(a, width)
            weights[k, f] = x[a] + step[a] + (0.0 if f else margin[1, k])
            penalty += RIDGE / 2 * (x[a] + step[a]) ** 2
        errors = np.dot(weights, white)
        likelihood = _likelihood(errors, codes, chances, work, curvature[::width])
        progress = likelihood - penalty - best
        if not progress > -1e-3:
            for a in range(size):
                step[a] /= 3
            continue
        slopes = np.dot(errors, white.T)
        for a in range(size):
            k, f = divmod(a, width)
            x[a] += step[a]
            slope, slot = slopes[k, f] + RIDGE * x[a], (stored - 1) % MEMORY
            moves[slot, a], changes[slot, a] = step[a], slope - gradient[a]
            gradient[a], curvature[a], step[a] = slope, curvature[a - f], 0.0
        active, along, direction = quasi_newton_direction(
            x, gradient, curvature, no_penalty, moves, changes, stored
        )
        best, expected, stored = likelihood - penalty, 0.0, stored + 1
        for a in range(len(active)):
            step[active[a]] = direction[a]
            expected -= along[a] * direction[a] / 2
        # Sampling noise grows with the root of the number of weights, so the tolerance does too.
        if max(expected, progress) < PRECISION / 40 * np.sqrt(size):
            break
    plain = np.zeros((levels, width))
    for a in range(size):
        k, f = divmod(a, width)
        for g in range(width):
            plain[k, g - 1] += weights[k, f] * whitener[f, g]
    return plain, chances, likelihood - root


@inner
def _whiten(
    features: np.ndarray, counts: np.ndarray, rows: float, white: np.ndarray, whitener: np.ndarray
) -> None:
    """Gram-Schmidt on a constant and the features. One that repeats those before it becomes 0."""
    for f in range(len(white)):
        row, whitener[f, f], explained, overlap = white[f], 1.0, 1e-5, np.float32(0)
        for i in range(len(row)):
            row[i] = features[f - 1, i] if f else 1.0
        for g in range(f + 1):
            other, overlap = white[g], np.float32(0)
            for i in range(len(row)):
                overlap += counts[i] * row[i] * other[i]
            overlap /= np.float32(rows)
            if g < f:
                explained += overlap**2
                for i in range(len(row)):
                    row[i] -= overlap * other[i]
                for h in range(f):
                    whitener[f, h] -= overlap * whitener[g, h]
        scale = np.float32(1 / np.sqrt(overlap) if overlap > 1e-5 * explained else 0.0)
        for i in range(len(row)):
            row[i] *= scale
        for h in range(len(white)):
            whitener[f, h] *= scale


@inner
def _likelihood(
    odds: np.ndarray, codes: np.ndarray, chances: np.ndarray, work: np.ndarray, spreads: np.ndarray
) -> float:
    """Writes the `chances`, and each level's mean curvature in `spreads`. The log-odds become
    expected less observed counts. The first row of `work` holds the counts."""
    (levels, cells), counts, largest, norm, value = odds.shape, work[0], work[1], work[2], 0.0
    for i in range(cells):
        largest[i], norm[i] = odds[0, i], 0.0
    for k in range(1, levels):
        for i in range(cells):
            largest[i] = odds[k, i] if odds[k, i] > largest[i] else largest[i]
    for k in range(levels):
        own = chances[k]
        for i in range(cells):
            own[i] = decay(largest[i] - odds[k, i])
            norm[i] += own[i]
    for i in range(cells):
        value -= counts[i] * (largest[i] + logarithm(norm[i]))
        norm[i] = np.float32(1) / norm[i]
    for k in range(levels):
        own, row, spread = chances[k], odds[k], np.float32(0)
        for i in range(cells):
            own[i] *= norm[i]
            observed = counts[i] if codes[i] == k else np.float32(0)
            value += observed * row[i]
            row[i] = counts[i] * own[i] - observed
            spread += counts[i] * own[i] * (np.float32(1) - own[i])
        spreads[k] = spread * levels / (levels - 1) + RIDGE
    return value
