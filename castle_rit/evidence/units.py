"""The one use of units: directing a tie where the noises are measurably equal.

With equal noises a linear-Gaussian graph is identified (Peters and Bühlmann, 2014), and a sink is
the variable that its neighbours explain least. gCastle's simulator makes such data.
"""

import networkx as nx
import numpy as np
from scipy.special import chdtrc

from castle_rit.features.design import Design
from castle_rit.kernels.arrays import GIVEN
from castle_rit.values.graphs import edges_of

# Noises count as equal unless Bartlett's test denies it at this level.
SIGNIFICANCE = 0.01


def order_by_noise(dag: np.ndarray, reversible: np.ndarray, design: Design) -> np.ndarray:
    """1 for an edge that equal noises confirm, -1 for one that they reverse, and otherwise 0.

    Only edges between numbers count, that are `reversible` in the equivalence class.
    """
    votes = np.zeros(dag.shape, np.int8)
    loose = dag & reversible & design.is_numeric & design.is_numeric[:, None]
    for members in map(sorted, nx.connected_components(nx.Graph(edges_of(loose)))):
        if (turned := _sinks_last(members, dag, loose, design)) is not None:
            logs = np.array([_log_noise(node, turned[:, node], design) for node in members])
            statistic = design.rows * len(logs) * np.log(np.mean(np.exp(logs - logs.mean())))
            if chdtrc(len(logs) - 1, statistic) > SIGNIFICANCE:
                cells = np.ix_(members, members)
                votes[cells] = np.where(turned[cells], 1, -1) * loose[cells]
    return votes


def _sinks_last(
    members: list[int], dag: np.ndarray, loose: np.ndarray, design: Design
) -> np.ndarray | None:
    """Remove sinks one by one (Dor and Tarsi, 1992), but none that would be a new collider."""
    turned, left = dag.copy(), np.zeros(len(dag), dtype=bool)
    left[members] = True
    either, adjacent = loose | loose.T, dag | dag.T | np.eye(len(dag), dtype=bool)
    while left.any():
        noises = {}
        for node in left.nonzero()[0].tolist():
            open_ends = either[node] & left
            parents = turned[:, node] & ~either[node] | open_ends
            if (
                not (dag[node] & ~either[node] & left).any()
                and adjacent[open_ends][:, parents].all()
            ):
                noises[node] = round(_log_noise(node, parents, design), 6)
        if not noises:
            return None
        sink = max(noises, key=noises.__getitem__)
        left[sink] = False
        turned[either[sink] & left, sink], turned[sink, either[sink] & left] = True, False
    return turned


def _log_noise(node: int, parents: np.ndarray, design: Design) -> float:
    """The log of the residual variance given `parents`, in the node's own units."""
    lines = design.lines(GIVEN, [node, *parents.nonzero()[0].tolist()])
    gram, block = design.arrays.gram[np.ix_(lines, lines)], design.blocks[node]
    left = gram[0, 0] - gram[0, 1:] @ np.linalg.lstsq(gram[1:, 1:], gram[1:, 0])[0]
    return float(np.log(max(left, 1e-12) * block.cells.var()) + 2 * np.log(block.units[0]))
