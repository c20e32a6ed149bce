"""Tests of what a graph implies: given its parents, a concept is independent of all before it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.special import chdtrc

from castle_rit.features.design import Design
from castle_rit.fitting.family import Family
from castle_rit.fitting.interactions import Screen
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.gram import SAVING
from castle_rit.search.full import FullScore
from castle_rit.values.graphs import Edge, digraph, parents_of, topological_order
from castle_rit.values.series import left_by
from castle_rit.values.sizes import EXACT, WIDE


class Missing(NamedTuple):
    cause: int
    effect: int
    p_value: float


def implied(dag: np.ndarray, size: int, confounded: Sequence[Edge]) -> np.ndarray:
    """(earlier, later), among the first `size` nodes: the pairs that it says are independent."""
    rank = np.argsort(topological_order(dag[:size, :size]))
    pairs, graph = (rank[:, None] < rank) & ~dag[:size, :size], digraph(dag)
    graph.add_edges_from((pair, end) for pair in confounded for end in pair)
    for k, j in np.argwhere(pairs * bool(confounded)).tolist():
        pairs[k, j] = nx.is_d_separator(graph, k, j, set(parents_of(dag, j)))
    return pairs


def missing_parents(
    score: FullScore,
    child: int,
    parents: tuple[int, ...],
    candidates: np.ndarray,
    inflation: np.ndarray,
    bar: float,
) -> Iterator[Missing]:
    """The most surprising candidate; and while that is under `bar`, the next one given it.

    One missing edge shows in all the ancestors of its cause too, until it is added.
    """
    candidates = candidates.copy()
    while candidates.any():
        statistics, freedom = (x[: len(candidates)] for x in _chi_squares(score, child, parents))
        p_values = np.where(candidates, chdtrc(freedom.clip(1), statistics / inflation), 1.0)
        best = int(np.lexsort((-statistics, p_values))[0])
        yield Missing(best, child, float(p_values[best]))
        if p_values[best] >= bar:
            return
        parents, candidates[best] = tuple(sorted([*parents, best])), False


def _chi_squares(
    score: FullScore, child: int, parents: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """For each concept: a score test of its features, with a sandwich variance; and its degrees of
    freedom. Both sides lose what the parents' features explain, so a small misfit does no harm."""
    design, screen = score.design, score.design.kept(Screen)
    if parents:
        residual = score.fit(child, parents).residual()
    else:
        residual = design.expand(design.own(design.views[RANKS, child])[:WIDE])
    residual, features = screen.prepared(residual).astype(float), screen.features.astype(float)
    if parents:
        own = features[np.isin(screen.owners, parents)].reshape(-1, screen.rows)
        lines = screen.prepared(design.expand(design.lines(GIVEN, parents)))
        both = np.vstack([residual, features.reshape(-1, screen.rows)])
        both = left_by(np.vstack([own, lines]).T, both.T).T
        residual, features = both[: len(residual)], both[len(residual) :].reshape(features.shape)
    statistics, freedom = np.zeros((2, len(features)))
    for row in residual:
        terms = features * row
        spectrum, axes = np.linalg.eigh(terms @ terms.mT)
        kept = spectrum > EXACT**0.5 * screen.rows * row.var()
        statistics += (kept * np.vecmat(terms.sum(axis=2), axes) ** 2 / spectrum.clip(EXACT)).sum(1)
        freedom += kept.sum(axis=1)
    return np.bincount(screen.owners, statistics), np.bincount(screen.owners, freedom)


def violations(design: Design, dag: np.ndarray, size: int) -> int:
    """How many pairs that it says are independent would pay for an edge, by least squares."""
    pairs = implied(dag, size, ())
    savings = [
        Family(design, j, parents_of(dag, j)).offers(RANKS, design.views[RANKS, j])[:size, SAVING]
        for j in range(size)
    ]
    return int((pairs & (np.transpose(savings) > 0)).sum())
