"""Nyström regression with the kernel 1/sqrt(1 + ‖metric·(a - b)‖²), beside a line."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from castle_rit.models.regressions import Surface, kernel_between

# The ridge is a power of this ratio times the rows, within these bounds on the power.
RIDGE_RATIO = 4.0
RIDGE_POWERS = range(-12, 3)
# Centres are rounded to this many deviations, so that a fitted surface holds no row.
CENTRE_STEP = 0.25


def log_det(rows: np.ndarray) -> float:
    """Of the rows' second moments."""
    return float(np.linalg.slogdet(rows @ rows.T / rows.shape[1] + 1e-20 * np.eye(len(rows)))[1])


class KernelRidge:
    """`cost` is the negative log marginal likelihood, and `occam` its part that is not the fit.

    Each row is multiplied by its `precision`, the inverse of its noise's relative spread. The
    centres are the first rows, on a grid. The search for the best ridge starts at `power`.
    """

    def __init__(
        self,
        inputs: np.ndarray,
        own: np.ndarray,
        precision: np.ndarray,
        metric: np.ndarray,
        count: int,
        power: int,
    ) -> None:
        width, n = own.shape
        self._inputs, self.metric = inputs, metric
        self._centres = (metric @ (inputs[:, :count] / CENTRE_STEP).round() * CENTRE_STEP).T
        kernel = kernel_between(self._centres, metric @ inputs)
        self._kernel = kernel[:, ::2].copy()
        prior = n * (kernel_between(self._centres, self._centres.T) + 1e-5 * np.eye(count))
        kernel *= precision
        line, own = np.vstack([precision, inputs * precision]), own * precision
        projector = np.linalg.inv(line @ line.T + 1e-9 * np.eye(len(line)))
        straight = own @ line.T @ projector
        target = own - straight @ line
        whitener = np.linalg.inv(np.linalg.cholesky(target @ target.T / n + 1e-20 * np.eye(width)))
        slopes, loadings = np.split(kernel @ np.vstack([line, target]).T, [len(line)], axis=1)
        gram = kernel @ kernel.T - slopes @ projector @ slopes.T
        prior_size = np.log(dpotrf(prior)[0].diagonal()).sum()

        def solved(power: int) -> tuple[float, float, np.ndarray, np.ndarray]:
            root, failed = dpotrf(gram + RIDGE_RATIO**power * prior, overwrite_a=True)
            if failed or power not in RIDGE_POWERS:
                return np.inf, 0.0, np.eye(count), 0 * loadings
            half = dtrtrs(root, loadings, trans=1)[0]
            white = half @ whitener.T
            sign, left = np.linalg.slogdet(np.eye(width) - white.T @ white / n)
            occam = (
                np.log(root.diagonal()).sum() - prior_size - count / 2 * power * np.log(RIDGE_RATIO)
            )
            return n / 2 * left + width * occam if sign > 0 else np.inf, width * occam, root, half

        best, self.power = solved(power), power
        for way in 1, -1:
            while (other := solved(self.power + way))[0] < best[0]:
                best, self.power = other, self.power + way
            if self.power != power:
                break
        self._weights = dtrtrs(best[2], best[3])[0]
        self._white_weights = self._weights @ whitener.T
        self._line = straight - self._weights.T @ slopes @ projector
        residual = own - self._weights.T @ kernel - self._line @ line
        self.surface = Surface(metric, self._centres, self._weights, self._line)
        self.residual = residual / precision
        self.straight_cost = n / 2 * log_det(target)
        self.cost = self.straight_cost + best[0]
        self.occam = self.cost - n / 2 * log_det(residual)

    def stretched(self) -> np.ndarray:
        """A metric that is long where the fit is flat, at the same spread."""
        points, kernel = self.metric @ self._inputs[:, ::2], self._kernel
        outer, cubes = np.zeros((len(points),) * 2), kernel * kernel * kernel
        for weights in self._white_weights.T:
            gradient = (self._centres.T * weights) @ cubes - points * (weights @ cubes)
            gradient -= gradient.mean(axis=1, keepdims=True)
            outer += gradient @ gradient.T
        spectrum, vectors = np.linalg.eigh(outer)
        turn = (vectors * (np.maximum(spectrum, 0) + 1e-30) ** 0.25).T
        spread = points.var(axis=1).sum() / (turn @ points).var(axis=1).sum()
        return turn @ self.metric * np.sqrt(spread)
