"""Local search: moves are tried in turn, and each is kept if it pays.

Threads try the next moves ahead of their turn. What they did from an ordering that has since been
bettered is done again, now from the cache, so the result is that of one thread.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.kernels.families import TRIES
from castle_rit.kernels.marks import TIE, WITH_ANOTHER
from castle_rit.kernels.moves import Ordering
from castle_rit.search.climber import Climber
from castle_rit.values.graphs import descendants, edges_of

Graph = list[tuple[int, int]]
Offer = tuple[int, list[int]]
"""A child, and a group of further parents to try it with."""

# A small graph is quick to search, so it gets at least this many rounds divided by its size.
SMALL_GRAPH = 60
# So many graphs are kept as rivals, if they are within so many nats of the best.
POOL = 20
POOL_NATS = 8.0


def move_concepts(
    climber: Climber, ordering: Ordering, nodes: np.ndarray, workers: Workers
) -> Ordering:
    """Move each concept in the mask `nodes` to its best position."""
    waiting = ordering.order[nodes[ordering.order]].tolist()
    return _climb(
        lambda state, node: climber.settled(state, node, nodes), ordering, waiting, workers
    )


def reverse_edges(
    climber: Climber, ordering: Ordering, pairs: np.ndarray, movable: np.ndarray, workers: Workers
) -> Ordering:
    """Try the edges in the mask `pairs` the other way round, and again where the graph changes.

    An edge that its equivalence class leaves open gains nothing by itself, but may let those
    concepts in the mask `movable` that it upsets find better places.
    """

    def attempt(state: Ordering, edge: tuple[int, int]) -> Ordering:
        if state.marks.T[edge] >= 0:
            return state
        return climber.reversed(state, edge, movable & climber.reversible(state)[edge], True)

    nodes, pairs = np.ones(climber.size, dtype=bool), pairs & climber.constraints.allowed.T
    while nodes.any():
        edges = edges_of(ordering.dag() & (nodes | nodes[:, None]) & pairs)
        ordering, before = _climb(attempt, ordering, edges, workers), ordering
        nodes = ordering.differences(before)
    return ordering


def offer_parents(
    climber: Climber, ordering: Ordering, offers: Sequence[Offer], workers: Workers
) -> Ordering:
    return _climb(lambda state, offer: climber.offered(state, *offer), ordering, offers, workers)


def offer_later_concepts(
    climber: Climber, ordering: Ordering, nodes: np.ndarray, workers: Workers
) -> Ordering:
    """Try each of `nodes` with the concepts that it has marked, and that only the order denies it.

    Such a cause comes forward with its ancestors, where no single move would pay.
    """
    denied = (ordering.rank > ordering.rank[:, None]) & climber.constraints.allowed.T
    marks = ordering.marks * (denied & ~descendants(ordering.dag(), ordering.order))
    offers = [
        (child, [j])
        for child in nodes.nonzero()[0].tolist()
        for j in np.argsort(-marks[child], kind="stable")[:TRIES].tolist()
        if marks[child, j] > WITH_ANOTHER
    ]
    return offer_parents(climber, ordering, offers, workers)


def perturb(
    climber: Climber,
    ordering: Ordering,
    nodes: np.ndarray,
    rounds: int,
    seed: int,
    workers: Workers,
) -> tuple[Ordering, list[Graph]]:
    """Shuffle a small group round each of `nodes`, to leave optima that no one move can.

    That is done `rounds` times, and again wherever it has paid. Also returns the runners-up.
    """
    rng, pool = np.random.default_rng(seed), dict[float, Graph]()

    def keep(rival: Ordering) -> None:
        if rival.cost < ordering.cost + POOL_NATS and (key := round(rival.cost, 2)) not in pool:
            pool[key] = edges_of(rival.dag())

    waiting = np.repeat(nodes.nonzero()[0], max(rounds, SMALL_GRAPH // len(nodes)))
    while len(waiting):
        seeds = rng.integers(2**62, size=len(waiting)).tolist()
        moves, before = list(zip(rng.permutation(waiting).tolist(), seeds)), ordering
        ordering = _climb(
            lambda state, move: climber.perturbed(state, *move), ordering, moves, workers, keep
        )
        waiting = np.repeat((ordering.differences(before) & nodes).nonzero()[0], rounds)
    return ordering, [
        pool[cost] for cost in sorted(pool)[:POOL] if cost < ordering.cost + POOL_NATS
    ]


def _climb[Move](
    attempt: Callable[[Ordering, Move], Ordering],
    ordering: Ordering,
    moves: Sequence[Move],
    workers: Workers,
    keep: Callable[[Ordering], None] = lambda rival: None,
) -> Ordering:
    done = 0
    while done < len(moves):
        bar = ordering.cost - TIE
        with closing(workers.map(partial(attempt, ordering), moves[done:], "search")) as rivals:
            for rival in rivals:
                done += 1
                keep(rival)
                if rival.cost < bar:
                    ordering = rival
                    break
    return ordering
