"""From a first graph to the best one: ever truer scores, each starting where the last one ended."""

from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.mechanisms.design import Design
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.quick import QuickScore
from castle_rit.scoring.split import SplitScore, needing_more
from castle_rit.search.climb import move_concepts, reverse_edges, shake
from castle_rit.search.climber import Climber
from castle_rit.search.moves import Ordering
from castle_rit.values.blocks import subsample
from castle_rit.values.graphs import topological_order
from castle_rit.values.knowledge import Constraints

# The wide exploration sees this many rows. The last stage always sees all.
EXPLORING_ROWS = 2500
# Shakes for each concept under the straight score, and under the quick one.
SHAKES = (3, 1)


@dataclass(frozen=True, eq=False)
class Searched:
    score: FullScore
    climber: Climber
    ordering: Ordering
    repairs: bool
    """Whether a rival graph is worth searching round."""


def best_graph(
    design: Design, start: np.ndarray, constraints: Constraints, seed: int, workers: Workers
) -> Searched:
    short, everything = design, np.ones(len(start), dtype=bool)
    if design.rows > EXPLORING_ROWS:
        blocks = subsample(design.blocks, EXPLORING_ROWS, seed)
        short = Design(blocks, design.edge_penalty, design.reluctance)

    def explored(climber: Climber, ordering: Ordering, shakes: int) -> Ordering:
        ordering = move_concepts(climber, ordering, everything, workers)
        ordering = reverse_edges(climber, ordering, everything, False, workers)
        return shake(climber, ordering, everything, shakes, seed, workers)

    first = topological_order(start)
    climber = Climber(QuickScore(design.straight()), constraints)
    linear = explored(climber, climber.start(first, start), SHAKES[0])
    climber = Climber(QuickScore(short.arrays), constraints)
    starts = climber.start(linear.order, linear.dag()), climber.start(first, start)
    ordering = explored(climber, min(starts, key=lambda ordering: ordering.cost), SHAKES[1])

    score = SplitScore(QuickScore(short.arrays), FullScore(short), ~everything)
    score, climber, ordering = _refined(score, climber, ordering, True, workers)
    if short is not design:
        score = SplitScore(QuickScore(design.arrays), FullScore(design), score.flexible)
        climber = Climber(score, constraints)
        ordering = climber.start(ordering.order, ordering.dag())
        score, climber, ordering = _refined(score, climber, ordering, False, workers)
    return Searched(score.full.restricted(score.flexible), climber, ordering, short is design)


def _refined(
    score: SplitScore, climber: Climber, ordering: Ordering, moving: bool, workers: Workers
) -> tuple[SplitScore, Climber, Ordering]:
    """Give the full score to the concepts that need it and search round them, until none does."""
    changed = fresh = np.ones(len(score.flexible), dtype=bool)
    while changed.any():
        wanted = needing_more(score.full, ordering, changed & ~score.flexible, workers)
        score, before = score.widened(wanted), ordering
        climber = climber.rescored(score)
        ordering = climber.start(ordering.order, ordering.dag())
        if moving:
            ordering = move_concepts(climber, ordering, wanted, workers)
        ordering = reverse_edges(climber, ordering, fresh | wanted, moving and not wanted.any(), workers)
        changed, fresh = ordering.differences(before), ~fresh & fresh
    return score, climber, ordering
