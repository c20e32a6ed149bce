"""Local search over orderings. Each move is followed by repairs near it, and kept if it pays."""

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.phase2.masks import members
from castle_rit.phase2.ordering import Ordering
from castle_rit.phase2.reversal import Reversals
from castle_rit.phase2.score import TIE
from castle_rit.values.graphs import edges_of

MAX_PASSES = 6
# A shake reorders this many connected concepts.
SHAKEN = (3, 9)


def move_concepts(ordering: Ordering, tick: Tick) -> Ordering:
    """Move each concept to its best position, until none has a better one."""
    for _ in range(MAX_PASSES):
        cost = ordering.cost
        for node in ordering.order.copy():
            ordering.settle([node])
            tick("search")
        if ordering.cost > cost - TIE:
            break
    return ordering


def reverse_edges(ordering: Ordering, tick: Tick, repair: bool = True) -> Ordering:
    """Try each edge the other way round, and again wherever the graph has changed."""
    waiting = np.ones(len(ordering.order), dtype=bool)
    reversals = Reversals(ordering)
    for _ in range(MAX_PASSES):
        edges = edges_of(ordering.dag() & (waiting | waiting[:, None]))
        waiting[:] = False
        for cause, effect in edges:
            tick("search")
            if ordering.constraints.settles(cause, effect):
                continue
            if ordering.families[effect].parents >> cause & 1:
                rival = reversals.rival(cause, effect, repair)
                rival.release(effect, cause)
                if rival.cost < ordering.cost - TIE:
                    waiting[rival.around(ordering)] = True
                    ordering, reversals = rival, Reversals(rival)
    return ordering


def shake(ordering: Ordering, times: int, rng: np.random.Generator, tick: Tick) -> Ordering:
    """Shuffle small connected groups of concepts, to leave optima that no one move can."""
    for _ in range(times):
        tick("search")
        parents = ordering.parents
        group = [int(rng.integers(len(parents)))]
        for _ in range(rng.integers(*SHAKEN)):
            node = group[rng.integers(len(group))]
            near = members(parents[node]) + [
                j for j, mask in enumerate(parents) if mask >> node & 1
            ]
            if fresh := [other for other in near if other not in group]:
                group.append(fresh[rng.integers(len(fresh))])
        swap = dict(zip(group, rng.permutation(group).tolist()))
        rival = ordering.rearranged([swap.get(node, node) for node in ordering.order])
        if rival is not None:
            rival.settle(rng.permutation(rival.around(ordering)).tolist())
            if rival.cost < ordering.cost - TIE:
                ordering = rival
    return ordering
