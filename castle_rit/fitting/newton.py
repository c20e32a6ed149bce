"""Newton's method with a line search, for the likelihoods that have no closed form."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from castle_rit.kernels.tables import MAX_TRIALS, PRECISION

State = TypeVar("State")


def maximise(
    likelihood: Callable[[np.ndarray], tuple[float, State]],
    derivatives: Callable[[np.ndarray, State], tuple[np.ndarray, np.ndarray]],
    x: np.ndarray,
) -> tuple[np.ndarray, float, State]:
    """The last point tried with success, the maximum, and what `likelihood` kept of that point.

    `derivatives` gives the gradient, and a positive definite negative Hessian.
    """
    (value, state), length = likelihood(x), 0.0
    for _ in range(MAX_TRIALS):
        if not length:
            gradient, curvature = derivatives(x, state)
            move, length = np.linalg.solve(curvature, gradient), 1.0
            if (promise := move @ gradient / 2) < PRECISION:
                return x, value + promise, state
        trial = likelihood(x + length * move)
        if trial[0] > value:
            x, (value, state), length = x + length * move, trial, 0.0
        elif (length := length / 4) * promise < PRECISION / 10:
            break
    return x, value, state
