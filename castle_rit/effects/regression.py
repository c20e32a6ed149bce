"""Weighted least squares, written as weights on the outcome, with groups' levels taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from castle_rit.kernels.charges import CURVE
from castle_rit.values.series import group_sums, two_way_levels

# Every feature gets this ridge, as a share of the rows, so that one which repeats others is idle.
LEAST_RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class FixedEffects:
    """The groupings whose levels are additive: none, the subjects, the periods, or both."""

    weights: np.ndarray
    """Each row's, with mean 1."""
    groupings: Sequence[np.ndarray] = ()

    def removed(self, columns: np.ndarray) -> np.ndarray:
        left, weights = columns.reshape(len(columns), -1), self.weights[:, None]
        if not self.groupings or not left.size:
            return columns - self.weights @ columns / len(columns)
        if len(self.groupings) == 2:
            levels = list(two_way_levels(left, weights, *self.groupings))
        else:
            levels = [
                group_sums(weights * left, *self.groupings) / group_sums(weights, *self.groupings)
            ]
        fitted = np.sum([level[rows] for level, rows in zip(levels, self.groupings)], axis=0)
        return columns - fitted.reshape(columns.shape)


class Regression:
    """`features` and `outcome` have lost their levels. `ridges` are in rows."""

    def __init__(
        self, features: np.ndarray, outcome: np.ndarray, levels: FixedEffects, ridges: np.ndarray
    ) -> None:
        self.features, self.outcome, self.levels = features, outcome, levels
        weighted = features * np.sqrt(levels.weights)[:, None]
        self.gram, self.cross = weighted.T @ weighted, (levels.weights * outcome) @ features
        self.ridges = ridges + LEAST_RIDGE * len(outcome)

    @cached_property
    def _factor(self) -> np.ndarray:
        return np.linalg.cholesky(self.gram + np.diag(self.ridges))

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        return cho_solve((self._factor, True), vectors)

    @cached_property
    def slopes(self) -> np.ndarray:
        return self.solve(self.cross)

    @cached_property
    def residual(self) -> np.ndarray:
        return self.outcome - self.features @ self.slopes

    @cached_property
    def basis(self) -> np.ndarray:
        """(rows, features): orthonormal columns that span the weighted features."""
        basis = solve_triangular(self._factor, self.features.T, lower=True).T
        return basis * np.sqrt(self.levels.weights)[:, None]

    def balancing(self, target: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """The weights nearest to `start` under which the features sum to `target`, and then 0.

        With no start, the outcome's sum under them is `target` times the slopes.
        """
        weights = self.levels.weights
        start = np.zeros(len(weights)) if start is None else self.levels.removed(start / weights)
        missing = self._padded(target) - (weights * start) @ self.features
        return weights * (start + self.features @ self.solve(missing))

    def shrinkage(self, target: np.ndarray, weights: np.ndarray) -> float:
        """The likely bias from what `weights` leave unbalanced, in deviations of the noise.

        A ridge is a normal prior on a slope.
        """
        missed = self._padded(target) - weights @ self.features
        return float(np.sqrt(missed**2 @ (1 / self.ridges)))

    def can_balance(self, target: np.ndarray) -> bool:
        """No weights can, if the other features or the levels determine the first ones."""
        missed = self.ridges * self.solve(self._padded(target))
        return bool(abs(missed).max() <= 0.01 * abs(target).max())

    def _padded(self, target: np.ndarray) -> np.ndarray:
        return np.pad(target, (0, len(self.gram) - len(target)))

    def shares(self, spans: Sequence[slice], target: np.ndarray) -> np.ndarray:
        """(spans, 2): what each span of features explains, beyond the others, of the outcome and
        of the weights that balance `target`."""
        inverse, padded = self.solve(np.eye(len(self.gram))), self._padded(target)
        both = np.column_stack([self.slopes, inverse @ padded])
        own = [(both[s] * np.linalg.solve(inverse[s, s], both[s])).sum(axis=0) for s in spans]
        parts, left = np.reshape(own, (-1, 2)), self.levels.weights @ self.residual**2
        return parts / (parts * [1, 0] + [left, padded @ both[:, 1]] + 1e-300)

    def slopes_without(self, rows: np.ndarray) -> np.ndarray:
        features = self.features[rows]
        weighted = features.T * self.levels.weights[rows]
        # A feature that only those rows have is left with no rows, and so needs a firmer ridge.
        gram = self.gram - weighted @ features + np.diag(self.ridges + 1e-3)
        return np.linalg.solve(gram, self.cross - weighted @ self.outcome[rows])

    def tune(self, blocks: Sequence[slice]) -> None:
        """Give each block of features the ridge with the greatest marginal likelihood, if that pays
        a curve's charge. Otherwise it is all but left out."""
        n, squares = len(self.outcome), self.levels.weights @ self.outcome**2

        def cost(ridges: np.ndarray) -> float:
            factor = np.linalg.cholesky(self.gram + np.diag(ridges))
            explained = (solve_triangular(factor, self.cross, lower=True) ** 2).sum()
            misfit = n * np.log(max(squares - explained, LEAST_RIDGE * squares) + 1e-300)
            return misfit + np.log(factor.diagonal() ** 2 / ridges).sum()

        blocks = [block for block in blocks if block.stop > block.start]
        for block in blocks:
            self.ridges[block] = n
        for block in blocks * 2:
            tried = np.tile(self.ridges, (8, 1))
            tried[:, block] = np.geomspace(1e-3, 100 * n, 8)[:, None]
            costs = [cost(ridges) for ridges in tried]
            self.ridges = tried[np.argmin(costs) if min(costs) < costs[-1] - 2 * CURVE else -1]
