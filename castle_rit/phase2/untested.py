"""`orientation=None`: phase 1's graph as it is, with each edge's strength and no verdict."""

from castle_rit.phase2.masks import parent_masks
from castle_rit.phase2.score import score_without_kernels
from castle_rit.phase2.step import Task
from castle_rit.values.evidence import EdgeEvidence, Findings
from castle_rit.values.graphs import edges_of


def untested(task: Task) -> Findings:
    score, parents = score_without_kernels(task), parent_masks(task.start)
    edges = tuple(
        EdgeEvidence(
            cause,
            effect,
            score.strength(cause, effect, parents[effect]),
            "known" if task.constraints.settles(cause, effect) else "undecided",
        )
        for cause, effect in edges_of(task.start)
    )
    return Findings(task.start, edges, {}, score.additive.features.rows)
