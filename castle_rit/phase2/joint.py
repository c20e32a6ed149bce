"""The joint mechanism: a low-rank kernel regression on all parents at once, for interactions."""

from math import inf

import numpy as np
from scipy.linalg import solve_triangular

from castle_rit.phase2.additive import Additive, Regression
from castle_rit.phase2.charges import CURVE
from castle_rit.phase2.noise import Fit, whitening

# Kernel centres: this many for each input column, within these bounds.
CENTRES_PER_COLUMN = 30
MAX_CENTRES = 120
# The squared length scale of the first fit, for each input column.
LENGTH = 2.0
RIDGES = np.logspace(-7, 1, 17)
# A first fit is refined only if it gets three quarters of the additive mechanism's gain over a
# linear one, less this many nats.
PROMISING = 10.0


class Joint:
    """child = linear(parents) + f(parents) + noise, charged by the marginal likelihood of f.

    A first fit uses a round kernel. Its gradients then show which directions matter, and a second
    fit stretches the kernel to match, so that a weak or linear parent does not blur the others.
    """

    def __init__(self, additive: Additive) -> None:
        self._additive = additive
        self._draws = np.random.default_rng(additive.seed).permutation(additive.features.rows)

    def fit(self, regression: Regression, bar: float = inf) -> Fit | None:
        """None unless its Gaussian cost beats both the additive mechanism's and `bar`."""
        features, charges = self._additive.features, self._additive.charges
        child, n = regression.child, features.rows
        inputs = features.matrix[features.linear(regression.parents)]
        k = len(inputs)
        if not features.blocks[child].has_additive_noise or not 0 < k < n / 20:
            return None
        spectrum, vectors = np.linalg.eigh(inputs @ inputs.T)
        linear = (vectors / np.sqrt(np.maximum(spectrum, 1e-8 * n))).T @ inputs
        target = features.own(child) - features.own(child) @ linear.T @ linear
        fixed = CURVE + self._additive.linear_charge(regression)
        centres = self._draws[: min(CENTRES_PER_COLUMN * k, MAX_CENTRES, n // 5)]
        best = _KernelRidge(inputs / np.sqrt(LENGTH * k), centres, linear, target, fixed)
        bar = min(bar, regression.gaussian_cost)
        straight = n / 2 * whitening(target)[1] + fixed
        if best.cost > straight - CURVE or best.cost > bar + PROMISING + (straight - bar) / 4:
            return None
        if k > 1:
            shaped = fixed + charges.parameter * k
            for _ in range(2):
                refined = _KernelRidge(best.stretched(), centres, linear, target, shaped)
                gain = best.cost - refined.cost
                best = refined if gain > 0 else best
                if gain < 3 * PROMISING:
                    break
        if best.cost > bar:
            return None
        return self._additive.noise.fit(child, best.residual, best.charge)


class _KernelRidge:
    """Nyström regression of `target` with the kernel 1/sqrt(1 + ‖a - b‖²), beside `linear`."""

    def __init__(
        self,
        points: np.ndarray,
        centres: np.ndarray,
        linear: np.ndarray,
        target: np.ndarray,
        charge: float,
    ) -> None:
        width, n = target.shape
        self._points, self._centres = points, points[:, centres].T
        norms = np.einsum("kn,kn->n", points, points)
        kernel = np.column_stack([-2 * self._centres, norms[centres] + 1, np.ones(len(centres))])
        kernel = kernel @ np.vstack([points, np.ones(n), norms])
        np.reciprocal(np.sqrt(kernel, out=kernel), out=kernel)
        self._kernel = kernel
        root = np.linalg.cholesky(kernel[:, centres] + 1e-7 * np.eye(len(centres)))
        inverse_root = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
        means, slopes = kernel.mean(axis=1), kernel @ linear.T
        gram = kernel @ kernel.T - n * np.outer(means, means) - slopes @ slopes.T
        spectrum, vectors = np.linalg.eigh(inverse_root @ gram @ inverse_root.T)
        spectrum, basis = np.maximum(spectrum, 0), inverse_root.T @ vectors
        whitener, log_det = whitening(target)
        loadings = basis.T @ (kernel @ target.T)
        white = loadings @ whitener.T

        shrunk = spectrum + n * RIDGES[:, None]
        left = np.eye(width) - (white.T / shrunk[:, None]) @ white / n
        sign, log_left = np.linalg.slogdet(left)
        occam = width / 2 * np.log(shrunk / (n * RIDGES[:, None])).sum(axis=1)
        costs = np.where(sign > 0, n / 2 * (log_det + log_left) + occam, np.inf)
        chosen = int(np.argmin(costs))
        self._weights = basis @ (loadings / shrunk[chosen, :, None])
        self._white_weights = self._weights @ whitener.T
        fitted = self._weights.T @ kernel - (means @ self._weights)[:, None]
        self.residual = target - fitted + self._weights.T @ slopes @ linear
        self.cost = float(costs[chosen]) + charge
        self.charge = self.cost - n / 2 * whitening(self.residual)[1]

    def stretched(self) -> np.ndarray:
        """The points under a metric that is long where the fit is flat, at the same spread."""
        points, cubes = self._points[:, :500], self._kernel[:, :500] ** 3
        outer = np.zeros((len(points),) * 2)
        for weights in self._white_weights.T:
            gradient = (self._centres.T * weights) @ cubes - points * (weights @ cubes)
            gradient -= gradient.mean(axis=1, keepdims=True)
            outer += gradient @ gradient.T
        spectrum, vectors = np.linalg.eigh(outer)
        moved = (vectors * (np.maximum(spectrum, 0) + 1e-30) ** 0.25).T @ self._points
        return moved * np.sqrt(np.sum(self._points**2) / np.sum(moved**2))
