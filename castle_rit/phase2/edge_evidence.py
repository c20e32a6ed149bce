"""RIT's test for each edge of a graph, with the effect's other parents regressed out."""

import numpy as np

from castle_rit.evidence.hsic import hsic
from castle_rit.phase2.score import LocalScore
from castle_rit.values.evidence import Dependence, Direction, EdgeEvidence, ResidualView

# HSIC sees at most this many rows, and a plot at most that many.
HSIC_ROWS = 5000
VIEW_ROWS = 500
HSIC_RANK = 80
# The size of dependence (see `Dependence.size`) that a right model does not leave.
POOR_FIT = 0.003


class ResidualTests:
    """Tests residuals against supposed causes, and keeps a sample of each for plots."""

    def __init__(self, rows: int, seed: int) -> None:
        self._rows = np.random.default_rng(seed).permutation(rows)[:HSIC_ROWS]
        self.views: dict[tuple[int, int], ResidualView] = {}

    def test(
        self, edge: tuple[int, int], cause: np.ndarray, residual: np.ndarray, defined: bool
    ) -> Dependence:
        """Both arrays are (width, n). A discrete effect has no additive noise to test."""
        cause, residual = cause[:, self._rows], residual[:, self._rows]
        shown = (rows[0, :VIEW_ROWS].astype(np.float32) for rows in (cause, residual))
        self.views[edge] = ResidualView(*shown)
        return hsic(cause.T, residual.T, HSIC_RANK) if defined else Dependence()

    def both_ways(
        self, score: LocalScore, cause: int, effect: int, others: int
    ) -> tuple[Dependence, Dependence]:
        """Forward and backward. The noise's size may vary backwards only if it does forwards."""
        features, tests = score.additive.features, []
        additive_noise = score.fit(effect, others | 1 << cause).scale is None
        for source, target in (cause, effect), (effect, cause):
            inputs = features.own(source)
            if others and features.blocks[source].has_additive_noise:
                inputs = score.fit(source, others).unscaled
            fit = score.fit(target, others | 1 << source)
            numeric = features.blocks[target].has_additive_noise
            residual = fit.unscaled if additive_noise else fit.residual
            tests.append(self.test((source, target), inputs, residual, numeric))
        return tests[0], tests[1]


def weigh(
    edge: tuple[int, int],
    strength: float,
    direction: Direction,
    tests: tuple[Dependence, Dependence],
    alpha: float,
) -> EdgeEvidence:
    """An edge whose residuals are clearly dependent both ways is a poor fit, and not decided."""
    poor_fit = all(test.size > POOR_FIT and test.p_value < alpha for test in tests)
    if poor_fit and direction == "decided":
        direction = "undecided"
    return EdgeEvidence(*edge, strength, direction, *tests, poor_fit)
