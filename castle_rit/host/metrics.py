"""`MetricsConceptDAG`: how far an estimated graph is from the truth."""

from typing import Any

import numpy as np

from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.graphs import aligned, read_graph


class MetricsConceptDAG:
    """How far an estimated graph is from the truth.

    Any non-zero entry is an edge, and one in both directions is a single undirected edge.

    Parameters
    ----------
    estimate, truth : matrix, DataFrame, networkx graph or causal-learn graph
        Labelled graphs are matched by name. The truth may also be a list of edges, as a DataFrame
        with the columns `cause` and `effect`.
    concepts : dict, optional
        Collapses a graph over columns.

    Attributes
    ----------
    metrics : dict
        The keys of gCastle's `MetricsDAG`, with its values on two DAGs. `shd` is strict: the sum of
        `extra`, `missing`, `reversed` and `undirected`, the last being the true adjacencies that
        only one of the two graphs directs.

    Examples
    --------
    >>> from castle.metrics import MetricsConceptDAG
    >>> MetricsConceptDAG([[0, 1], [0, 0]], [[0, 0], [1, 0]]).metrics["reversed"]
    1
    """

    def __init__(self, estimate: Any, truth: Any, concepts: Concepts | None = None) -> None:
        self.B_est, self.B_true = aligned(*read_graph(estimate, "estimate"), truth, concepts)
        self.metrics = _count(self.B_est, self.B_true)


def _count(estimate: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    found, real = np.triu(estimate | estimate.T), np.triu(truth | truth.T)
    both = found & real
    right = int((both & (estimate == truth) & (estimate.T == truth.T)).sum())
    undirected = int((both & ((estimate & estimate.T) != (truth & truth.T))).sum())
    turned = int(both.sum()) - right - undirected
    extra, missing = int((found & ~real).sum()), int((real & ~found).sum())
    nnz, true_edges, pairs = int(found.sum()), int(real.sum()), len(truth) * (len(truth) - 1) // 2

    def share(part: int, whole: int) -> float:
        return round(part / max(whole, 1), 4)

    return {
        "fdr": share(turned + extra, nnz),
        "tpr": share(right, true_edges),
        "fpr": share(turned + extra, pairs - true_edges),
        "shd": extra + missing + turned + undirected,
        "nnz": nnz,
        "precision": share(right, nnz),
        "recall": share(right, true_edges),
        "F1": share(2 * right, nnz + true_edges),
        "gscore": share(max(2 * right - nnz, 0), true_edges),
        "extra": extra,
        "missing": missing,
        "reversed": turned,
        "undirected": undirected,
    }
