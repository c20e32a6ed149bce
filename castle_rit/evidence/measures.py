"""Everything that is measured of the search's graph, before it is weighed into probabilities."""

from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.evidence.cues import concept_cues
from castle_rit.evidence.hidden import noise_link, shared_sizes
from castle_rit.evidence.leads import SETTLED
from castle_rit.evidence.residuals import EdgeTests, ResidualTests, strength
from castle_rit.evidence.rivals import Edge, rivals_of
from castle_rit.evidence.separation import Separation
from castle_rit.evidence.units import order_by_noise
from castle_rit.mechanisms.family import NO_MATRIX, Family
from castle_rit.mechanisms.gram import GAIN, SAVING
from castle_rit.mechanisms.scales import GIVEN, RANKS
from castle_rit.scoring.stages import Search
from castle_rit.values.evidence import ResidualView
from castle_rit.values.graphs import edges_of
from castle_rit.values.knowledge import Constraints


@dataclass(frozen=True, eq=False)
class Measures:
    """docs/evidence.md says what each measure is."""

    rows: int
    edges: list[Edge]
    by_edge: dict[str, np.ndarray]
    by_concept: dict[str, np.ndarray]
    shortfalls: np.ndarray
    """(cause, effect): how many nats an absent edge is from paying. Infinite if it cannot be."""
    tests: list[EdgeTests]
    bred: list[tuple[int, ...]]
    """For each edge, the effect's other parents that only a hidden cause would have given it."""
    views: dict[Edge, ResidualView]
    knowledge: Constraints
    constraints: Constraints
    """The knowledge, and what computed and steep columns add to it."""

    @property
    def cells(self) -> tuple[np.ndarray, ...]:
        """The edges as an index into a (cause, effect) matrix."""
        return tuple(np.array(self.edges, dtype=int).reshape(-1, 2).T)


def measure(search: Search, knowledge: Constraints, workers: Workers) -> Measures:
    whole, sampled = search.whole, search.sampled
    ordering, dag, blocks = whole.ordering, whole.ordering.dag(), whole.score.design.blocks
    rivals, tests = rivals_of(search, workers), ResidualTests(sampled.score)
    separation, reversible = Separation(whole.score.design, dag), whole.climber.reversible(ordering)
    by_noise = order_by_noise(dag, whole.score.design)

    def measured(edge: Edge) -> tuple[dict[str, float], EdgeTests, tuple[int, ...]]:
        (cause, effect), parents = edge, ordering.parents(edge[1])
        others, fit = tuple(j for j in parents if j != cause), sampled.score.fit(effect, parents)
        witness = (sampled if sampled.ordering.marks[effect, cause] < 0 else whole).score
        margin = (witness.fit(effect, others).cost if others else 0) - witness.fit(effect, parents).cost
        both, lead = tests.both_ways(cause, effect, others), rivals.reversing.get(edge, 0.0)
        numbers = blocks[cause].kind == blocks[effect].kind == "numeric"
        link, bred, sizes = 0.0, tuple[int, ...](), 0.0
        if numbers:
            pair = sampled.score, cause, ordering.parents(cause), effect, parents
            (link, bred), sizes = noise_link(*pair), shared_sizes(*pair)
        gain = strength(witness, cause, effect, parents)
        line, least, detour = separation.of(cause, effect)
        shapeless = not (blocks[cause].has_density and blocks[effect].has_density and fit.has_noise)
        return {
            "strength": gain,
            "margin": margin,
            "rival": rivals.lacking.get(edge, SETTLED),
            "evidence": lead,
            "free": shapeless and reversible[edge],
            "units": by_noise[edge],
            "as_given": not fit.scale and not fit.spread_varies,
            "spread": fit.spread_varies,
            "has_noise": fit.has_noise,
            "curved": fit.regression.sizes[parents.index(cause)] > blocks[cause].width,
            "numbers": numbers,
            "open": whole.climber.constraints.allowed[effect, cause],
            "labels": (blocks[cause].kind == "categorical") + (blocks[effect].kind == "categorical"),
            "stepped": fit.scale == "ordered steps",
            "ranks": "ranks" in fit.scale,
            "parents": len(parents),
            "size_forward": both.forward.size,
            "link": link,
            "sizes": sizes,
            "opened": separation.opened(cause, effect),
            "family": -witness.fit(effect, parents).cost,
            "line": line,
            "least": least,
            "detour": detour,
            "p_forward": both.forward.p_value,
            "p_backward": both.backward.p_value,
        }, both, bred  # fmt: skip

    edges = [(cause, effect) for effect, cause in edges_of(dag.T)]
    found = list(workers.map(measured, edges, "evidence"))
    names = found[0][0] if found else ()
    shortfalls = _shortfalls(search)
    for edge, evidence in rivals.adding.items():
        shortfalls[edge] = min(shortfalls[edge], evidence if evidence < SETTLED else np.inf)
    return Measures(
        whole.score.design.rows,
        edges,
        {name: np.array([one[0][name] for one in found], dtype=float) for name in names},
        concept_cues(sampled.score.design),
        shortfalls,
        [one[1] for one in found],
        [one[2] for one in found],
        tests.views,
        knowledge,
        whole.climber.constraints,
    )


def _shortfalls(search: Search) -> np.ndarray:
    """By least squares, for the edges that the order leaves room for."""
    design, ordering = search.whole.score.design, search.whole.ordering
    shortfalls = np.empty((len(design.blocks),) * 2)
    for child, bars in enumerate(design.single * design.arrays.surcharges):
        family = Family(design, child, ordering.parents(child))
        view = min(GIVEN, RANKS, key=lambda view: family.regression(view).cost)
        offers = family.offers(view, design.views[view, child], NO_MATRIX)
        width = design.versions[design.views[view, child]].width
        savings = np.where(offers[:, SAVING] > -np.inf, offers[:, SAVING], offers[:, GAIN] - bars - (width - 1) * 0.6)
        shortfalls[:, child] = np.maximum(-savings, 0)
    room = (ordering.rank[:, None] < ordering.rank) & search.whole.climber.constraints.allowed
    return np.where(room & ~ordering.dag(), shortfalls, np.inf)
