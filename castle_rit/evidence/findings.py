"""A graph with the evidence for each edge: the search's, or another step's as it is."""

import numpy as np

from castle_rit.evidence.measures import Measures
from castle_rit.evidence.residuals import EdgeTests, strength
from castle_rit.evidence.verdicts import Verdicts
from castle_rit.search.full import Fitter
from castle_rit.values.evidence import Direction, EdgeEvidence, Findings
from castle_rit.values.graphs import edges_of, parents_of
from castle_rit.values.knowledge import Constraints


def judged(measures: Measures, verdicts: Verdicts, alpha: float) -> Findings:
    edges = []
    for edge, tests, size in zip(
        measures.edges, measures.tests, measures.by_edge.get("strength", ())
    ):
        poor = tests.is_poor(alpha)
        if verdicts.dag.T[edge]:
            edge, tests = edge[::-1], EdgeTests(tests.backward, tests.forward)
        if verdicts.dag[edge]:
            direction: Direction = (
                "decided" if verdicts.direction[edge] >= 1 - alpha else "undecided"
            )
            direction = "known" if measures.knowledge.settles(*edge) else direction
            edges.append(EdgeEvidence(*edge, size, direction, tests.forward, tests.backward, poor))
    return Findings(
        verdicts.dag,
        tuple(edges),
        measures.views,
        verdicts.probability,
        verdicts.confounded,
        verdicts.conflicts,
    )


def edges_without_tests(
    score: Fitter, dag: np.ndarray, shown: np.ndarray, knowledge: Constraints
) -> tuple[EdgeEvidence, ...]:
    """The evidence for those edges of `dag` that are in the mask `shown`."""
    return tuple(
        EdgeEvidence(
            cause,
            effect,
            strength(score, cause, effect, parents_of(dag, effect)),
            "known" if knowledge.settles(cause, effect) else "undecided",
        )
        for effect, cause in edges_of((dag & shown).T)
    )
