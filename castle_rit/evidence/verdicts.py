"""Which directions the data settles."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.special import ndtri

from castle_rit._runtime.threads import Workers
from castle_rit.scoring.full import Fitter, losses
from castle_rit.scoring.stages import Searched
from castle_rit.search.moves import Ordering
from castle_rit.values.graphs import edges_of

Families = Sequence[tuple[int, tuple[int, ...]]]
Losses = Callable[[int, tuple[int, ...]], np.ndarray]


def clearly_better(losses: Losses, lead: float, ours: Families, theirs: Families, alpha: float) -> bool:
    """Vuong's test: is our `lead` in cost beyond the sampling noise of the row-by-row differences?

    Where the two fit alike the noise vanishes, and the lead must pass a likelihood-ratio bar.
    """
    z = -ndtri(alpha / 2)
    if not lead > z * z / 2:
        return False
    differences = np.sum([losses(*b) - losses(*a) for a, b in zip(ours, theirs)], axis=0)
    return lead > z * np.sqrt(len(differences)) * differences.std()


def pair_is_decided(score: Fitter, cause: int, effect: int, others: tuple[int, ...], alpha: float) -> bool:
    """Whether the two, given `others`, are clearly better written this way round."""
    ours, theirs = (
        [(first, others), (second, tuple(sorted((*others, first))))]
        for first, second in [(cause, effect), (effect, cause)]
    )
    if not score.fit(*ours[1]).has_noise:  # a table or a logit can write any law
        return False
    costs = [sum(score.fit(*family).cost for family in families if family[1]) for families in (ours, theirs)]
    return clearly_better(partial(losses, score), costs[1] - costs[0], ours, theirs, alpha)


def doubtful_edges(found: Searched, sampled: Searched, alpha: float, workers: Workers) -> np.ndarray:
    """The edges that point the other way in some graph that is not clearly worse.

    The sample judges first. All the rows judge again what it lacks or doubts, unless that needs a
    costly mechanism.
    """
    edges = found.ordering.dag() & found.climber.constraints.allowed.T
    symmetric = _without_asymmetry(sampled.score, found.ordering) & found.climber.reversible(found.ordering)
    shown, flexible = edges & sampled.ordering.dag(), found.score.flexible
    doubtful = _turned(sampled, shown, sampled.movable(), alpha, workers) & shown
    if found is not sampled:
        doubtful |= ~shown
        again = edges & doubtful & ~symmetric & ~flexible & ~flexible[:, None]
        doubtful = doubtful & ~again | _turned(found, again, found.movable() & found.score.design.is_label, alpha, workers)
    return edges & (symmetric | doubtful)


def _turned(searched: Searched, edges: np.ndarray, movable: np.ndarray, alpha: float, workers: Workers) -> np.ndarray:
    """What is reversed in the rivals that reverse one of `edges` and are not clearly worse."""
    ordering = searched.ordering
    by_row = partial(losses, searched.score)

    crowded = searched.crowded()

    def turned(edge: tuple[int, int]) -> list[tuple[int, int]]:
        if crowded[edge]:
            others = tuple(j for j in ordering.parents(edge[1]) if j != edge[0])
            return [] if pair_is_decided(searched.score, *edge, others, alpha) else [edge]
        rival = searched.climber.reversed(ordering, edge, movable)
        changed = rival.differences(ordering).nonzero()[0].tolist()
        ours, theirs = ([(node, g.parents(node)) for node in changed] for g in (ordering, rival))
        if clearly_better(by_row, rival.cost - ordering.cost, ours, theirs, alpha):
            return []
        return [(child, parent) for child, parents in theirs for parent in parents]

    doubtful = np.zeros_like(edges)
    for reversed_edges in workers.map(turned, edges_of(edges), "evidence"):
        for edge in reversed_edges:
            doubtful[edge] = True
    return doubtful


def _without_asymmetry(score: Fitter, ordering: Ordering) -> np.ndarray:
    """The edges that only a collider can direct.

    A table or a smooth logit can write any joint law, so its winning is no evidence. Nor is the
    shape of a residual that has no density.
    """
    shapeless = np.array([not block.has_density for block in score.design.blocks])
    free = [
        bool(parents := ordering.parents(node)) and not score.fit(node, parents).has_noise
        for node in range(len(shapeless))
    ]
    return ordering.dag() & (shapeless | shapeless[:, None] | free)
