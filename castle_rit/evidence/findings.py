"""A graph with the evidence for each edge: the search's, or another step's as it is."""

import numpy as np

from castle_rit.evidence.beliefs import overruled
from castle_rit.evidence.measures import Measures
from castle_rit.evidence.residuals import EdgeTests, strength
from castle_rit.evidence.verdicts import verdicts_of, with_beliefs
from castle_rit.search.full import Fitter
from castle_rit.values.evidence import Direction, EdgeEvidence, Findings
from castle_rit.values.graphs import edges_of, parents_of
from castle_rit.values.knowledge import Constraints


def judged(measures: Measures, beliefs: np.ndarray | None, alpha: float) -> Findings:
    """`beliefs` holds the log-odds of each direction. "decided" is the data's word alone."""
    verdicts = by_data = verdicts_of(measures)
    edges, conflicts, is_decided = [], by_data.conflicts, by_data.direction >= 1 - alpha
    if beliefs is not None:
        verdicts, d = with_beliefs(by_data, measures, beliefs), len(beliefs)
        is_free = measures.knowledge.allowed.T
        conflicts += tuple(overruled(beliefs, (by_data.dag & is_decided & is_free)[:d, :d]))
    for edge, tests, size in zip(
        measures.edges, measures.tests, measures.by_edge.get("strength", ())
    ):
        poor = tests.is_poor(alpha)
        if verdicts.dag.T[edge]:
            edge, tests = edge[::-1], EdgeTests(tests.backward, tests.forward)
        if verdicts.dag[edge]:
            is_believed = verdicts.direction[edge] >= 1 - alpha
            direction: Direction = "believed" if is_believed else "undecided"
            direction = "decided" if is_decided[edge] else direction
            direction = "known" if measures.knowledge.settles(*edge) else direction
            edges.append(EdgeEvidence(*edge, size, direction, tests.forward, tests.backward, poor))
    return Findings(
        verdicts.dag,
        tuple(edges),
        measures.views,
        verdicts.probability,
        verdicts.confounded,
        conflicts,
        verdicts.holds,
        verdicts.belief_weight,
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
