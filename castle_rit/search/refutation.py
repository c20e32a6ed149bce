"""Edges that an experiment refutes: it moves the supposed cause, and the effect stays put.

Such an edge may gain far more from a hidden cause than it pays for the exception that it then needs
in that environment, so the score alone would keep it.
"""

from dataclasses import replace

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.features.design import Design
from castle_rit.fitting.family import Family
from castle_rit.fitting.shifted import Shifted
from castle_rit.kernels.arrays import DISCRETE, GIVEN
from castle_rit.kernels.shifts import EVIDENCE
from castle_rit.search.climb import offer_later_concepts, offer_parents
from castle_rit.search.climber import Climber
from castle_rit.search.state import SearchResult, SearchState
from castle_rit.values.graphs import descendants, edges_of, parents_of

# An experiment is strong if it gains this much a row, as a shift of one deviation does.
STRONG = 0.5


def unrefuted(search: SearchResult, workers: Workers) -> SearchResult:
    """Without the edges that experiments refute, or the runners-up that have such an edge."""
    whole, sampled, refuted = search.whole, search.sampled, search.refuted
    while (more := _refuted_edges(whole)).any():
        whole, refuted = _without(whole, more, workers), refuted | more
    if whole is search.whole:
        return search
    if sampled is search.whole:
        sampled = whole
    else:
        climber = Climber(sampled.score, whole.climber.constraints)
        sampled = replace(sampled, climber=climber).at(whole.ordering, workers)
    runners_up = [graph for graph in search.runners_up if not any(refuted[edge] for edge in graph)]
    return SearchResult(whole, sampled, runners_up, refuted)


def _without(found: SearchState, edges: np.ndarray, workers: Workers) -> SearchState:
    """Each edge is tried the other way round, and its effect chooses again, though not among the
    cause's descendants, which would stand in for it.
    """
    rules, order, dag = found.climber.constraints, found.ordering.order, found.ordering.dag()
    allowed, reached = rules.allowed & ~edges, descendants(dag, order)
    for cause, effect in edges_of(edges):
        stand_ins = reached[cause] & ~reached[effect] & ~(dag | rules.linked)[:, effect]
        allowed[stand_ins, effect] = False
    climber = Climber(found.score, replace(rules, allowed=allowed))
    turned = [(cause, [effect]) for cause, effect in edges_of(edges & allowed.T)]
    ordering = offer_parents(climber, climber.start(order, dag, workers), turned, workers)
    ordering = offer_later_concepts(climber, ordering, np.any(edges, axis=0), workers)
    return SearchState(found.score, climber, ordering)


def _refuted_edges(found: SearchState) -> np.ndarray:
    """The edges whose effect needs an exception in a strong experiment on the cause, and none once
    it is rid of that cause. What the knowledge requires stays.

    A false parent distorts the others, so an effect loses only that of its largest exception.
    """
    design, dag, rules = found.score.design, found.ordering.dag(), found.climber.constraints
    if not design.regimes:
        return np.zeros_like(dag)
    environment, exceptions = design.blocks[design.regimes.concept], np.zeros(dag.shape)
    strong = STRONG * np.bincount(environment.cells[:, 0], minlength=len(environment.levels))
    can_shift = dag[design.regimes.concept] & [
        block.is_scalar and design.versions[version].form != DISCRETE
        for block, version in zip(design.blocks, design.views[GIVEN])
    ]
    free = dag & ~rules.required & ~rules.linked
    for cause, effect in edges_of(free & can_shift & can_shift[:, None]):
        parents = parents_of(dag, effect)
        moved = design.kept(_shift_gains, cause, parents_of(dag, cause))
        # A false parent can make a cause seem moved, so its own margin must move too.
        moved = moved * (design.kept(_shift_gains, cause, parents[-1:]) > 0)
        if (moved > strong).any() and (gains := design.kept(_shift_gains, effect, parents)).any():
            still = design.kept(_shift_gains, effect, tuple(j for j in parents if j != cause)) == 0
            # Among few environments, the fit may take the experiment as its baseline, and give the
            # exception to the others.
            gains = np.where(gains, gains, min(gains[still & (moved == 0)], default=0.0))
            exceptions[cause, effect] = gains[still & (moved > strong)].max(initial=0)
    return (exceptions > 0) & (exceptions == exceptions.max(axis=0))


def _shift_gains(design: Design, child: int, parents: tuple[int, ...]) -> np.ndarray:
    """What each environment gains by a mechanism of its own, or 0 if that does not pay."""
    fit = Shifted.as_given(Family(design, child, parents))
    return fit.found[:, EVIDENCE] if fit else np.zeros(len(design.blocks[-1].levels))
