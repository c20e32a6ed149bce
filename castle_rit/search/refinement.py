"""Gives the full score to the concepts that need it, and searches round them until none does."""

from dataclasses import replace
from functools import partial

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.features.versions import is_stepped
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.families import TRIES
from castle_rit.kernels.marks import TIE, UNPROMISING
from castle_rit.search.climb import (
    Offer,
    move_concepts,
    offer_later_concepts,
    offer_parents,
    reverse_edges,
)
from castle_rit.search.state import SearchState
from castle_rit.search.synergy import synergistic_parents
from castle_rit.values.graphs import descendants


def refined(found: SearchState, workers: Workers) -> SearchState:
    changed = found.free
    while changed.any():
        before, was_flexible = found.ordering, found.score.flexible
        offers = _synergies(found, changed, workers)
        found = found.widened(
            misjudged(found, changed, workers) | _families(found, offers), workers
        )
        climber, newly_flexible = found.climber, found.score.flexible & ~was_flexible
        ordering = offer_parents(climber, found.ordering, offers, workers)
        ordering = offer_later_concepts(climber, ordering, changed | newly_flexible, workers)
        crowded = found.crowded() | found.crowded().T
        ordering = move_concepts(climber, ordering, newly_flexible & ~crowded.any(axis=0), workers)
        ordering = reverse_edges(climber, ordering, ~crowded, found.movable(), workers)
        found, changed = replace(found, ordering=ordering), ordering.differences(before)
    return found


def with_hints(found: SearchState, hints: np.ndarray, workers: Workers) -> SearchState:
    """Offer each child its hinted parents, with the full score, if they pay under that."""
    before, full, dag = found.ordering, found.score.full, found.ordering.dag()
    hints = hints & found.climber.constraints.allowed

    def offer(child: int) -> Offer:
        parents, wider = before.parents(child), (dag | hints)[:, child]
        groups = (tuple(mask.nonzero()[0].tolist()) for mask in (wider, wider & ~dag[child]))
        best = min(groups, key=partial(full.cost, child))
        pays = full.cost(child, best) < full.cost(child, parents) + full.design.base_charge
        return child, [j for j in best if j not in parents and pays]

    children = (hints & ~dag).any(axis=0).nonzero()[0].tolist()
    offers = [one for one in workers.map(offer, children, "search") if one[1]]
    other = found.widened(_families(found, offers), workers)
    other = replace(other, ordering=offer_parents(other.climber, other.ordering, offers, workers))
    return refined(other, workers) if other.ordering.differences(before).any() else found


def misjudged(found: SearchState, nodes: np.ndarray, workers: Workers) -> np.ndarray:
    """Those of `nodes` that the quick score misjudges, with the concepts that their edges reach."""
    full, ordering = found.score.full, found.ordering
    design, dag = full.design, ordering.dag()

    def reached(child: int) -> list[int]:
        block, parents = design.blocks[child], ordering.parents(child)
        effects = dag[child].nonzero()[0].tolist()
        family = [child, *parents, *effects]
        if block.kind == "categorical":
            return [] if design.is_label[family].all() else family
        if block.kind not in ("numeric", "vector") or (
            block.is_scalar and is_stepped(design.version(GIVEN, child))
        ):
            return family
        cost, marks = full.cost(child, parents), full.marks(child, parents)
        if cost < ordering.costs[child] - TIE:
            return family
        # Only what least squares has not offered already.
        new = np.flatnonzero((marks > 0) & (ordering.marks[child] == UNPROMISING))
        candidates = new[np.argsort(-marks[new], kind="stable")][:TRIES].tolist()
        # A vector's axes are arbitrary, so a curve along one direction of it is not additive in
        # them, and the additive search may have turned that edge round.
        candidates += [j for j in effects if design.blocks[j].kind == "vector"]
        for j in candidates:
            wider = tuple(sorted({*parents, j}))
            if full.cost(child, wider) < cost - TIE:
                if not full.fit(child, wider).is_quick:
                    return [*family, j]
                if ordering.marks[child, j] == UNPROMISING:
                    return [child]
        return []

    wanted, children = np.zeros_like(nodes), np.flatnonzero(nodes & ~found.score.flexible)
    for members in workers.map(reached, children.tolist(), "search"):
        wanted[members] = True
    return wanted


def _synergies(found: SearchState, nodes: np.ndarray, workers: Workers) -> list[Offer]:
    ordering = found.ordering
    allowed = found.climber.constraints.allowed.T & ~descendants(ordering.dag(), ordering.order)

    def offer(child: int) -> Offer:
        parents = ordering.parents(child)
        return child, synergistic_parents(found.score.full, child, parents, allowed[child])

    return [one for one in workers.map(offer, nodes.nonzero()[0].tolist(), "search") if one[1]]


def _families(found: SearchState, offers: list[Offer]) -> np.ndarray:
    """The members of the families that these offers would make, but for tables of categories."""
    is_label = found.score.design.is_label
    members = np.zeros_like(is_label)
    for child, causes in offers:
        family = [child, *causes, *found.ordering.parents(child)]
        members[family] |= not is_label[family].all()
    return members
