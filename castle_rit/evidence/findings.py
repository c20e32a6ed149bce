"""A graph with the evidence for each edge: the search's, or phase 1's as it is."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from castle_rit.evidence.measures import Measures
from castle_rit.evidence.residuals import EdgeTests, strength
from castle_rit.evidence.slopes import mean_slopes
from castle_rit.evidence.verdicts import Verdicts
from castle_rit.scoring.full import Fitter
from castle_rit.values.evidence import Computation, Direction, EdgeEvidence, Findings
from castle_rit.values.graphs import edges_of, parents_of
from castle_rit.values.knowledge import Constraints


def judged(
    score: Fitter,
    measures: Measures,
    verdicts: Verdicts,
    knowledge: Constraints,
    computed: Sequence[Computation],
    alpha: float,
) -> Findings:
    edges = []
    for edge, tests, size in zip(measures.edges, measures.tests, measures.by_edge.get("strength", ())):
        poor = tests.is_poor(alpha)
        if verdicts.dag.T[edge]:
            edge, tests = edge[::-1], EdgeTests(tests.backward, tests.forward)
        if verdicts.dag[edge]:
            direction: Direction = "decided" if verdicts.direction[edge] >= 1 - alpha else "undecided"
            direction = "known" if knowledge.settles(*edge) else direction
            edges.append(EdgeEvidence(*edge, size, direction, tests.forward, tests.backward, poor))
    findings = described(score, verdicts.dag, edges, measures.views, computed)
    return replace(findings, probability=verdicts.probability, confounded=verdicts.confounded)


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
