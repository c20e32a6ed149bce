"""From a first graph to the best one: ever truer scores, each starting where the last one ended."""

from dataclasses import replace
from functools import partial

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.features.design import Design
from castle_rit.kernels.arrays import GIVEN, WIDTH
from castle_rit.kernels.moves import Ordering
from castle_rit.kernels.rows import least_squares
from castle_rit.search.climb import (
    move_concepts,
    offer_later_concepts,
    offer_parents,
    perturb,
    reverse_edges,
)
from castle_rit.search.climber import Climber
from castle_rit.search.full import FullScore
from castle_rit.search.quick import QuickScore
from castle_rit.search.refutation import unrefuted
from castle_rit.search.searched import Search, Searched
from castle_rit.search.split import SplitScore, needing_more
from castle_rit.search.synergy import synergistic_parents
from castle_rit.values.graphs import descendants, edges_of, topological_order
from castle_rit.values.knowledge import Constraints

# Where noise has a shape, single moves find the way. Normal noise leaves plateaus and false optima,
# so those concepts are perturbed this often. Categories are perturbed once, under their tables.
PERTURBATIONS = 3
# Noise is normal if Jarque and Bera's statistic is under this, which chance passes once in 20,000.
NORMAL = 20.0
# If fewer of the noises than this are normal, those are mixtures that a wrong order has made.
NORMAL_SHARE = 1 / 3


def best_graph(
    sample: Design,
    whole: Design,
    start: np.ndarray,
    hints: np.ndarray,
    constraints: Constraints,
    seed: int,
    workers: Workers,
) -> Search:
    """`hints` holds the parents that a nonlinear phase 1 found for each child."""
    free = ~constraints.is_given
    first = topological_order(start, free)
    climber = Climber(QuickScore(whole.straight()), constraints)
    linear = _explored(climber, climber.start(first, start, workers), workers)
    numbers, labels = free & ~sample.is_label, free & sample.is_label
    normal = np.array(
        [numbers[j] and _is_normal(sample, j, linear.parents(j)) for j in range(len(start))]
    )
    normal &= normal.sum() > NORMAL_SHARE * numbers.sum()
    linear, met = perturb(climber, linear, normal, PERTURBATIONS, seed, workers)
    score = SplitScore.of(sample, np.zeros_like(free))
    climber = Climber(score, constraints)
    starts = (
        climber.start(linear.order, linear.dag(), workers),
        climber.start(first, start, workers),
    )
    ordering = _explored(climber, min(starts, key=lambda ordering: ordering.cost), workers)
    # The linear score has seen neither a table's interactions nor which mechanisms shift.
    ordering, more = perturb(
        climber, ordering, labels | normal & bool(sample.regimes), 1, seed, workers
    )
    met = more if sample.regimes else met + more
    met.append(edges_of(ordering.dag()))
    sampled = _refined(Searched(score, climber, ordering), workers)
    if hints.any():
        sampled = _with_hints(sampled, hints, workers)
    search = unrefuted(Search(sampled, sampled, met, np.zeros_like(start)), workers)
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
        ordering = climber.start(topological_order(dag, ~constraints.is_given), dag)
        dag = move_concepts(climber, ordering, ~constraints.is_given, workers).dag()
    return dag


def _explored(climber: Climber, ordering: Ordering, workers: Workers) -> Ordering:
    free = ~climber.constraints.is_given
    return reverse_edges(
        climber, move_concepts(climber, ordering, free, workers), free, free, workers
    )


def _is_normal(design: Design, child: int, parents: tuple[int, ...]) -> bool:
    members = np.array(parents, dtype=np.int64)
    widths = design.arrays.spans[design.views[GIVEN, members], WIDTH]
    errors = least_squares(design.handle, GIVEN, design.views[GIVEN, child], members, widths)[-1][0]
    squares, n = errors * errors, len(errors)
    variance = squares.sum() / max(n, 1) + 1e-30
    skew, kurtosis = squares @ errors / variance**1.5, squares @ squares / variance**2 - 3 * n
    return skew**2 / 6 + kurtosis**2 / 24 < NORMAL * n


def _refined(found: Searched, workers: Workers) -> Searched:
    """Give the full score to the concepts that need it and search round them, until none does."""
    changed = free = ~found.climber.constraints.is_given
    while changed.any():
        before, full = found.ordering, found.score.full
        wanted = needing_more(full, before, changed & ~found.score.flexible, workers)
        allowed = found.climber.constraints.allowed.T & ~descendants(before.dag(), before.order)
        children = changed.nonzero()[0].tolist()
        groups = workers.map(partial(_synergy, full, before, allowed), children, "search")
        offers = [offer for offer in zip(children, groups) if offer[1]]
        wanted |= _needing_full(found, offers)
        wanted &= free & ~found.score.flexible
        found = found.widened(wanted, workers)
        ordering = offer_parents(found.climber, found.ordering, offers, workers)
        ordering = offer_later_concepts(found.climber, ordering, changed | wanted, workers)
        crowded = found.crowded()
        ordering = move_concepts(
            found.climber, ordering, wanted & ~(crowded | crowded.T).any(axis=0), workers
        )
        ordering = reverse_edges(
            found.climber, ordering, ~crowded & ~crowded.T, found.movable(), workers
        )
        found, changed = replace(found, ordering=ordering), ordering.differences(before)
    return found


def _needing_full(found: Searched, offers: list[tuple[int, list[int]]]) -> np.ndarray:
    """The families that these offers would make, unless the quick score has their table."""
    is_label = found.score.design.is_label
    wanted = np.zeros_like(is_label)
    for child, causes in offers:
        family = [child, *causes, *found.ordering.parents(child)]
        wanted[family] |= not is_label[family].all()
    return wanted


def _synergy(full: FullScore, ordering: Ordering, allowed: np.ndarray, child: int) -> list[int]:
    return synergistic_parents(full, child, ordering.parents(child), allowed[child])


def _with_hints(found: Searched, hints: np.ndarray, workers: Workers) -> Searched:
    """Offer each child its hinted parents, with the full score, if they pay under that."""
    before, full = found.ordering, found.score.full
    hints = hints & found.climber.constraints.allowed

    def offer(child: int) -> tuple[int, list[int]]:
        parents = before.parents(child)
        wider = {*parents, *hints[:, child].nonzero()[0].tolist()}
        groups = [
            tuple(sorted(wider - set(more)))
            for more in ((), before.dag()[child].nonzero()[0].tolist())
        ]
        best = min(groups, key=lambda group: full.cost(child, group))
        pays = full.cost(child, best) < full.cost(child, parents) + full.design.base_charge
        return child, [j for j in best if j not in parents and pays]

    children = (hints & ~before.dag()).any(axis=0).nonzero()[0].tolist()
    offers = [one for one in workers.map(offer, children, "search") if one[1]]
    other = found.widened(_needing_full(found, offers), workers)
    other = replace(other, ordering=offer_parents(other.climber, other.ordering, offers, workers))
    return _refined(other, workers) if other.ordering.differences(before).any() else found


def _on_all_rows(sampled: Searched, whole: Design, linear: Ordering, workers: Workers) -> Searched:
    """Every concept chooses its parents again.

    Where the sample's graph leaves the order open, the `linear` one has seen the weak edges.
    """
    score, dag = SplitScore.of(whole, sampled.score.flexible), sampled.ordering.dag()
    climber = Climber(score, sampled.climber.constraints)
    free = ~climber.constraints.is_given
    ordering = climber.start(topological_order(dag, linear.rank * free), dag, workers)
    wanted = needing_more(score.full, ordering, ~score.flexible & free, workers)
    found = Searched(score, climber, ordering).widened(wanted, workers)
    # A table with many parents may pay only on all the rows.
    movable = found.movable() & whole.is_label
    found = replace(found, ordering=move_concepts(found.climber, found.ordering, movable, workers))
    ordering = reverse_edges(found.climber, found.ordering, found.turnable(dag), movable, workers)
    return replace(found, ordering=ordering)
