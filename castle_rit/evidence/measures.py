"""Everything that is measured of the search's graph, before it is weighed into probabilities."""

from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.evidence.cues import concept_cues
from castle_rit.evidence.hidden import noise_link, shared_sizes
from castle_rit.evidence.leads import SETTLED
from castle_rit.evidence.residuals import EdgeTests, ResidualTests, strength
from castle_rit.evidence.rivals import rivals_of
from castle_rit.evidence.separation import Separation
from castle_rit.evidence.units import order_by_noise
from castle_rit.fitting.family import Family
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.charges import PER_COEFFICIENT
from castle_rit.kernels.gram import GAIN, SAVING
from castle_rit.rows.sample import Sample
from castle_rit.search.full import Fitter
from castle_rit.search.state import SearchResult
from castle_rit.values.evidence import ResidualView
from castle_rit.values.graphs import Edge, descendants, edges_of
from castle_rit.values.knowledge import Constraints


@dataclass(frozen=True, eq=False)
class Measures:
    """docs/probabilities.md says what each measure is."""

    rows: int
    concepts: int
    """How many of the nodes are concepts. The others are their context."""
    dag: np.ndarray
    edges: list[Edge]
    """All but those from time and environment, which are no findings."""
    by_edge: dict[str, np.ndarray]
    by_concept: dict[str, np.ndarray]
    savings: np.ndarray
    """(cause, effect): how many nats an absent edge would save. -inf if it would close a cycle."""
    tests: list[EdgeTests]
    induced: list[tuple[int, ...]]
    """For each edge, the effect's other parents that only a hidden cause would have given it."""
    refuted: np.ndarray
    """The edges that an experiment rules out."""
    views: dict[Edge, ResidualView]
    knowledge: Constraints
    constraints: Constraints
    """The knowledge, and what computed columns, steep ones and experiments add to it."""

    @property
    def cells(self) -> tuple[np.ndarray, ...]:
        """The edges as an index into a (cause, effect) matrix."""
        return tuple(np.array(self.edges, dtype=int).reshape(-1, 2).T)


def measure(
    search: SearchResult, sample: Sample, knowledge: Constraints, workers: Workers
) -> Measures:
    whole, sampled, d = search.whole, search.sampled, sample.size
    ordering, dag, design = whole.ordering, whole.ordering.dag(), whole.score.design
    blocks, constraints = design.blocks, whole.climber.constraints
    # The edges whose direction the likelihood weighs. It cannot between a trait and a concept that
    # varies, since taking out the subjects' levels changes only one of them.
    weighed = (
        dag
        & (constraints.allowed.T | ~knowledge.allowed.T)
        & (sample.traits == sample.traits[:, None])
    )
    weighed[d:] = False
    rivals, tests = rivals_of(search, weighed, workers), ResidualTests(sampled.score)
    separation, reversible = Separation(design, dag), whole.climber.reversible(ordering)
    by_noise = order_by_noise(dag, reversible, design)

    def measured(edge: Edge) -> tuple[dict[str, float], EdgeTests, tuple[int, ...]]:
        (cause, effect), parents = edge, ordering.parents(edge[1])
        others, fit = tuple(j for j in parents if j != cause), sampled.score.fit(effect, parents)
        judge, margin = _margin(search, cause, effect, others)
        worth = 1 / sampled.score.design.inflation[edge]
        both = (
            tests.both_ways(cause, effect, others)
            if cause < d
            else tests.one_way(cause, effect, others)
        )
        numbers = blocks[cause].kind == blocks[effect].kind == "numeric" and cause < d
        curved = fit.regression.sizes[parents.index(cause)] > blocks[cause].width
        # Curves are centred within subjects apart from their column, which leaves a misfit that
        # would look like a hidden cause.
        numbers &= not curved or blocks[cause].curves is None
        link, induced, sizes = 0.0, tuple[int, ...](), 0.0
        if numbers:
            pair = sampled.score, cause, ordering.parents(cause), effect, parents
            (link, induced), sizes = noise_link(*pair), shared_sizes(*pair)
        line, least, detour = separation.of(cause, effect)
        shapeless = not (blocks[cause].has_density and blocks[effect].has_density and fit.has_noise)
        return {
            "strength": strength(judge, cause, effect, parents),
            "margin": margin,
            "rival": rivals.lacking.get(edge, SETTLED),
            "weighed": weighed[edge],
            "evidence": rivals.reversing.get(edge, 0.0) * weighed[edge],
            "free": shapeless and reversible[edge],
            "units": by_noise[edge],
            "rescaled": bool(fit.scale),
            "spread": fit.spread_varies,
            "has_noise": fit.has_noise,
            "stepped": fit.is_stepped,
            "curved": curved,
            "numbers": numbers,
            "link": link * worth,
            "sizes": sizes * worth,
            "line": line,
            "least": least,
            "detour": detour,
            "p_forward": both.forward.p_value,
            "p_backward": both.backward.p_value,
        }, both, induced  # fmt: skip

    edges = [(cause, effect) for effect, cause in edges_of(dag.T) if cause < d + len(sample.lagged)]
    found = list(workers.for_arrays(design.rows).map(measured, edges, "evidence"))
    savings = _savings(search, d)
    for edge, evidence in rivals.adding.items():
        savings[edge] = max(savings[edge], -evidence if evidence < SETTLED else -np.inf)
    return Measures(
        design.rows,
        d,
        dag,
        edges,
        {
            name: np.array([one[0][name] for one in found], dtype=float)
            for name in (found[0][0] if found else ())
        },
        concept_cues(sample.recorded, sampled.score.design),
        savings,
        [one[1] for one in found],
        [one[2] for one in found],
        search.refuted,
        tests.views,
        knowledge,
        constraints,
    )


def _margin(
    search: SearchResult, cause: int, effect: int, others: tuple[int, ...]
) -> tuple[Fitter, float]:
    """The score that judges an edge, and the nats that it saves on all rows.

    Gains grow faster with the rows than charges do, so the sample's margin, scaled up, is a lower
    bound. All the rows are fitted only if that leaves doubt.
    """
    parents, whole = search.whole.ordering.parents(effect), search.whole.score
    sampled = search.sampled
    is_seen = sampled is not search.whole and cause in sampled.ordering.parents(effect)
    for score in [sampled.score, whole] if is_seen else [whole]:
        margin = (score.fit(effect, others).cost if others else 0) - score.fit(effect, parents).cost
        margin *= whole.design.rows / score.design.rows / whole.design.inflation[cause, effect]
        if margin > SETTLED:
            break
    return score, margin


def _savings(search: SearchResult, concepts: int) -> np.ndarray:
    """By least squares."""
    design, ordering = search.whole.score.design, search.whole.ordering
    savings = np.full((len(design.blocks),) * 2, -np.inf)
    for child, bars in enumerate(design.base_charge * design.arrays.surcharges[:concepts]):
        family = Family(design, child, ordering.parents(child))
        view = min(GIVEN, RANKS, key=lambda view: family.regression(view).cost)
        offers = family.offers(view, design.views[view, child])
        width = design.version(view, child).width
        rough = offers[:, GAIN] - bars - (width - 1) * PER_COEFFICIENT
        savings[:, child] = np.where(offers[:, SAVING] > -np.inf, offers[:, SAVING], rough)
    possible = ~descendants(ordering.dag(), ordering.order).T & ~ordering.dag()
    return np.where(possible, savings / design.inflation, -np.inf)
