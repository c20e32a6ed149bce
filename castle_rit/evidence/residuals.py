"""RIT's test for each edge of a graph, with the effect's other parents regressed out."""

from typing import NamedTuple

import numpy as np

from castle_rit.evidence.binning import spelt
from castle_rit.evidence.hsic import hsic
from castle_rit.fitting.family import Mechanism
from castle_rit.kernels.arrays import RANKS
from castle_rit.search.full import Fitter, losses
from castle_rit.values.evidence import Dependence, ResidualView
from castle_rit.values.sizes import WIDE

# The size of dependence (see `Dependence.size`) that a right model does not leave.
POOR_FIT = 0.003
# A categorical effect is tested against the cause together with this many of its other parents.
TESTED_PARENTS = 2


class EdgeTests(NamedTuple):
    forward: Dependence = Dependence()
    backward: Dependence = Dependence()
    is_free: bool = False
    """Whether the backward model could write any law, so that its fitting says nothing."""

    def is_poor(self, alpha: float) -> bool:
        """Whether the residual clearly depends on the cause, and turning the edge is no cure."""
        tests = [self.forward] if self.is_free else [self.forward, self.backward]
        return all(test.size > POOR_FIT and test.p_value < alpha for test in tests)


class ResidualTests:
    """Tests residuals against supposed causes, and keeps each one's counts for plots."""

    def __init__(self, score: Fitter) -> None:
        self._score = score
        self.views: dict[tuple[int, int], ResidualView] = {}

    def test(
        self, source: int, fit: Mechanism, residual: np.ndarray, others: tuple[int, ...] = ()
    ) -> Dependence:
        """Of `residual`, which `fit` left, against what `others` leave of `source`."""
        design = self._score.design
        version = design.views[fit.regression.view, source]
        block, scale = design.blocks[source], design.versions[version].scale
        if block.kind == "categorical":  # the view shows its first indicator
            scale = f"{spelt(block, block.levels[1])} on the right"
        theirs = (
            self._score.fit(source, others) if others and design.versions[version].axes else None
        )
        if theirs and theirs.has_noise:
            scale, cause = theirs.scale, theirs.unscaled_noise()
        else:
            cause = design.expand(design.own(version)[:WIDE])
        if others and not fit.has_noise:  # a logit bends to any one cause, and fails only jointly
            lines = [design.own(design.views[RANKS, j])[0] for j in others[:TESTED_PARENTS]]
            cause = np.vstack([cause / (np.nanstd(cause) + 1e-30), design.expand(np.array(lines))])
        seen = ~np.isnan(cause[0] + residual[0]) & design.seen([source, fit.family.child])
        cause, residual = cause[:, seen], residual[:, seen]
        self.views[source, fit.family.child] = ResidualView(
            ResidualView.binned(cause[0], residual[0]), scale, fit.scale
        )
        # Rows that depend on each other are thinned to as many as they are worth.
        rows = slice(
            int(seen.sum() / max(design.inflation[source, fit.family.child] * seen.mean(), 1))
        )
        return hsic(cause[:, rows].T, residual[:, rows].T) if rows.stop > 2 else Dependence()

    def one_way(self, cause: int, effect: int, others: tuple[int, ...]) -> EdgeTests:
        fit = self._score.fit(effect, tuple(sorted((*others, cause))))
        return EdgeTests(self.test(cause, fit, fit.noise()), is_free=True)

    def both_ways(self, cause: int, effect: int, others: tuple[int, ...]) -> EdgeTests:
        """The noise's size may vary backwards only if it does forwards."""
        forward = self._score.fit(effect, tuple(sorted((*others, cause))))
        backward = self._score.fit(cause, tuple(sorted((*others, effect))))
        varies = forward.spread_varies
        ahead = self.test(cause, forward, forward.noise(), others)
        residual = (
            backward.noise() if varies or not backward.has_noise else backward.unscaled_noise()
        )
        behind = self.test(effect, backward, residual, others)
        return EdgeTests(ahead, behind, not (forward.has_noise and backward.has_noise))


def strength(score: Fitter, cause: int, effect: int, parents: tuple[int, ...]) -> float:
    """The gain per row from one of the `parents` of `effect`, before its charge."""
    others = tuple(j for j in parents if j != cause)
    return max(0.0, float(np.mean(losses(score, effect, others) - losses(score, effect, parents))))
