"""`orientation="pairwise"`: phase 2 of Algorithm 1 in the RIT paper.

For each edge x -> y, regress each on the other, and let H = HSIC(R_yx, y) - HSIC(R_xy, x). The
edge stays if H > 0, and is otherwise reversed, unless that would close a cycle.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.base import clone

from castle_rit._runtime.progress import Tick
from castle_rit.evidence.leads import pair_lead
from castle_rit.evidence.residuals import EdgeTests, ResidualTests, strength
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.marks import TIE
from castle_rit.search.full import FullScore
from castle_rit.values.evidence import Dependence, Direction, EdgeEvidence, Findings
from castle_rit.values.graphs import Edge, edges_of, parents_of, with_reversed
from castle_rit.values.knowledge import Constraints


def pairwise(
    score: FullScore,
    start: np.ndarray,
    knowledge: Constraints,
    regressor: Any,
    alpha: float,
    tick: Tick,
) -> Findings:
    tests = ResidualTests(score)
    dependence: dict[Edge, Dependence] = {}
    margin: dict[Edge, float] = {}
    for x, y in edges_of(start):
        tick("pairwise")
        for cause, effect in (x, y), (y, x):
            dependence[cause, effect] = tests.test(
                cause, *_regress(score, cause, effect, regressor)
            )
        margin[x, y] = dependence[y, x].hsic - dependence[x, y].hsic
        if not (_has_noise(score, x) and _has_noise(score, y)):  # the likelihood stands in
            lead = score.cost(x, (y,)) - score.cost(y, (x,))
            margin[x, y] = lead / score.design.rows if abs(lead) > TIE else 0.0

    wrong = [edge for edge in margin if margin[edge] < 0 and not knowledge.settles(*edge)]
    dag, edges = with_reversed(start, sorted(wrong, key=margin.__getitem__)), []
    for x, y in edges_of(dag):
        both = EdgeTests(
            dependence[x, y], dependence[y, x], not (_has_noise(score, x) and _has_noise(score, y))
        )
        direction = "known" if knowledge.settles(x, y) else _verdict(score, x, y, both, alpha)
        size = strength(score, x, y, parents_of(dag, y))
        edges.append(EdgeEvidence(x, y, size, direction, *both[:2], both.is_poor(alpha)))
    return Findings(dag, tuple(edges), tests.views)


def _has_noise(score: FullScore, concept: int) -> bool:
    return score.design.blocks[concept].kind in ("numeric", "vector")


def _regress(
    score: FullScore, cause: int, effect: int, regressor: Any
) -> tuple[Mechanism, np.ndarray]:
    """A fit with its residual: for numbers, the paper's plain regression on the given scale."""
    design, family = score.design, Family(score.design, effect, (cause,))
    if not _has_noise(score, effect):
        fit = score.fit(effect, (cause,))
        return fit, fit.noise()
    fit = Additive.of(family, family.regression(GIVEN))
    if regressor is None:
        return fit, fit.unscaled_noise()
    inputs, targets = (design.expand(design.lines(GIVEN, [j])) for j in (cause, effect))
    fitted = [
        np.ravel(clone(regressor, safe=False).fit(inputs.T, t).predict(inputs.T)) for t in targets
    ]
    return fit, targets - fitted


def _verdict(score: FullScore, x: int, y: int, tests: EdgeTests, alpha: float) -> Direction:
    if not _has_noise(score, y):  # a table or a logit can write any law, so a win shows nothing
        decided = False
    elif tests.is_free:
        decided = pair_lead(score, x, y, ()) > ndtri(alpha) ** 2 / 2 and not tests.is_poor(alpha)
    else:
        # Both p-values move together, so one just under the level and one just over it is no sign.
        decided = tests.forward.p_value >= alpha and tests.backward.p_value < alpha**2
    return "decided" if decided else "undecided"
