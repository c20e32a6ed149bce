"""Which directions the data settles."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from castle_rit._runtime.progress import Tick
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.stages import Searched
from castle_rit.values.graphs import edges_of, reversible_edges

Families = Sequence[tuple[int, tuple[int, ...]]]


def clearly_better(score: FullScore, ours: Families, theirs: Families, alpha: float) -> bool:
    """Vuong's test: is our lead in cost beyond the sampling noise of the row-by-row differences?

    Where the two fit alike the noise vanishes, and the lead must pass a likelihood-ratio bar.
    """
    lead = sum(score.cost(*b) - score.cost(*a) for a, b in zip(ours, theirs))
    z = -ndtri(alpha / 2)
    if not lead > z * z / 2:
        return False
    differences = np.sum(
        [score.losses(*b) - score.losses(*a) for a, b in zip(ours, theirs)], axis=0
    )
    return lead > z * np.sqrt(len(differences)) * differences.std()


def doubtful_edges(searched: Searched, alpha: float, tick: Tick) -> np.ndarray:
    """The edges that point the other way in some graph that is not clearly worse."""
    score, climber, ordering = searched.score, searched.climber, searched.ordering
    dag, open_both_ways = ordering.dag(), climber.constraints.allowed.T
    reversible = reversible_edges(dag)
    doubtful = np.zeros_like(dag)
    for cause, effect in edges_of(dag & open_both_ways):
        tick("evidence")
        if doubtful[cause, effect]:
            continue
        rival = climber.reversed(ordering, (cause, effect), reversible, searched.repairs)
        changed = (rival.dag() != dag).any(axis=0).nonzero()[0].tolist()
        ours, theirs = ([(node, g.parents(node)) for node in changed] for g in (ordering, rival))
        if not clearly_better(score, ours, theirs, alpha):
            doubtful |= dag & rival.dag().T
    return (doubtful | _without_asymmetry(searched) & reversible) & open_both_ways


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
