"""Local search: moves are tried in turn, and each is kept if it pays."""

from collections.abc import Iterable

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.search.climber import Climber
from castle_rit.search.moves import Ordering
from castle_rit.search.score import TIE
from castle_rit.values.graphs import edges_of, reversible_edges


def move_concepts(
    climber: Climber, ordering: Ordering, nodes: Iterable[int], tick: Tick
) -> Ordering:
    """Move each of `nodes` to its best position."""
    for node in nodes:
        tick("search")
        ordering = climber.settled(ordering, [node])
    return ordering


def reverse_edges(
    climber: Climber, ordering: Ordering, waiting: np.ndarray, repair: bool, tick: Tick
) -> Ordering:
    """Try the `waiting` edges the other way round, and again wherever the graph has changed."""
    reversible = reversible_edges(ordering.dag())
    while edges := edges_of(ordering.dag() & waiting & climber.constraints.allowed.T):
        changed = np.zeros(climber.size, dtype=bool)
        for cause, effect in edges:
            tick("search")
            if ordering.marks[effect, cause] < 0:
                rival = climber.reversed(ordering, (cause, effect), reversible, repair, True)
                if rival.cost < ordering.cost - TIE:
                    changed |= (rival.dag() != ordering.dag()).any(axis=0)
                    ordering, reversible = rival, reversible_edges(rival.dag())
        waiting = changed | changed[:, None]
    return ordering


def shake(climber: Climber, ordering: Ordering, seeds: Iterable[int], tick: Tick) -> Ordering:
    """Shuffle small groups of concepts, to leave optima that no one move can.

    A tie is kept too, which walks through an equivalence class to where a move pays.
    """
    for seed in seeds:
        tick("search")
        rival = climber.shaken(ordering, seed)
        if rival.cost < ordering.cost + TIE:
            ordering = rival
    return ordering
