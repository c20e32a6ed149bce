"""Columns that others explain to more digits than a covariance matrix keeps.

At the end of a steep chain, the variance is many orders of magnitude above the noise. The edges of
such columns are found by least squares on a QR factor, which keeps twice the digits.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular

from castle_rit._runtime.threads import Workers
from castle_rit.features.design import NO_ROWS, Design
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.entropy import NOISE_FLOOR, entropy
from castle_rit.kernels.marks import PARENT
from castle_rit.search.climb import move_concepts, reverse_edges
from castle_rit.search.climber import Climber
from castle_rit.search.score import PythonScore
from castle_rit.values.graphs import topological_order
from castle_rit.values.knowledge import Constraints
from castle_rit.values.sizes import EXACT


def with_steep_edges(design: Design, constraints: Constraints, workers: Workers) -> Constraints:
    """Constraints that settle which numbers a steep one is joined to, but not which way."""
    free = constraints.allowed.sum(axis=0) > constraints.required.sum(axis=0)
    numbers = np.flatnonzero(design.is_numeric & free)
    if not 2 < len(numbers) < design.rows / 2:
        return constraints
    lines = design.lines(GIVEN, numbers.tolist())
    if np.linalg.eigvalsh(design.arrays.gram[lines][:, lines])[0] > EXACT:
        return constraints
    columns = design.expand(lines) - design.arrays.means[0, lines, None]
    factor = np.linalg.qr(columns.T / np.sqrt(design.rows), "r") + NOISE_FLOOR * np.eye(len(lines))
    precisions = (solve_triangular(factor, np.eye(len(lines))) ** 2).sum(axis=1)
    steep = precisions > 1 / EXACT
    among, everything = constraints.take(numbers), np.ones(len(numbers), dtype=bool)
    climber = Climber(_FactorScore(columns, factor, design.base_charge), among)
    ordering = climber.start(topological_order(among.required, precisions), among.required)
    ordering = move_concepts(climber, ordering, everything, workers)
    dag = reverse_edges(climber, ordering, everything, everything, workers).dag()
    allowed = constraints.allowed.copy()
    linked = constraints.linked.copy()
    cells = np.ix_(numbers, numbers)
    joined, settled = dag | dag.T, steep | steep[:, None]
    allowed[cells] &= joined | ~settled
    linked[cells] |= joined & settled & among.allowed & among.allowed.T
    return replace(constraints, allowed=allowed, linked=linked)


class _FactorScore(PythonScore):
    """The linear score of `columns`, whose covariance is `factor`ᵀ·`factor`."""

    def __init__(self, columns: np.ndarray, factor: np.ndarray, base_charge: float) -> None:
        super().__init__(len(factor))
        self._columns, self._factor, self._base_charge = columns, factor, base_charge

    def cost(self, child: int, parents: tuple[int, ...]) -> float:
        slopes = np.linalg.lstsq(self._factor[:, parents], self._factor[:, child], 1e-15)[0]
        residual = self._columns[child] - slopes @ self._columns[list(parents)]
        return entropy(residual, 0.0, 1.0, NO_ROWS, NO_ROWS) + self._base_charge * len(parents)

    def marks(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        basis = np.linalg.qr(self._factor[:, parents])[0]
        left = self._factor - basis @ (basis.T @ self._factor)
        left /= np.linalg.norm(left, axis=0) + NOISE_FLOOR
        unexplained = np.linalg.norm(left - np.outer(left[:, child], left[:, child] @ left), axis=0)
        gains = -self._columns.shape[1] * np.log(unexplained + NOISE_FLOOR)
        marks = np.zeros(len(gains), np.int8)
        best = [
            j
            for j in np.argsort(-gains, kind="stable")
            if j != child and gains[j] > self._base_charge
        ]
        marks[best] = np.maximum(50 - np.arange(len(best)), 2)
        marks[list(parents)], marks[child] = 2 * PARENT, 0
        return marks
