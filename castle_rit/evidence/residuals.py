"""RIT's test for each edge of a graph, with the effect's other parents regressed out."""

import numpy as np

from castle_rit.evidence.hsic import hsic
from castle_rit.mechanisms.family import Mechanism
from castle_rit.scoring.full import Fitter, losses
from castle_rit.values.evidence import Dependence, Direction, EdgeEvidence, ResidualView

# A plot shows at most this many rows.
VIEW_ROWS = 500
# The size of dependence (see `Dependence.size`) that a right model does not leave.
POOR_FIT = 0.003
# A category is tested by the indicators of this many of its levels.
TESTED_LEVELS = 32


class ResidualTests:
    """Tests residuals against supposed causes, and keeps a sample of each for plots."""

    def __init__(self, score: Fitter) -> None:
        self._score = score
        self.views: dict[tuple[int, int], ResidualView] = {}

    def test(
        self, source: int, fit: Mechanism, residual: np.ndarray, others: tuple[int, ...] = ()
    ) -> Dependence:
        """Of `residual`, which `fit` left, against what `others` leave of `source`."""
        design = self._score.design
        version = design.views[fit.regression.view, source]
        scale, cause = (
            design.versions[version].scale,
            design.expand(design.own(version)[:TESTED_LEVELS]),
        )
        if (
            others
            and design.versions[version].axes
            and (theirs := self._score.fit(source, others)).has_noise
        ):
            scale, cause = theirs.scale, theirs.unscaled_residual()
        seen = ~np.isnan(cause[0] + residual[0])
        cause, residual = cause[:, seen], residual[:, seen]
        shown = (_standard(rows[0, :VIEW_ROWS]) for rows in (cause, residual))
        self.views[source, fit.family.child] = ResidualView(*shown, scale, fit.scale)  # type: ignore[call-arg]
        return hsic(cause.T, residual.T) if fit.has_noise and seen.sum() > 2 else Dependence()

    def both_ways(
        self, cause: int, effect: int, others: tuple[int, ...]
    ) -> tuple[Dependence, Dependence]:
        """Forward and backward. The noise's size may vary backwards only if it does forwards."""
        forward = self._score.fit(effect, tuple(sorted((*others, cause))))
        backward = self._score.fit(cause, tuple(sorted((*others, effect))))
        residual = backward.residual() if forward.spread_varies else backward.unscaled_residual()
        return self.test(cause, forward, forward.residual(), others), self.test(
            effect, backward, residual, others
        )


def _standard(row: np.ndarray) -> np.ndarray:
    return ((row - row.mean()) / (row.std() or 1.0) if len(row) else row).astype(np.float32)


def strength(score: Fitter, cause: int, effect: int, parents: tuple[int, ...]) -> float:
    """The gain per row from one of the `parents` of `effect`, before its charge."""
    others = tuple(j for j in parents if j != cause)
    return max(0.0, float(np.mean(losses(score, effect, others) - losses(score, effect, parents))))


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
