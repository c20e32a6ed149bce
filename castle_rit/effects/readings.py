"""What an effect would be if the graph were read another way."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from castle_rit.effects.adjustment import LearntGraph
from castle_rit.effects.intervals import Estimate, with_error
from castle_rit.effects.study import Study
from castle_rit.values.graphs import Edge

# A reading that has less chance than this is left out.
NEAR = 0.05

Lines = Callable[[frozenset[int]], tuple[np.ndarray, np.ndarray]]
"""From what is adjusted for: each answer's estimate and error by a line; and the first's scores."""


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
    """Those that lie over a standard error from `best`, which moves as the line's estimate does.

    Each doubtful edge is turned alone, then together with all that push the estimate the same way.
    """
    chances, usual = graph.findings.probability, graph.adjusted()
    assert chances is not None
    zero = [Estimate(0.0, 0.0)] * len(best)

    def under(adjusted: frozenset[int]) -> Sequence[Estimate]:
        if adjusted == usual:
            return best
        return [
            own._replace(value=own.value + new[0] - old[0], error=_moved(own.error, old[1], new[1]))
            for own, old, new in zip(best, lines(usual)[0], lines(adjusted)[0])
        ]

    def turning(edges: list[Edge]) -> Reading:
        turns = (chances.T[edge] / (chances[edge] + chances.T[edge]) for edge in edges)
        is_zero = graph.is_backwards(edges) and not graph.is_backwards()
        return Reading(
            zero if is_zero else under(graph.adjusted(edges)), min(turns, default=1), edges
        )

    def mediating(concepts: frozenset[int], edges: list[Edge]) -> Reading:
        """As likely as not, if they are related to the cause; and that is judged by BIC."""
        adjusted = graph.adjusted(edges) - concepts
        (old, old_scores), (new, new_scores) = lines(usual), lines(adjusted)
        chi_square = (new - old)[0, 0] ** 2 / (((new_scores - old_scores) ** 2).sum() + 1e-300)
        chance = expit((chi_square - np.log(len(old_scores))) / 2) / 2
        return Reading(under(adjusted), min(chance, turning(edges).chance), edges, concepts)

    alone, (value, error, *_) = [turning([edge]) for edge in graph.doubtful], best[0]
    together = [
        [one.turned[0] for one in alone if way * (one.found[0].value - value) > error / 4]
        for way in (-1, 1)
    ]
    q = graph.question
    near = frozenset(j for j in graph.loose if (chances + chances.T)[q.cause, j] > NEAR)
    entering = [(i, j) for i, j in graph.doubtful if j == q.cause and i != q.effect]
    loose = [mediating(concepts, []) for concepts in {graph.loose, near} if concepts]
    loose += [mediating(graph.loose, entering)] if graph.loose and entering else []
    readings = [*alone, *map(turning, together), *(one for one in loose if one.chance > NEAR)]
    if graph.is_backwards():  # a cause that is read with noise looks so, and bends a straight line
        readings += [Reading(zero), Reading([Estimate(*line) for line in lines(usual)[0]])]
    return [
        one
        for one in readings
        if any(abs(new.value - old.value) > old.error for new, old in zip(one.found, best))
    ]


def _moved(error: float, old: float, new: float) -> float:
    """Another adjustment's error: the line's, and whatever the estimate had beyond the line's."""
    return float(np.sqrt(new**2 + max(error**2 - old**2, 0)))
