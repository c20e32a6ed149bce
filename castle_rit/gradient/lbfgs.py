"""Orthant-wise L-BFGS (after Andrew and Gao, 2007) for f(x) + Σ l1·|x|.

Each step works on the active entries alone, those that are non-zero or whose gradient beats their
penalty, and starts from a diagonal estimate of f's curvature.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from castle_rit.kernels.descent import MEMORY, orthant_step, quasi_newton_direction

Smooth = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""x -> (f, its gradient, a positive estimate of its Hessian's diagonal)."""

# Progress is judged over this many steps, since a single one can be cut short at a kink.
WINDOW = 4
# Armijo's rule: a step shrinks by this factor until it gains this share of the linear prediction.
BACKTRACK, SUFFICIENT_DECREASE = 0.35, 1e-4
# These two only guard against a descent that never ends.
MAX_BACKTRACKS, MAX_STEPS = 30, 5000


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
        active, slope, direction = quasi_newton_direction(
            x, gradient, curvature, l1, moves, changes, stored
        )
        length = 1.0
        for _ in range(MAX_BACKTRACKS):
            trial, penalty, promised = orthant_step(x, l1, active, slope, direction, length)
            if promised < 0:
                trial_value, trial_gradient, trial_curvature = smooth(trial)
                if trial_value + penalty <= value + SUFFICIENT_DECREASE * promised:
                    break
            length *= BACKTRACK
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
