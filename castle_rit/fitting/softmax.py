"""The maximum-likelihood weights of a multinomial logit."""

import numpy as np
from scipy.special import xlogy

from castle_rit.fitting.newton import maximise
from castle_rit.gradient.lbfgs import minimise
from castle_rit.kernels.tables import PRECISION

# Keeps the weights finite where a level is ruled out, at a cost of about a nat.
RIDGE = 0.01
# With more weights than this, a Hessian costs more than the steps that it saves.
NEWTON_WEIGHTS = 80
# A Hessian only steers, so it is estimated from at most this many cells.
HESSIAN_CELLS = 20_000
# Features are whitened in place, this many cells at a time, so a long table holds them only once.
CHUNK_CELLS = 50_000


def fit_softmax(features: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """From (terms, cells) and (levels, cells): the weights, intercept first; chances; the gain."""
    problem = _Whitened(features, counts)
    size = problem.prior[1:].size
    if size <= NEWTON_WEIGHTS:  # against the first level, which fixes the Hessian's null space
        x, value, chances = maximise(problem.likelihood, problem.derivatives, np.zeros(size))
    else:
        zeros = np.zeros(problem.prior.size)
        # Sampling noise grows with the root of the weights, and so may the error.
        tolerance = PRECISION * np.sqrt(size) / 20 / problem.rows
        x = minimise(problem.loss, zeros, zeros, tolerance, max_steps=40)
        value, chances = problem.likelihood(x)
    weights = problem.weights(x)
    slopes = weights[:, 1:] @ problem.whitener
    weights = np.column_stack([weights[:, 0] - slopes @ problem.means, slopes])
    return weights, chances, value + RIDGE / 2 * x @ x - problem.root


class _Whitened:
    """The likelihood on uncorrelated features, in single precision. `x` is added to the margin."""

    def __init__(self, features: np.ndarray, counts: np.ndarray) -> None:
        counts, margin = counts.astype(np.float32), counts.sum(axis=1)
        self.totals, self.rows = counts.sum(axis=0), float(margin.sum())
        self.root = float(xlogy(margin, margin / self.rows).sum())
        self.means = features @ self.totals / self.rows
        self.design = np.ones((len(features) + 1, len(self.totals)), np.float32)
        centred = np.subtract(features, self.means[:, None], self.design[1:], dtype=np.float32)
        parts = [slice(at, at + CHUNK_CELLS) for at in range(0, len(self.totals), CHUNK_CELLS)]
        sums = [(centred[:, part] * self.totals[part]) @ centred[:, part].T for part in parts]
        covariance = np.sum(sums, axis=0, dtype=float) / self.rows
        scales = (np.diag(covariance) + 1e-12) ** -0.5
        spectrum, vectors = np.linalg.eigh(covariance * scales * scales[:, None])
        kept = spectrum > 1e-5
        self.whitener = (vectors[:, kept] / spectrum[kept] ** 0.5).T * scales
        self.design = self.design[: kept.sum() + 1]
        for part in parts:
            self.design[1:, part] = self.whitener.astype(np.float32) @ centred[:, part]
        self.observed = (counts @ self.design.T).astype(float)
        self.counts, shares = counts, (margin + 0.01) / self.rows
        self.prior = np.zeros(self.observed.shape)
        self.prior[:, 0] = np.log(shares)
        self.diagonal = np.repeat(self.rows * shares * (1 - shares), len(self.design)).clip(RIDGE)

    def weights(self, x: np.ndarray) -> np.ndarray:
        weights = self.prior.copy()
        weights.ravel()[-len(x) :] += x
        return weights

    def likelihood(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        odds = self.weights(x).astype(np.float32) @ self.design
        odds -= odds.max(axis=0)
        value = np.einsum("lc,lc->c", odds, self.counts)
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        norm = odds.sum(axis=0)
        odds /= norm
        value -= self.totals * np.log(norm)
        return float(value.sum(dtype=float) - RIDGE / 2 * x @ x), odds

    def gradient(self, x: np.ndarray, chances: np.ndarray) -> np.ndarray:
        expected = (chances * self.totals) @ self.design.T
        return (self.observed - expected).ravel()[-len(x) :] - RIDGE * x

    def derivatives(self, x: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        step = 1 + len(self.totals) // HESSIAN_CELLS
        design, some = np.ascontiguousarray(self.design[:, ::step]), chances[1:, ::step]
        totals, width = step * self.totals[::step], len(design)
        curvature = np.zeros((len(x), len(x)))
        if len(some) > 1:
            products = ((some * np.sqrt(totals))[:, None] * design).reshape(len(x), -1)
            curvature -= products @ products.T
        for k, own in enumerate(some):
            block = slice(k * width, (k + 1) * width)
            curvature[block, block] = (design * (totals * own * (1 - own))) @ design.T
        curvature.flat[:: len(x) + 1] += RIDGE + 1e-7 * self.rows
        return self.gradient(x, chances), curvature

    def loss(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Offset by the rows, which makes a relative tolerance about an absolute one."""
        value, chances = self.likelihood(x)
        return self.rows - value, -self.gradient(x, chances), self.diagonal
