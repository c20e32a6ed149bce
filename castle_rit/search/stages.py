"""From a first graph to the best one: by linear, quick and then full scores, each from the last."""

from dataclasses import replace

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.features.design import Design
from castle_rit.kernels.arrays import GIVEN, WIDTH
from castle_rit.kernels.moves import Ordering
from castle_rit.kernels.rows import least_squares
from castle_rit.search.climb import Graph, move_concepts, perturb, reverse_edges
from castle_rit.search.climber import Climber
from castle_rit.search.quick import QuickScore
from castle_rit.search.refinement import misjudged, refined, with_hints
from castle_rit.search.refutation import unrefuted
from castle_rit.search.split import SplitScore
from castle_rit.search.state import SearchResult, SearchState
from castle_rit.values.graphs import edges_of, topological_order
from castle_rit.values.knowledge import Constraints

# Where noise has a shape, single moves find the way. Normal noise leaves plateaus and false optima,
# so those concepts are perturbed this often. Categories are perturbed once, under their tables.
PERTURBATIONS = 3
# Noise counts as normal under this statistic, which normal noise exceeds once in 20,000.
JARQUE_BERA = 20.0
# If under this share of the noises look normal, they are taken for sums that a wrong order made.
NORMAL_SHARE = 1 / 3


def best_graph(
    sample: Design,
    whole: Design,
    start: np.ndarray,
    hints: np.ndarray,
    constraints: Constraints,
    seed: int,
    workers: Workers,
) -> SearchResult:
    """`hints` holds the parents that a nonlinear phase 1 found for each child."""
    linear, normal, runners_up = _by_lines(sample, whole, start, constraints, seed, workers)
    score = SplitScore.of(sample, np.zeros_like(normal))
    climber = Climber(score, constraints)
    starts = climber.start(linear.order, linear.dag(), workers), _started(climber, start, workers)
    ordering = _explored(climber, min(starts, key=lambda ordering: ordering.cost), workers)
    # The linear score has seen neither a table's interactions nor which mechanisms shift.
    unsettled = ~constraints.is_given & sample.is_label | normal & bool(sample.regimes)
    ordering, more = perturb(climber, ordering, unsettled, 1, seed, workers)
    runners_up = [*([] if sample.regimes else runners_up), *more, edges_of(ordering.dag())]
    sampled = refined(SearchState(score, climber, ordering), workers)
    if hints.any():
        sampled = with_hints(sampled, hints, workers)
    search = unrefuted(SearchResult(sampled, sampled, runners_up, np.zeros_like(start)), workers)
    if whole is sample:
        return search
    found = _on_all_rows(search.sampled, whole, linear, workers)
    sampled = search.sampled.widened(found.score.flexible, workers).at(found.ordering, workers)
    return unrefuted(replace(search, whole=found, sampled=sampled), workers)


def rough_graph(
    design: Design, constraints: Constraints, start: np.ndarray | None, workers: Workers
) -> np.ndarray:
    """By the quick score alone, from `start` or else from the linear score's graph."""
    scores = [QuickScore(design.straight())] * (start is None) + [QuickScore.of(design)]
    dag = constraints.nearest_dag(0.0 * constraints.required, True) if start is None else start
    for score in scores:
        climber = Climber(score, constraints)
        ordering = _started(climber, dag, workers)
        dag = move_concepts(climber, ordering, ~constraints.is_given, workers).dag()
    return dag


def _by_lines(
    sample: Design,
    whole: Design,
    start: np.ndarray,
    constraints: Constraints,
    seed: int,
    workers: Workers,
) -> tuple[Ordering, np.ndarray, list[Graph]]:
    """Least squares' ordering; the concepts that it leaves a normal noise; and its runners-up."""
    climber = Climber(QuickScore(whole.straight()), constraints)
    ordering = _explored(climber, _started(climber, start, workers), workers)
    numbers = ~constraints.is_given & ~sample.is_label
    normal = numbers.copy()
    normal[numbers] = [_is_normal(sample, j, ordering.parents(j)) for j in numbers.nonzero()[0]]
    normal &= normal.sum() > NORMAL_SHARE * numbers.sum()
    ordering, runners_up = perturb(climber, ordering, normal, PERTURBATIONS, seed, workers)
    return ordering, normal, runners_up


def _started(climber: Climber, dag: np.ndarray, workers: Workers) -> Ordering:
    return climber.start(topological_order(dag, ~climber.constraints.is_given), dag, workers)


def _explored(climber: Climber, ordering: Ordering, workers: Workers) -> Ordering:
    free = ~climber.constraints.is_given
    return reverse_edges(
        climber, move_concepts(climber, ordering, free, workers), free, free, workers
    )


def _is_normal(design: Design, child: int, parents: tuple[int, ...]) -> bool:
    members = np.array(parents, dtype=np.int64)
    widths = design.arrays.spans[design.views[GIVEN, members], WIDTH]
    errors = least_squares(design.handle, GIVEN, design.views[GIVEN, child], members, widths)[-1][0]
    n = len(errors)
    errors /= np.sqrt(errors @ errors / max(n, 1) + 1e-30)
    squares = errors * errors
    skew, kurtosis = squares @ errors, squares @ squares - 3 * n
    return skew**2 / 6 + kurtosis**2 / 24 < JARQUE_BERA * n


def _on_all_rows(
    sampled: SearchState, whole: Design, linear: Ordering, workers: Workers
) -> SearchState:
    """Every concept chooses its parents again.

    Where the sample's graph leaves the order open, the `linear` one has seen the weak edges.
    """
    score, dag = SplitScore.of(whole, sampled.score.flexible), sampled.ordering.dag()
    climber = Climber(score, sampled.climber.constraints)
    ordering = climber.start(topological_order(dag, linear.rank * sampled.free), dag, workers)
    found = SearchState(score, climber, ordering)
    found = found.widened(misjudged(found, found.free, workers), workers)
    # A table with many parents may pay only on all the rows.
    movable = found.movable() & whole.is_label
    found = replace(found, ordering=move_concepts(found.climber, found.ordering, movable, workers))
    ordering = reverse_edges(found.climber, found.ordering, found.turnable(dag), movable, workers)
    return replace(found, ordering=ordering)
