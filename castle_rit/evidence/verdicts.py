"""Which directions the data settles."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtri

from castle_rit._runtime.threads import Workers
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.stages import Searched
from castle_rit.values.graphs import edges_of, reversible_edges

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


def doubtful_edges(searched: Searched, alpha: float, workers: Workers) -> np.ndarray:
    """The edges that point the other way in some graph that is not clearly worse."""
    climber, ordering = searched.climber, searched.ordering
    dag, open_both_ways = ordering.dag(), climber.constraints.allowed.T

    def turned(edge: tuple[int, int]) -> np.ndarray | bool:
        rival = climber.reversed(ordering, edge, searched.repairs)
        changed = rival.differences(ordering).nonzero()[0].tolist()
        ours, theirs = ([(node, g.parents(node)) for node in changed] for g in (ordering, rival))
        lead = rival.cost - ordering.cost
        return not clearly_better(searched.score.losses, lead, ours, theirs, alpha) and rival.dag().T

    doubtful = _without_asymmetry(searched) & climber.reversible(ordering)
    for edges in workers.map(turned, edges_of(dag & open_both_ways), "evidence"):
        doubtful |= edges
    return doubtful & dag & open_both_ways


def _without_asymmetry(searched: Searched) -> np.ndarray:
    """The edges that only a collider can direct.

    A table or a smooth logit can write any joint law, so its winning is no evidence. Nor is the
    shape of a residual that has no density.
    """
    score, ordering = searched.score, searched.ordering
    shapeless = np.array([not block.has_density for block in score.design.blocks])
    free = [
        bool(parents := ordering.parents(node)) and not score.fit(node, parents).has_noise
        for node in range(len(shapeless))
    ]
    return ordering.dag() & (shapeless | shapeless[:, None] | free)
