"""Which directions the data settles, and where the others are pointed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from castle_rit._runtime.progress import Tick
from castle_rit.phase2.noise import Fit
from castle_rit.phase2.ordering import Ordering
from castle_rit.phase2.reversal import Reversals
from castle_rit.values.blocks import Block
from castle_rit.values.graphs import edges_of


def clearly_better(ours: Sequence[Fit], theirs: Sequence[Fit], alpha: float) -> bool:
    """Vuong's test: is our lead in cost beyond the sampling noise of the row-by-row differences?

    Where the two fit alike the noise vanishes, and the lead must pass a likelihood-ratio bar.
    """
    lead = sum(fit.cost for fit in theirs) - sum(fit.cost for fit in ours)
    differences = np.sum([b.losses - a.losses for a, b in zip(ours, theirs)], axis=0)
    z = -ndtri(alpha / 2)
    return lead > max(z * np.sqrt(len(differences)) * differences.std(), z * z / 2)


def doubtful_edges(ordering: Ordering, alpha: float, repair: bool, tick: Tick) -> np.ndarray:
    """The edges that point the other way in some graph that is not clearly worse."""
    dag, reversals, score = ordering.dag(), Reversals(ordering), ordering.score
    # With no density to judge by, only a collider can direct an edge.
    shapeless = np.array([not block.has_density for block in score.additive.features.blocks])
    doubtful = dag & reversals.reversible & (shapeless | shapeless[:, None])
    for cause, effect in edges_of(dag):
        tick("evidence")
        if doubtful[cause, effect] or ordering.constraints.settles(cause, effect):
            continue
        rival = reversals.rival(cause, effect, repair)
        changed = rival.differences(ordering)
        ours, theirs = (
            [score.fit(node, graph.families[node].parents) for node in changed]
            for graph in (ordering, rival)
        )
        if not clearly_better(ours, theirs, alpha):
            doubtful |= dag & rival.dag().T
    return doubtful & ordering.constraints.allowed.T


def break_ties(dag: np.ndarray, doubtful: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """Direct doubtful edges between scalars by least squares in the data's own units.

    That is gCastle's rule, right when the noises are equally large: a sink is then the variable
    that its neighbours explain least. Sinks are removed one by one (Dor and Tarsi, 1992), passing
    over any that would become a new collider.
    """
    scalar = np.array([block.is_scalar for block in blocks])
    loose = doubtful & scalar & scalar[:, None]
    if not loose.any():
        return dag
    result, fixed = dag.copy(), dag & ~loose
    adjacent, loose = dag | dag.T, loose | loose.T
    variances: dict[int, float] = {}
    while loose.any():
        sinks = np.flatnonzero(~fixed.any(axis=1) & adjacent.any(axis=1)).tolist()
        leaving = [node for node in sinks if not loose[node].any()]
        if not leaving:
            sinks = [node for node in sinks if _adds_no_collider(node, dag, adjacent)]
            for node in set(sinks) - set(variances):
                variances[node] = _log_unexplained(node, np.flatnonzero(adjacent[node]), blocks)
            sink = max(sinks, key=lambda node: round(variances[node], 6))
            result[loose[sink], sink], result[sink, loose[sink]] = True, False
            leaving = [sink]
        for node in np.flatnonzero(adjacent[leaving].any(axis=0)).tolist():
            variances.pop(node, None)
        for matrix in (fixed, adjacent, loose):
            matrix[leaving] = matrix[:, leaving] = False
    return result


def _adds_no_collider(sink: int, dag: np.ndarray, adjacent: np.ndarray) -> bool:
    """Whether each edge that would turn to point at `sink` starts next to all its other parents."""
    turned = adjacent[sink] & dag[sink]
    return bool(((~adjacent[turned][:, adjacent[sink]]).sum(axis=1) == 1).all())


def _log_unexplained(node: int, others: np.ndarray, blocks: Sequence[Block]) -> float:
    """The log of the residual deviation given `others`, in the node's own units."""
    target, inputs = blocks[node].values[:, 0], np.hstack([blocks[j].values for j in others])
    residual = target - inputs @ np.linalg.lstsq(inputs, target)[0]
    return float(np.log(max(residual.std(), 1e-6)) + np.log(blocks[node].units[0]))
