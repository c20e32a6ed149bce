"""The pool of good graphs: for each pair, the best one that differs from ours about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.evidence.leads import SETTLED, Families, lead_of, pair_lead
from castle_rit.search.state import SearchResult, SearchState
from castle_rit.values.graphs import Edge, descendants, edges_of, parents_of

# A runner-up is scored only if it differs in at most this many concepts that have the full score.
COSTLY_FAMILIES = 4
# Among numbers, moving other concepts does not win back a reversal that costs more nats than this.
REACH = 120.0


@dataclass
class Rivals:
    """Our graph's least lead over any that reverses an edge, lacks one, or has another."""

    reversing: dict[Edge, float] = field(default_factory=dict)
    lacking: dict[Edge, float] = field(default_factory=dict)
    adding: dict[Edge, float] = field(default_factory=dict)

    def add(self, ours: Families, theirs: Families, lead: float) -> None:
        old, new = ({(j, child) for child, parents in g for j in parents} for g in (ours, theirs))
        for edge in old - new:
            if edge[::-1] in new:
                self.reversing[edge] = min(self.reversing.get(edge, lead), lead)
            else:
                self.lacking[edge] = min(self.lacking.get(edge, SETTLED), lead)
        for edge in new - old:
            if edge[::-1] not in old:
                self.adding[edge] = min(self.adding.get(edge, SETTLED), lead)


def rivals_of(search: SearchResult, edges: np.ndarray, workers: Workers) -> Rivals:
    """Each edge in the mask `edges` is reversed, even one that the knowledge directs.

    The sample judges first. All the rows judge again what it lacks or leaves in doubt, where
    that is worth its cost.
    """
    whole, sampled, rivals = search.whole, search.sampled, Rivals()
    _reverse_each(rivals, sampled, edges & sampled.ordering.dag(), sampled.movable(), workers)
    for rival in workers.map(partial(_against_runner_up, sampled), search.runners_up, "evidence"):
        if rival:
            rivals.add(*rival)
    if whole is not sampled:
        again = edges & whole.turnable(sampled.ordering.dag())
        for edge, lead in list(rivals.reversing.items()):
            again[edge] &= lead < SETTLED / 2
            if again[edge]:
                del rivals.reversing[edge]
        rivals.lacking, rivals.adding = {}, {}
        _reverse_each(rivals, whole, again, whole.movable() & whole.score.design.is_label, workers)
    if search.refuted.any():  # a rival that leads has only found a way round the refuted edge
        rivals.reversing = {edge: max(lead, 0.0) for edge, lead in rivals.reversing.items()}
    return rivals


def _reverse_each(
    rivals: Rivals, state: SearchState, edges: np.ndarray, movable: np.ndarray, workers: Workers
) -> None:
    ordering, constraints = state.ordering, state.climber.constraints
    held = descendants(constraints.required, ordering.order)
    # A concept that can have no cause never got the score that would judge one.
    crowded = state.crowded() | held | constraints.is_given[:, None]

    def reverse(edge: Edge) -> tuple[Families, Families, float]:
        cause, effect = edge
        if crowded[edge]:
            others = tuple(j for j in ordering.parents(effect) if j != cause)
            lead = pair_lead(state.score, cause, effect, others)
            return [(effect, (cause,))], [(cause, (effect,))], lead
        reach = np.inf if state.score.design.is_label[effect] else REACH
        rival = state.climber.reversed(ordering, edge, movable, reach=reach)
        changed = rival.differences(ordering).nonzero()[0].tolist()
        ours, theirs = ([(node, g.parents(node)) for node in changed] for g in (ordering, rival))
        return ours, theirs, lead_of(state.score, ours, theirs, rival.cost - ordering.cost)

    for edge, rival in zip(edges_of(edges), workers.map(reverse, edges_of(edges), "evidence")):
        if constraints.settles(*edge):  # that rival breaks the knowledge, and casts no other doubt
            rivals.reversing[edge] = rival[2]
        else:
            rivals.add(*rival)


def _against_runner_up(
    state: SearchState, edges: Sequence[Edge]
) -> tuple[Families, Families, float] | None:
    """Our families that differ from those of the graph with these edges, theirs, and our lead."""
    dag, ours = np.zeros_like(state.ordering.marks, dtype=bool), state.ordering
    dag[tuple(np.reshape(edges, (-1, 2)).astype(int).T)] = True
    changed = (dag != ours.dag()).any(axis=0).nonzero()[0].tolist()
    if not changed or state.score.flexible[changed].sum() > COSTLY_FAMILIES:
        return None
    theirs = [(node, parents_of(dag, node)) for node in changed]
    mine = [(node, ours.parents(node)) for node in changed]
    return mine, theirs, lead_of(state.score, mine, theirs)
