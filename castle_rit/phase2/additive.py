"""The additive mechanism: each parent acts linearly or through a smooth curve, as the data asks."""

from dataclasses import dataclass

import numpy as np

from castle_rit.phase2 import gram
from castle_rit.phase2.charges import Charges, edge_charge
from castle_rit.phase2.features import Features
from castle_rit.phase2.masks import members
from castle_rit.phase2.noise import Fit, Noise


@dataclass(frozen=True, eq=False, slots=True)
class Regression:
    """A concept's least-squares regression on its parents' chosen features."""

    child: int
    parents: list[int]
    terms: np.ndarray
    """Rows of `Features.matrix`."""
    weights: np.ndarray
    charge: float
    gaussian_cost: float
    weakest: list[tuple[float, int]]
    """Each parent's net gain (over `Charges.caution`) with its mask, least first."""
    additions: list[int]
    """The concepts that would lower `gaussian_cost`, best first."""


class Additive:
    """One sample of rows, and the cached regressions on it that every mechanism builds on."""

    def __init__(self, features: Features, edge_penalty: float, seed: int) -> None:
        self.features, self.seed = features, seed
        self.charges = Charges.of(features.rows, len(features.blocks), edge_penalty)
        self.noise = Noise(features, self.charges, seed)
        # Judging gains on fewer rows is the same as multiplying the charges.
        self._trusted_rows = features.rows / self.charges.caution
        self._layout = (features.gram, features.starts, features.widths)
        self._cache: dict[tuple[int, int], Regression] = {}

    def regression(self, child: int, parents: int) -> Regression:
        found = self._cache.get((child, parents))
        if found is None:
            found = self._cache[child, parents] = self._regress(child, members(parents))
        return found

    def residual(self, regression: Regression) -> np.ndarray:
        fitted = regression.weights.T @ self.features.matrix[regression.terms]
        return self.features.own(regression.child) - fitted

    def fit(self, regression: Regression) -> Fit:
        return self.noise.fit(regression.child, self.residual(regression), regression.charge)

    def linear_charge(self, regression: Regression) -> float:
        """What the regression's edges would pay if all were linear."""
        widths = self.features.widths
        coefficients = widths[regression.parents] * widths[regression.child]
        return self.charges.caution * sum(edge_charge(self.charges.edge, q) for q in coefficients)

    def designs(self, regression: Regression) -> list[tuple[np.ndarray, float]]:
        """The terms and charge of the regression and, if it has curves, of its linear part.

        Least squares takes the link of a logit or probit for a curve, so those try both.
        """
        designs = [(regression.terms, regression.charge)]
        linear = self.features.linear(regression.parents)
        if len(linear) < len(regression.terms):
            designs.append((linear, self.linear_charge(regression)))
        return designs

    def gains_for(self, regression: Regression, white: np.ndarray, single: float) -> np.ndarray:
        """Each concept's gain in explaining the whitened rows `white`, beyond the regression."""
        features = self.features
        terms, factor = gram.cholesky(features.gram, regression.terms)
        cross = white @ features.matrix.T / features.rows
        if len(terms):
            used = features.gram[terms]
            cross -= np.linalg.solve(used[:, terms], cross[:, terms].T).T @ used
        gains = gram.addition_gains(*self._layout, terms, factor, cross, self._trusted_rows, single)
        gains[[regression.child, *regression.parents]] = -np.inf
        return gains

    def _regress(self, child: int, parents: list[int]) -> Regression:
        matrix, starts, widths = self._layout
        n, single, nodes = self._trusted_rows, self.charges.edge, np.array(parents, dtype=np.int64)
        sizes, gains, charges = gram.choose_terms(*self._layout, child, nodes, n, single)
        terms, factor = gram.cholesky(matrix, gram.term_rows(starts, nodes, sizes))
        weights, log_det, cross = gram.regress(matrix, terms, factor, starts[child], widths[child])
        offers = gram.addition_gains(*self._layout, terms, factor, cross, n, single)
        offers[[child, *parents]] = -np.inf
        charge = self.charges.caution * sum(charges.tolist())
        cost = self.features.rows / 2 * log_det + charge
        weakest = sorted(zip(gains.tolist(), [1 << parent for parent in parents]))
        return Regression(child, parents, terms, weights, charge, cost, weakest, ranked(offers))


def ranked(gains: np.ndarray) -> list[int]:
    """The positions of the positive gains, largest first."""
    positive = (gains > 0).nonzero()[0]
    return positive[(-gains[positive]).argsort(kind="stable")].tolist()
