"""The joint mechanism: a low-rank kernel regression on all parents at once, for interactions."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular

from castle_rit.mechanisms.additive import Additive
from castle_rit.mechanisms.charges import CURVE
from castle_rit.mechanisms.design import Inputs
from castle_rit.mechanisms.family import Family, Mechanism
from castle_rit.mechanisms.interactions import interaction_share

# Kernel centres: this many for each input column, within this bound.
CENTRES_PER_COLUMN = 30
MAX_CENTRES = 120
# The squared length scale of the first fit, for each input column.
LENGTH = 2.0
RIDGES = np.logspace(-7, 1, 17)
# With more input columns than this, the centres are too far apart to follow anything.
MAX_COLUMNS = 8
# A fit is tried if pairs of parents explain this share of what the additive mechanism leaves.
WORTH = 0.01


class Joint(Additive):
    """child = line(parents) + f(parents) + noise, charged by the marginal likelihood of f.

    A first fit uses a round kernel. Its gradients then show which directions matter, and a second
    fit stretches the kernel to match, so that a weak or linear parent does not blur the others.
    """

    def __init__(
        self, base: Additive, ridge: "_KernelRidge", lines: np.ndarray, charge: float
    ) -> None:
        vars(self).update({name: value for name, value in vars(base).items() if name != "_noise"})
        self.terms, self._ridge = lines, ridge
        self.errors, self.charge = ridge.residual, charge + ridge.occam
        self.cost = self._total_cost()

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if not isinstance(best, Additive) or not family.parents:
            return
        design, n = family.design, best.own.shape[1]
        lines = design.lines(best.regression.view, family.parents)
        k = len(lines)
        if not 1 < k <= min(MAX_COLUMNS, n / 20):
            return
        if interaction_share(family, best.unscaled_residual()) < WORTH:
            return
        inputs, charge = (
            design.expand(lines, best.rows),
            CURVE + family.straight_charge(len(best.own)),
        )
        count = min(CENTRES_PER_COLUMN * k, MAX_CENTRES, n // 5)
        centres = np.random.default_rng(0).choice(n, count, replace=False)
        metric = np.diag(1 / (inputs.std(axis=1) + 1e-9)) / np.sqrt(LENGTH * k)
        ridge = _KernelRidge(inputs, metric, centres, best.own)
        bar = n / 2 * _log_det(best.errors) + best.charge - charge
        shaping = 0.0
        for _ in range(2):
            if ridge.cost > bar + 2 * design.single + (ridge.straight_cost - bar) / 4:
                return
            refined = _KernelRidge(inputs, ridge.stretched(), centres, best.own)
            gain = ridge.cost + shaping - refined.cost - design.parameter * k
            if gain > 0:
                ridge, shaping = refined, design.parameter * k
            if gain < 5 * design.single:
                break
        if ridge.cost + shaping < bar:
            yield cls(best, ridge, lines, charge + shaping)

    def locations(self, inputs: Inputs) -> np.ndarray:
        design = self.family.design
        return self._ridge.predict(
            design.expand(self.terms, of=design.encoded(self.regression.view, inputs))
        )


def _log_det(rows: np.ndarray) -> float:
    return float(np.linalg.slogdet(rows @ rows.T / rows.shape[1] + 1e-20 * np.eye(len(rows)))[1])


class _KernelRidge:
    """Nyström regression with the kernel 1/sqrt(1 + ‖metric·(a - b)‖²), beside a line."""

    def __init__(
        self, inputs: np.ndarray, metric: np.ndarray, centres: np.ndarray, own: np.ndarray
    ) -> None:
        width, n = own.shape
        self._inputs, self._metric, self._centres = inputs, metric, (metric @ inputs[:, centres]).T
        self._kernel = kernel = self._kernel_at(inputs)
        line = np.vstack([np.ones(n), inputs])
        projector = np.linalg.pinv(line @ line.T, 1e-12, hermitian=True)
        target = own - own @ line.T @ projector @ line
        root = np.linalg.cholesky(kernel[:, centres] + 1e-7 * np.eye(len(centres)))
        inverse_root = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
        slopes = kernel @ line.T
        gram = kernel @ kernel.T - slopes @ projector @ slopes.T
        spectrum, vectors = np.linalg.eigh(inverse_root @ gram @ inverse_root.T)
        spectrum, basis = np.maximum(spectrum, 0), inverse_root.T @ vectors
        whitener = np.linalg.inv(np.linalg.cholesky(target @ target.T / n + 1e-20 * np.eye(width)))
        loadings = basis.T @ (kernel @ target.T)
        white = loadings @ whitener.T

        shrunk = spectrum + n * RIDGES[:, None]
        sign, log_left = np.linalg.slogdet(np.eye(width) - (white.T / shrunk[:, None]) @ white / n)
        occam = width / 2 * np.log(shrunk / (n * RIDGES[:, None])).sum(axis=1)
        self.straight_cost = n / 2 * _log_det(target)
        costs = np.where(sign > 0, self.straight_cost + n / 2 * log_left + occam, np.inf)
        chosen = int(np.argmin(costs))
        self._weights = basis @ (loadings / shrunk[chosen, :, None])
        self._white_weights = self._weights @ whitener.T
        rest = own - self._weights.T @ kernel
        self._line = rest @ line.T @ projector
        self.residual = rest - self._line @ line
        self.cost = float(costs[chosen])
        self.occam = self.cost - n / 2 * _log_det(self.residual)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        line = self._line[:, :1] + self._line[:, 1:] @ inputs
        return line + self._weights.T @ self._kernel_at(inputs)

    def stretched(self) -> np.ndarray:
        """A metric that is long where the fit is flat, at the same spread."""
        some = slice(None, None, max(1, self._inputs.shape[1] // 500))
        points, cubes = self._metric @ self._inputs[:, some], self._kernel[:, some] ** 3
        outer = np.zeros((len(points),) * 2)
        for weights in self._white_weights.T:
            gradient = (self._centres.T * weights) @ cubes - points * (weights @ cubes)
            gradient -= gradient.mean(axis=1, keepdims=True)
            outer += gradient @ gradient.T
        spectrum, vectors = np.linalg.eigh(outer)
        turn = (vectors * (np.maximum(spectrum, 0) + 1e-30) ** 0.25).T
        return (
            turn
            @ self._metric
            * np.sqrt(points.var(axis=1).sum() / (turn @ points).var(axis=1).sum())
        )

    def _kernel_at(self, inputs: np.ndarray) -> np.ndarray:
        points, centres = self._metric @ inputs, self._centres
        kernel = np.column_stack(
            [-2 * centres, (centres**2).sum(axis=1) + 1, np.ones(len(centres))]
        )
        kernel = kernel @ np.vstack([points, np.ones(points.shape[1]), (points**2).sum(axis=0)])
        return np.reciprocal(np.sqrt(kernel, out=kernel), out=kernel)
