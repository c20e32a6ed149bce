"""`orientation="pairwise"`: phase 2 of Algorithm 1 in the RIT paper.

For each edge x -> y, regress each on the other, and let H = HSIC(R_yx, y) - HSIC(R_xy, x). The
edge stays if H > 0, and is otherwise reversed, unless that would close a cycle.
"""

from typing import Any

import networkx as nx
import numpy as np
from sklearn.base import clone

from castle_rit.phase2.edge_evidence import ResidualTests, weigh
from castle_rit.phase2.masks import parent_masks
from castle_rit.phase2.score import TIE, LocalScore, score_without_kernels
from castle_rit.phase2.step import Task
from castle_rit.phase2.verdicts import clearly_better
from castle_rit.values.evidence import Dependence, Direction, Findings
from castle_rit.values.graphs import digraph, edges_of

Edge = tuple[int, int]


def pairwise(task: Task) -> Findings:
    score = score_without_kernels(task)
    additive = score.additive
    tests = ResidualTests(additive.features.rows, task.seed)
    dependence: dict[Edge, Dependence] = {}
    margin: dict[Edge, float] = {}
    for x, y in edges_of(task.start):
        task.tick("pairwise")
        for cause, effect in (x, y), (y, x):
            numeric = not score.flexible >> effect & 1
            residual = _residual(score, cause, effect, task.regressor if numeric else None)
            source = additive.features.own(cause)
            dependence[cause, effect] = tests.test((cause, effect), source, residual, numeric)
        margin[x, y] = dependence[y, x].hsic - dependence[x, y].hsic
        if np.isnan(margin[x, y]):
            margin[x, y] = _likelihood_margin(score, x, y)

    wrong = [edge for edge in margin if margin[edge] < 0 and not task.constraints.settles(*edge)]
    dag = _reverse(task.start, sorted(wrong, key=margin.__getitem__))

    parents, edges = parent_masks(dag), []
    for x, y in edges_of(dag):
        both = dependence[x, y], dependence[y, x]
        direction = _verdict(task, score, x, y, both)
        edges.append(weigh((x, y), score.strength(x, y, parents[y]), direction, both, task.alpha))
    return Findings(dag, tuple(edges), tests.views, additive.features.rows)


def _residual(score: LocalScore, cause: int, effect: int, regressor: Any) -> np.ndarray:
    additive = score.additive
    if score.flexible >> effect & 1:
        return score.fit(effect, 1 << cause).residual
    if regressor is None:
        return additive.residual(additive.regression(effect, 1 << cause))
    inputs = additive.features.own(cause).T
    return np.array(
        [
            target - np.ravel(clone(regressor, safe=False).fit(inputs, target).predict(inputs))
            for target in additive.features.own(effect)
        ]
    )


def _likelihood_margin(score: LocalScore, x: int, y: int) -> float:
    """Stands in for H where one end is categorical: the lead per row of x -> y."""
    lead = score.cost(y, 0) + score.cost(x, 1 << y) - score.cost(x, 0) - score.cost(y, 1 << x)
    return lead / score.additive.features.rows if abs(lead) > TIE else 0.0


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
    task: Task, score: LocalScore, x: int, y: int, tests: tuple[Dependence, Dependence]
) -> Direction:
    if task.constraints.settles(x, y):
        return "known"
    forward, backward = tests
    if np.isnan(forward.hsic + backward.hsic):
        ours, theirs = ([score.fit(a, 0), score.fit(b, 1 << a)] for a, b in ((x, y), (y, x)))
        decided = clearly_better(ours, theirs, task.alpha)
    else:
        # Both p-values move together, so one just under the level and one just over it is no sign.
        decided = forward.p_value >= task.alpha and backward.p_value < task.alpha**2
    return "decided" if decided else "undecided"
