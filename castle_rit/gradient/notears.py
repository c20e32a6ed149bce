"""NOTEARS for any smooth model: its loss plus λ1·|weights|, subject to h = 0."""

from typing import Protocol

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule, dual_ascent
from castle_rit.gradient.lbfgs import MAX_STEPS, minimise
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.kernels.notears import add_constraint, summed_squares

# Two standardised columns explain each other equally well, and descent from there shrinks both
# weights to nothing. Tilting one direction by this share at each round leaves that saddle.
TILT = 0.02


class Model(Protocol):
    """A loss over a flat vector that starts with the graph's weights, as (effect, term, cause)."""

    terms: int
    """How many weights lead from one column to another."""
    start: np.ndarray
    tolerance: float
    """The relative decrease a step at which descent may stop."""

    def loss(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, its gradient and a positive diagonal of curvature, each in a new array."""


def solve(
    model: Model,
    problem: Problem,
    lambda1: float,
    schedule: Schedule,
    tick: Tick,
    steps: int = MAX_STEPS,
) -> Solution:
    """Each round of descent takes at most `steps`."""
    p = len(problem.free)

    def weights(vector: np.ndarray) -> np.ndarray:
        return vector[: p * model.terms * p].reshape(p, model.terms, p)

    x, l1 = model.start.copy(), np.zeros(len(model.start))
    weights(x)[:] *= problem.free[:, None]
    weights(l1)[:] = lambda1
    tilt = 1 - TILT * np.tri(p).T[:, None]

    def descend(rho: float, alpha: float) -> float:
        nonlocal x

        def lagrangian(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            w = weights(point)
            h, slope = problem.acyclicity(summed_squares(w))
            loss, gradient, curvature = model.loss(point)
            pull, slope = rho * h + alpha, np.ascontiguousarray(slope)
            add_constraint(w, slope, pull, problem.free, weights(gradient), weights(curvature))
            return loss + (0.5 * rho * h + alpha) * h, gradient, curvature

        weights(x)[:] *= tilt
        with np.errstate(over="ignore", invalid="ignore"):  # such a trial step is just rejected
            x = minimise(lagrangian, x, l1, model.tolerance, steps)
        return problem.acyclicity(summed_squares(weights(x)))[0]

    h = dual_ascent(descend, schedule, tick)
    found = weights(x)[:, 0] if model.terms == 1 else np.sqrt(summed_squares(weights(x)))
    return Solution(found.T, h, h <= schedule.h_tol)
