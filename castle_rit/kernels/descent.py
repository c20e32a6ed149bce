"""The steps of orthant-wise L-BFGS, and when the iterative fits of a likelihood stop."""

import numpy as np

from castle_rit.kernels.compiling import compiled
from castle_rit.kernels.signatures import Indices, Matrix, Vector

# L-BFGS estimates the curvature from this many past steps.
MEMORY = 8
# A fit stops once its next step is expected to gain under this many nats, or after so many trials.
PRECISION, MAX_TRIALS = 0.5, 60


@compiled
def quasi_newton_direction(
    x: Vector,
    gradient: Vector,
    curvature: Vector,
    l1: Vector,
    moves: Matrix,
    changes: Matrix,
    stored: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The active entries, the objective's slope along them, and the quasi-Newton direction."""
    active, slope = np.empty(len(x), np.int64), np.empty(len(x))
    size = 0
    for i in range(len(x)):
        if x[i] != 0 or abs(gradient[i]) > l1[i]:
            positive = x[i] > 0 or (x[i] == 0 and gradient[i] < 0)
            active[size], slope[size] = i, gradient[i] + (l1[i] if positive else -l1[i])
            size += 1
    pairs = min(stored, MEMORY)
    s, y, q = np.empty((pairs, size)), np.empty((pairs, size)), np.empty(size)
    inverse_sy, alpha = np.zeros(pairs), np.zeros(pairs)
    for a in range(size):
        q[a] = -slope[a]
    scale = 0.0
    for k in range(pairs):  # newest first
        slot = (stored - 1 - k) % MEMORY
        sy = sq = yy = 0.0
        for a in range(size):
            s[k, a], y[k, a] = moves[slot, active[a]], changes[slot, active[a]]
            sy += s[k, a] * y[k, a]
            sq += s[k, a] * q[a]
            yy += y[k, a] ** 2 / curvature[active[a]]
        if sy > 1e-10 * yy:
            scale = scale or sy / yy
            inverse_sy[k], alpha[k] = 1 / sy, sq / sy
            for a in range(size):
                q[a] -= alpha[k] * y[k, a]
    for a in range(size):
        q[a] *= (scale or 1.0) / curvature[active[a]]
    for k in range(pairs - 1, -1, -1):
        yq = 0.0
        for a in range(size):
            yq += y[k, a] * q[a]
        for a in range(size):
            q[a] += (alpha[k] - inverse_sy[k] * yq) * s[k, a]
    return active[:size], slope[:size], q


@compiled
def orthant_step(
    x: Vector,
    l1: Vector,
    active: Indices,
    slope: Vector,
    direction: Vector,
    length: float,
) -> tuple[np.ndarray, float, float]:
    """The point reached, with penalised entries stopped at zero; its penalty; the linear change."""
    trial = x.copy()
    penalty = promised = 0.0
    for a in range(len(active)):
        i = active[a]
        trial[i] += length * direction[a]
        if l1[i] > 0 and trial[i] * (x[i] or -slope[a]) < 0:
            trial[i] = 0.0
        penalty += l1[i] * abs(trial[i])
        promised += slope[a] * (trial[i] - x[i])
    return trial, penalty, promised
