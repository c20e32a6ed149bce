"""From a first graph to the best one: ever truer scores, each starting where the last one ended."""

from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.mechanisms.design import Design
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.quick import QuickScore
from castle_rit.search.climb import move_concepts, reverse_edges, shake
from castle_rit.search.climber import Climber
from castle_rit.search.moves import Ordering
from castle_rit.values.blocks import subsample
from castle_rit.values.graphs import topological_order
from castle_rit.values.knowledge import Constraints

# The wide exploration sees this many rows. The last stage always sees all.
EXPLORING_ROWS = 2500
# Shakes for each concept under the straight score and the quick one, and of how many concepts at
# least and at most.
SHAKES = (10, 3)
SHAKEN_CONCEPTS = (20, 150)


@dataclass(frozen=True, eq=False)
class Searched:
    score: FullScore
    climber: Climber
    ordering: Ordering
    repairs: bool
    """Whether a rival graph is worth searching round."""


def best_graph(
    design: Design, start: np.ndarray, constraints: Constraints, seed: int, tick: Tick
) -> Searched:
    rng, size = np.random.default_rng(seed), len(start)
    short = design
    if design.rows > EXPLORING_ROWS:
        short = Design(
            subsample(design.blocks, EXPLORING_ROWS, seed), design.edge_penalty, design.reluctance
        )
    everywhere = np.ones((size, size), dtype=bool)

    def explored(climber: Climber, ordering: Ordering, shakes: int) -> Ordering:
        ordering = move_concepts(climber, ordering, ordering.order.tolist(), tick)
        ordering = reverse_edges(climber, ordering, everywhere, True, tick)
        seeds = rng.integers(2**62, size=shakes * int(np.clip(size, *SHAKEN_CONCEPTS)))
        shaken = shake(climber, ordering, seeds.tolist(), tick)
        return reverse_edges(climber, shaken, _around(shaken, ordering), True, tick)

    first = topological_order(start)
    straight = Climber(QuickScore(design.straight()), constraints)
    linear = explored(straight, straight.start(first, start), SHAKES[0])
    quick = Climber(QuickScore(short.arrays), constraints)
    starts = quick.start(linear.order, linear.dag()), quick.start(first, start)
    ordering = explored(quick, min(starts, key=lambda ordering: ordering.cost), SHAKES[1])

    score = FullScore(short)
    climber = Climber(score, constraints)
    ordering = explored(climber, climber.start(ordering.order, ordering.dag()), 0)
    if short is not design:
        score = FullScore(design)
        climber, rough = Climber(score, constraints), ordering
        ordering = climber.start(rough.order, rough.dag())
        ordering = reverse_edges(climber, ordering, everywhere, False, tick)
    return Searched(score, climber, ordering, short is design)


def _around(one: Ordering, other: Ordering) -> np.ndarray:
    changed = (one.dag() != other.dag()).any(axis=0)
    return changed | changed[:, None]
