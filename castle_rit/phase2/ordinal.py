"""The mechanism of a coarse measurement, such as a small count or an amount that is often zero.

Its noise is not additive: near the floor it is lopsided. So the additive mechanism fits it well
only as a root, and would make it the cause of its own causes.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from castle_rit.phase2.additive import Additive, Regression
from castle_rit.phase2.noise import Fit
from castle_rit.values.blocks import Block

# A column is coarse if two rows share a value this often, as if it had 33 equally common ones.
COARSE = 0.03
# Rarer values are merged into steps of about this share of the rows.
STEP_SHARE = 0.04
# Stands for an infinite threshold.
FAR = 40.0
NEWTON_STEPS = 12


def is_coarse(block: Block) -> bool:
    if not (block.is_scalar and block.is_measured):
        return False
    counts = np.unique(block.values, return_counts=True)[1]
    return len(counts) > 1 and float(counts @ (counts - 1)) > COARSE * counts.sum() ** 2


class Ordinal:
    """An ordered probit: the child is a step function of f(parents) + normal noise."""

    def __init__(self, additive: Additive) -> None:
        self._additive = additive
        self._steps: dict[int, tuple[np.ndarray, np.ndarray] | None] = {}

    def fit(self, regression: Regression) -> Fit | None:
        child, additive = regression.child, self._additive
        if child not in self._steps:
            coarse = is_coarse(additive.features.blocks[child])
            self._steps[child] = self._steps_of(child) if coarse else None
        if not regression.parents or (found := self._steps[child]) is None:
            return None
        steps, within = found
        draws, fits = np.random.default_rng([additive.seed, child]).random(len(steps)), []
        for terms, charge in additive.designs(regression):
            below, mass = _probit(additive.features.matrix[terms], steps)
            # A draw from the row's step is normal, and free of the parents, if the model is right.
            residual = ndtri(np.clip(below + draws * mass, 1e-9, 1 - 1e-9))
            fits.append(Fit(within - np.log(mass), charge, residual[None]))
        return min(fits, key=lambda fit: fit.cost)

    def _steps_of(self, child: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's step, and its loss given the step, on the additive mechanism's scale."""
        additive = self._additive
        _, index, counts = np.unique(
            additive.features.own(child)[0], return_inverse=True, return_counts=True
        )
        middles = (np.cumsum(counts) - counts / 2) / len(index)
        steps = np.unique(middles // STEP_SHARE, return_inverse=True)[1][index]
        as_root = additive.fit(additive.regression(child, 0)).losses
        return steps, as_root + np.log(np.bincount(steps) / len(steps))[steps]


def _probit(design: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's fitted probability of a lower step, and of its own, by Newton's method."""
    shares = np.bincount(steps) / len(steps)
    cuts = np.arange(len(shares) - 1)[:, None]
    # The step's two thresholds, less f(parents), are linear in the parameters.
    lower, upper = (np.vstack([steps == cuts + side, -design]) for side in (1, 0))

    def bounds(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        a = np.where(steps > 0, x @ lower, -FAR)
        b = np.where(steps < len(cuts), x @ upper, FAR)
        side = np.where(a > 0, -1.0, 1.0)  # the lower tail keeps its digits
        return a, b, np.maximum(side * (ndtr(side * b) - ndtr(side * a)), 1e-100)

    x = np.append(ndtri(np.cumsum(shares)[:-1]), np.zeros(len(design)))
    a, b, mass = bounds(x)
    for _ in range(NEWTON_STEPS):
        at_a, at_b = (np.exp(-0.5 * v**2) / np.sqrt(2 * np.pi) / mass for v in (a, b))
        scores = upper * at_b - lower * at_a
        curvature = scores @ scores.T + (upper * b * at_b) @ upper.T - (lower * a * at_a) @ lower.T
        move = np.linalg.solve(curvature + 1e-3 * np.eye(len(x)), scores.sum(axis=1))
        if move @ scores.sum(axis=1) < 0.02:
            break
        for length in 1, 0.3, 0.1, 0.0:
            trial = bounds(x + length * move)
            if np.log(trial[2]).sum() >= np.log(mass).sum():
                break
        x, (a, b, mass) = x + length * move, trial
    return ndtr(a), mass
