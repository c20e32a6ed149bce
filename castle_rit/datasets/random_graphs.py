"""Random DAGs, and the walk over a DAG that every simulator takes."""

from collections.abc import Iterator
from typing import Any, Literal

import networkx as nx
import numpy as np

from castle_rit.datasets.bundled import load_network
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.values.graphs import is_dag, topological_order


def random_dag(
    nodes: int, edges: int, kind: Literal["ER", "SF"] = "ER", seed: int | None = 0
) -> LabelledMatrix:
    """An Erdős-Rényi DAG with exactly `edges` edges, or a scale-free one with about as many.

    Parameters
    ----------
    nodes, edges : int
    kind : "ER" or "SF"
    seed : int or None

    Examples
    --------
    >>> from castle_rit.datasets import random_dag
    >>> int(random_dag(10, 20).sum())
    20
    """
    if not 0 <= edges <= nodes * (nodes - 1) // 2:
        raise ValueError(f"A DAG on {nodes} nodes cannot have {edges} edges.")
    rng = np.random.default_rng(seed)
    if kind == "ER" or (kind == "SF" and not edges):
        graph = nx.gnm_random_graph(nodes, edges, seed=rng)
    elif kind == "SF":
        graph = nx.barabasi_albert_graph(nodes, max(1, round(edges / nodes)), seed=rng)
    else:
        raise ValueError(f"kind must be 'ER' or 'SF', not {kind!r}.")
    matrix = np.triu(nx.to_numpy_array(graph, range(nodes), dtype=int))
    order = rng.permutation(nodes)
    return labelled(matrix[order][:, order], [f"X{i + 1}" for i in range(nodes)])


def as_dag(graph: Any) -> LabelledMatrix:
    """A network's name or an adjacency matrix, as a labelled 0/1 DAG."""
    if isinstance(graph, str):
        return load_network(graph)
    matrix = np.asarray(graph) != 0
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not is_dag(matrix):
        raise ValueError("The graph must be a network's name or the square matrix of a DAG.")
    return labelled(matrix.astype(int), list(getattr(graph, "columns", range(len(matrix)))))


def families(dag: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each node with its parents, parents first."""
    matrix = np.asarray(dag) != 0
    for node in topological_order(matrix):
        yield node, np.flatnonzero(matrix[:, node])
