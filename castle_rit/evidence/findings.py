"""A graph with the evidence for each edge: the search's, or phase 1's as it is."""

from collections.abc import Iterable, Sequence

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.evidence.residuals import ResidualTests, strength, weigh
from castle_rit.evidence.slopes import mean_slopes
from castle_rit.evidence.units import break_ties
from castle_rit.evidence.verdicts import doubtful_edges
from castle_rit.scoring.full import Fitter
from castle_rit.scoring.stages import Searched
from castle_rit.values.evidence import Computation, Dependence, Direction, EdgeEvidence, Findings
from castle_rit.values.graphs import edges_of, parents_of
from castle_rit.values.knowledge import Constraints


def judged(
    searched: Searched,
    sampled: Searched,
    knowledge: Constraints,
    computed: Sequence[Computation],
    alpha: float,
    workers: Workers,
) -> Findings:
    """The evidence comes from the graph before its ties were broken, so units do not affect it."""
    score, found = searched.score, searched.ordering.dag()
    doubtful = doubtful_edges(searched, sampled, alpha, workers)
    dag, tests = break_ties(found, doubtful, score.design), ResidualTests(sampled.score)
    formulas = {computation.child for computation in computed}

    def evidence(turned: tuple[int, int]) -> EdgeEvidence:
        cause, effect = edge = turned[1], turned[0]
        parents = parents_of(found, effect)
        direction: Direction = "undecided" if doubtful[edge] else "decided"
        both = tests.both_ways(cause, effect, tuple(j for j in parents if j != cause))
        if effect in formulas:  # any column of a formula can be worked out from the others
            direction, both = "undecided", (Dependence(), Dependence())
        if knowledge.settles(cause, effect):
            direction = "known"
        if not dag[edge]:
            edge, both = turned, both[::-1]
        witness = sampled if sampled.ordering.marks[effect, cause] < 0 else searched
        return weigh(edge, strength(witness.score, cause, effect, parents), direction, both, alpha)

    edges = list(workers.map(evidence, edges_of(found.T), "evidence"))
    return described(score, dag, edges, tests.views, computed)


def untested(
    score: Fitter, dag: np.ndarray, knowledge: Constraints, computed: Sequence[Computation]
) -> Findings:
    edges = [
        EdgeEvidence(
            cause,
            effect,
            strength(score, cause, effect, parents_of(dag, effect)),
            "known" if knowledge.settles(cause, effect) else "undecided",
        )
        for effect, cause in edges_of(dag.T)
    ]
    return described(score, dag, edges, {}, computed)


def described(
    score: Fitter,
    dag: np.ndarray,
    edges: Iterable[EdgeEvidence],
    views: dict,
    computed: Sequence[Computation],
) -> Findings:
    """With what each concept's mechanism says: its slopes, its scale, and if it leaves no doubt."""
    slopes, scales = np.zeros(dag.shape), [""] * len(dag)
    known = {computation.child: computation for computation in computed}
    for child in dag.any(axis=0).nonzero()[0].tolist():
        fit = score.fit(child, parents := parents_of(dag, child))
        slopes[parents, child], scales[child] = mean_slopes(fit), fit.scale
        if fit.is_exact:
            known.setdefault(child, Computation(child, parents, "function"))
    return Findings(dag, tuple(edges), views, slopes, tuple(scales), tuple(known.values()))
