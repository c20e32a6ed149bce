"""Orthant-wise L-BFGS (after Andrew and Gao, 2007) for f(x) + Σ l1·|x|.

Each step works on the active entries alone, those that are non-zero or whose gradient beats their
penalty, and starts from a diagonal estimate of f's curvature.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from castle_rit._runtime.compiled import compiled

Smooth = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""x -> (f, its gradient, a positive estimate of its Hessian's diagonal)."""

MEMORY = 8
# Progress is judged over this many steps, since a single one can be cut short at a kink.
WINDOW = 4
SUFFICIENT_DECREASE = 1e-4
MAX_BACKTRACKS = 30
MAX_STEPS = 5000


def minimise(
    smooth: Smooth, x: np.ndarray, l1: np.ndarray, tolerance: float, max_steps: int = MAX_STEPS
) -> np.ndarray:
    """Descend from `x` until the objective falls by less than the share `tolerance` a step."""
    moves, changes = np.zeros((2, MEMORY, len(x)))
    stored = 0
    value, gradient, curvature = smooth(x)
    value += float(l1 @ np.abs(x))
    recent = deque([value], maxlen=WINDOW + 1)
    for _ in range(max_steps):
        active, slope, direction = _direction(x, gradient, curvature, l1, moves, changes, stored)
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            trial, penalty, promised = _step(x, l1, active, slope, direction, length)
            if promised < 0:
                trial_value, trial_gradient, trial_curvature = smooth(trial)
                if trial_value + penalty <= value + SUFFICIENT_DECREASE * promised:
                    break
            length *= 0.35
        else:
            if not stored:
                break
            stored = 0
            continue
        np.subtract(trial, x, out=moves[stored % MEMORY])
        np.subtract(trial_gradient, gradient, out=changes[stored % MEMORY])
        stored += 1
        x = trial
        value = trial_value + penalty
        gradient = trial_gradient
        curvature = trial_curvature
        recent.append(value)
        if len(recent) > WINDOW and recent[0] - value <= WINDOW * tolerance * abs(value):
            break
    return x


@compiled
def _direction(
    x: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    l1: np.ndarray,
    moves: np.ndarray,
    changes: np.ndarray,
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
def _step(
    x: np.ndarray,
    l1: np.ndarray,
    active: np.ndarray,
    slope: np.ndarray,
    direction: np.ndarray,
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
