"""What an effect would be if the graph were read another way."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from castle_rit.effects.adjustment import LearntGraph
from castle_rit.effects.intervals import Estimate, with_error
from castle_rit.effects.study import Study
from castle_rit.values.graphs import Edge, edges_of
from castle_rit.values.sizes import WIDE

# A reading that has less chance than this is left out.
LEAST_CHANCE = 0.05
# Graphs are drawn until they have called for so many adjustments, each of which is a regression.
ADJUSTMENTS = 2 * WIDE

Lines = Callable[[frozenset[int]], tuple[np.ndarray, np.ndarray]]
"""From what is adjusted for: each answer's estimate and error by a line; and the first's scores."""
Drawn = Sequence[tuple[frozenset[int] | None, np.ndarray]]
"""What `LearntGraph.drawn` yields."""


class Reading(NamedTuple):
    found: Sequence[Estimate]
    """One for each answer."""
    chance: float = 1.0
    turned: Sequence[Edge] = ()
    mediators: Collection[int] = ()
    """What it takes for mediators, though the graph has no edge to them."""

    def ends(self, level: float) -> np.ndarray:
        """(answers, 2). The chance that this reading is right and the truth lies beyond an end is
        one tail's. So an unlikely reading gets a narrow interval, which holds its own estimate.
        """
        tail = (1 - level) / 2
        return np.array([one.ends(tail / max(self.chance, 2 * tail)) for one in self.found])


def lines_of(study: Study, targets: Sequence[np.ndarray], always: Collection[int]) -> Lines:
    """`always` is adjusted for as well."""

    @cache
    def lines(adjusted: frozenset[int]) -> tuple[np.ndarray, np.ndarray]:
        line, found = study.line(study.strongest({*adjusted, *always})), []
        for target in reversed(targets):
            weights = line.balancing(target)
            value, scores = weights @ line.outcome, weights * line.residual
            found.append(with_error(value, line, weights, (scores, 0 * scores), study.clusterings))
        return np.array(found[::-1])[:, :2], scores

    return lines


def rival_readings(graph: LearntGraph, best: Sequence[Estimate], lines: Lines) -> list[Reading]:
    """Those that lie over a standard error from `best`, which moves as the line's estimate does."""
    chances, usual = graph.findings.probability, graph.adjusted
    assert chances is not None

    @cache
    def under(adjusted: frozenset[int] | None) -> Sequence[Estimate]:
        if adjusted is None:
            return [Estimate(0.0, 0.0)] * len(best)
        if adjusted == usual:
            return best
        return [
            own._replace(value=own.value + new[0] - old[0], error=_moved(own.error, old[1], new[1]))
            for own, old, new in zip(best, lines(usual)[0], lines(adjusted)[0])
        ]

    def mediating(concepts: frozenset[int]) -> Reading:
        """As likely as not, if they are related to the cause; and that is judged by BIC."""
        (old, old_scores), (new, new_scores) = lines(usual), lines(usual - concepts)
        chi_square = (new - old)[0, 0] ** 2 / (((new_scores - old_scores) ** 2).sum() + 1e-300)
        chance = expit((chi_square - np.log(len(old_scores))) / 2) / 2
        return Reading(under(usual - concepts), chance, mediators=concepts)

    near = frozenset(
        j
        for j in graph.possible_mediators
        if (chances + chances.T)[graph.question.cause, j] > LEAST_CHANCE
    )
    drawn, doubted = list(graph.drawn()), {near, graph.possible_mediators}
    if graph.possible_mediators:
        # The search gives some weak mediators an edge that points the wrong way, and others none.
        # So one reading takes both kinds for mediators at once.
        doubted.add(graph.possible_mediators | _sometimes_later(usual, drawn))
    readings = [mediating(concepts) for concepts in doubted if concepts]
    readings += _by_sample(graph, drawn, under)
    if graph.is_backwards:  # a cause that is read with noise looks so, and bends a straight line
        readings += [Reading(under(None)), Reading([Estimate(*line) for line in lines(usual)[0]])]
    return [
        one
        for one in readings
        if one.chance > LEAST_CHANCE
        and any(abs(new.value - old.value) > old.error for new, old in zip(one.found, best))
    ]


def _sometimes_later(usual: frozenset[int], drawn: Drawn) -> set[int]:
    """Those of the `usual` adjustment that some drawn graphs put after the cause."""
    counts = Counter(j for adjusted, _ in drawn if adjusted is not None for j in usual - adjusted)
    return {j for j, count in counts.items() if count > LEAST_CHANCE * len(drawn)}


def _by_sample(
    graph: LearntGraph, drawn: Drawn, under: Callable[[frozenset[int] | None], Sequence[Estimate]]
) -> Iterator[Reading]:
    """A reading's chance is the share of drawn graphs that move the estimate at least as far."""
    draws, distinct = [], {}
    for adjusted, turned in drawn:
        distinct[adjusted] = under(adjusted)
        draws.append((distinct[adjusted][0].value, turned))
        if len(distinct) > ADJUSTMENTS:
            break
    values, turns = map(np.array, zip(*draws))
    usual, edges = under(graph.adjusted)[0].value, edges_of(graph.dag)
    pulls = abs((values - values.mean()) @ turns) / (turns.std(axis=0) + 1e-300)
    pulls *= turns.mean(axis=0) > LEAST_CHANCE / 2
    pulling = [edges[k] for k in np.argsort(-pulls, kind="stable") if pulls[k] > pulls.max() / 2]
    for found in distinct.values():
        way = np.sign(found[0].value - usual) or 1
        yield Reading(found, float(np.mean(way * values >= way * found[0].value)), pulling)


def _moved(error: float, old: float, new: float) -> float:
    """Another adjustment's error: the line's, and whatever the estimate had beyond the line's."""
    return float(np.sqrt(new**2 + max(error**2 - old**2, 0)))
