"""`orientation="search"`: RIT's criterion, independent residuals, applied to the whole graph."""

from collections.abc import Sequence

import numpy as np

from castle_rit.phase2.additive import Additive
from castle_rit.phase2.climb import move_concepts, reverse_edges, shake
from castle_rit.phase2.edge_evidence import ResidualTests, weigh
from castle_rit.phase2.features import Features
from castle_rit.phase2.masks import parent_masks
from castle_rit.phase2.noise import Fit
from castle_rit.phase2.ordering import Ordering
from castle_rit.phase2.outliers import without_outliers
from castle_rit.phase2.rounding import mark_unresolved
from castle_rit.phase2.score import LocalScore, flexible_concepts
from castle_rit.phase2.step import Task
from castle_rit.phase2.verdicts import break_ties, clearly_better, doubtful_edges
from castle_rit.phase2.warping import normal_scores, warped
from castle_rit.values.blocks import Block, subsample
from castle_rit.values.evidence import Direction, Findings
from castle_rit.values.graphs import edges_of, topological_order

# Rows for the wide exploration, and for the final stage where that needs logits or kernel fits.
EXPLORING_ROWS = 2000
FLEXIBLE_ROWS = 10_000
# Shakes for each concept, and their bounds. Each costs time in proportion to the concepts.
SHAKES = 3
SHAKE_BOUNDS = (60, 400)


def search(task: Task) -> Findings:
    plain = mark_unresolved(without_outliers(task.sample()))
    blocks, rough = _explore_scales(task, plain)
    ordering = _refine(task, blocks, rough)
    doubtful = doubtful_edges(ordering, task.alpha, not ordering.score.flexible, task.tick)
    return _findings(task, ordering, doubtful, break_ties(ordering.dag(), doubtful, plain))


def _additive(task: Task, blocks: Sequence[Block]) -> Additive:
    return Additive(Features(blocks), task.edge_penalty, task.seed)


def _explore_scales(task: Task, blocks: Sequence[Block]) -> tuple[Sequence[Block], Ordering]:
    """Explore on the given scale, and on logs and normal scores if they promise more."""
    order = topological_order(task.start)
    best, rough = blocks, _explore(task, _quick(task, blocks, order, parent_masks(task.start)))
    logged, jacobian = warped(blocks)
    if jacobian:
        other = _explore(task, _quick(task, logged, rough.order, rough.parents))
        share = other.score.additive.features.rows / len(blocks[0].values)
        if other.cost + share * jacobian < rough.cost:
            best, rough = logged, other
    if any(block.is_measured for block in blocks):
        ranked = normal_scores(blocks)
        other = _quick(task, ranked, rough.order, rough.parents)
        if _explains_more(other, rough, task.alpha):
            best, rough = ranked, _explore(task, other)
    return best, rough


def _explains_more(one: Ordering, other: Ordering, alpha: float) -> bool:
    """Compares two scales by their leads over the empty graph: each is a mutual information."""

    def fits(graph: Ordering, empty: Ordering) -> list[Fit]:
        roots = [empty.score.fit(node, 0) for node in empty.order]
        return [graph.score.fit(node, mask) for node, mask in enumerate(graph.parents)] + roots

    return clearly_better(fits(one, other), fits(other, one), alpha)


def _quick(task: Task, blocks: Sequence[Block], order: list[int], parents: list[int]) -> Ordering:
    """An ordering under the quick score, on a small sample."""
    score = LocalScore(_additive(task, subsample(blocks, EXPLORING_ROWS, task.seed)), quick=True)
    return Ordering(score, task.constraints, order, parents)


def _explore(task: Task, ordering: Ordering) -> Ordering:
    ordering = reverse_edges(move_concepts(ordering, task.tick), task.tick)
    times = int(np.clip(SHAKES * len(ordering.order), *SHAKE_BOUNDS))
    shaken = shake(ordering, times, np.random.default_rng(task.seed), task.tick)
    return ordering if shaken is ordering else reverse_edges(shaken, task.tick)


def _refine(task: Task, blocks: Sequence[Block], rough: Ordering) -> Ordering:
    """Search near `rough` with the full score, and then on as many rows as its mechanisms allow."""
    additive = rough.score.additive
    flexible = flexible_concepts(additive, rough.parents, task.tick)
    blocks = subsample(blocks, FLEXIBLE_ROWS, task.seed) if flexible else blocks
    longer = len(blocks[0].values) > additive.features.rows
    if flexible or not longer:
        rough = _climb(task, LocalScore(additive, flexible), rough)
    if not longer:
        return rough
    additive = _additive(task, blocks)
    if not flexible:
        rough = _climb(task, LocalScore(additive, quick=True), rough)
    ordering = Ordering(
        LocalScore(additive, flexible), task.constraints, rough.order, rough.parents
    )
    return reverse_edges(ordering, task.tick, repair=False)


def _climb(task: Task, score: LocalScore, start: Ordering) -> Ordering:
    ordering = Ordering(score, task.constraints, start.order, start.parents)
    return reverse_edges(move_concepts(ordering, task.tick), task.tick, repair=not score.flexible)


def _findings(task: Task, ordering: Ordering, doubtful: np.ndarray, dag: np.ndarray) -> Findings:
    """The evidence comes from the graph before its ties were broken, so units do not affect it."""
    score, rows = ordering.score, ordering.score.additive.features.rows
    tests, edges = ResidualTests(rows, task.seed), []
    for cause, effect in edges_of(ordering.dag()):
        task.tick("evidence")
        parents = ordering.families[effect].parents
        direction: Direction = "undecided" if doubtful[cause, effect] else "decided"
        if task.constraints.settles(cause, effect):
            direction = "known"
        strength = score.strength(cause, effect, parents)
        edge, both = (cause, effect), tests.both_ways(score, cause, effect, parents & ~(1 << cause))
        if not dag[edge]:
            edge, both = edge[::-1], both[::-1]
        edges.append(weigh(edge, strength, direction, both, task.alpha))
    return Findings(dag, tuple(edges), tests.views, rows)
