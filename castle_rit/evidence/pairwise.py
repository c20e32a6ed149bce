"""`orientation="pairwise"`: phase 2 of Algorithm 1 in the RIT paper.

For each edge x -> y, regress each on the other, and let H = HSIC(R_yx, y) - HSIC(R_xy, x). The
edge stays if H > 0, and is otherwise reversed, unless that would close a cycle.
"""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
from sklearn.base import clone

from castle_rit._runtime.progress import Tick
from castle_rit.evidence.findings import described
from castle_rit.evidence.residuals import ResidualTests, strength, weigh
from castle_rit.evidence.verdicts import pair_is_decided
from castle_rit.mechanisms.additive import Additive
from castle_rit.mechanisms.family import Family, Mechanism
from castle_rit.mechanisms.scales import GIVEN
from castle_rit.scoring.full import FullScore
from castle_rit.search.score import TIE
from castle_rit.values.evidence import Computation, Dependence, Direction, Findings
from castle_rit.values.graphs import digraph, edges_of, parents_of
from castle_rit.values.knowledge import Constraints

Edge = tuple[int, int]


def pairwise(
    score: FullScore,
    whole: FullScore,
    start: np.ndarray,
    knowledge: Constraints,
    computed: Sequence[Computation],
    regressor: Any,
    alpha: float,
    tick: Tick,
) -> Findings:
    """`score` is on a sample of the rows, and `whole`, which gives the slopes, on all."""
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
        if np.isnan(margin[x, y]):  # one end is categorical, and the likelihood stands in
            lead = score.cost(x, (y,)) - score.cost(y, (x,))
            margin[x, y] = lead / score.design.rows if abs(lead) > TIE else 0.0

    wrong = [edge for edge in margin if margin[edge] < 0 and not knowledge.settles(*edge)]
    dag, edges = _reverse(start, sorted(wrong, key=margin.__getitem__)), []
    for x, y in edges_of(dag):
        both = dependence[x, y], dependence[y, x]
        direction = "known" if knowledge.settles(x, y) else _verdict(score, x, y, both, alpha)
        edges.append(
            weigh((x, y), strength(score, x, y, parents_of(dag, y)), direction, both, alpha)
        )
    return described(whole, dag, edges, tests.views, computed)


def _regress(
    score: FullScore, cause: int, effect: int, regressor: Any
) -> tuple[Mechanism, np.ndarray]:
    """A fit with its residual: for numbers, the paper's plain regression on the given scale."""
    design, family = score.design, Family(score.design, effect, (cause,))
    if family.block.kind not in ("numeric", "vector"):
        fit = score.fit(effect, (cause,))
        return fit, fit.residual()
    fit = Additive.of(family, family.regression(GIVEN))
    if regressor is None:
        return fit, fit.unscaled_residual()
    inputs, targets = (design.expand(design.lines(GIVEN, [j])) for j in (cause, effect))
    fitted = [
        np.ravel(clone(regressor, safe=False).fit(inputs.T, t).predict(inputs.T)) for t in targets
    ]
    return fit, targets - fitted


def _reverse(dag: np.ndarray, edges: list[Edge]) -> np.ndarray:
    """Reverse each edge in turn if that closes no cycle. One reversal can make room for another."""
    graph = digraph(dag)
    while True:
        blocked = []
        for x, y in edges:
            graph.remove_edge(x, y)
            if nx.has_path(graph, x, y):
                graph.add_edge(x, y)
                blocked.append((x, y))
            else:
                graph.add_edge(y, x)
        if len(blocked) == len(edges):
            return nx.to_numpy_array(graph, range(len(dag))) != 0
        edges = blocked


def _verdict(
    score: FullScore, x: int, y: int, tests: tuple[Dependence, Dependence], alpha: float
) -> Direction:
    forward, backward = tests
    if np.isnan(forward.hsic):  # a table or a logit can write any law, so its winning shows nothing
        decided = False
    elif np.isnan(backward.hsic):
        decided = pair_is_decided(score, x, y, (), alpha)
    else:
        # Both p-values move together, so one just under the level and one just over it is no sign.
        decided = forward.p_value >= alpha and backward.p_value < alpha**2
    return "decided" if decided else "undecided"
