"""Operations on adjacency matrices. `matrix[i, j]` means i -> j; both ways means undirected."""

from collections.abc import Callable, Iterable

import networkx as nx
import numpy as np

Edge = tuple[int, int]


def edges_of(matrix: np.ndarray) -> list[tuple[int, int]]:
    """Row by row. A flat scan in the order of memory is far faster than `np.argwhere`."""
    matrix = np.asarray(matrix)
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return sorted((i, j) for j, i in edges_of(matrix.T))
    return [divmod(at, matrix.shape[1]) for at in np.flatnonzero(matrix).tolist()]


def parents_of(dag: np.ndarray, child: int) -> tuple[int, ...]:
    return tuple(dag[:, child].nonzero()[0].tolist())


def digraph(matrix: np.ndarray) -> nx.DiGraph:
    graph = nx.empty_graph(len(matrix), nx.DiGraph)
    graph.add_edges_from(edges_of(matrix))
    return graph


def is_dag(matrix: np.ndarray) -> bool:
    return nx.is_directed_acyclic_graph(digraph(matrix))


def topological_order(dag: np.ndarray, ranks: np.ndarray | None = None) -> list[int]:
    """Where there is a choice, the node of least rank comes first."""
    key = None if ranks is None else ranks.__getitem__
    return list(nx.lexicographical_topological_sort(digraph(dag), key))


def descendants(dag: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`[i, j]`: whether j is i or follows from it. `order` is a topological order."""
    reached = np.eye(len(dag), dtype=bool)
    for node in order[::-1]:
        reached[node] |= reached[dag[node]].any(axis=0)
    return reached


def block_sums(matrix: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """Sum a column-level matrix over concepts; `groups[c]` is the concept of column c."""
    cells = (groups[:, None] * size + groups).ravel()
    return np.bincount(cells, matrix.ravel(), size * size).reshape(size, size)


def collapse(matrix: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """The concept-level graph: an edge wherever any column of one points at any of another."""
    return (block_sums(matrix != 0, groups, size) > 0) & ~np.eye(size, dtype=bool)


def grow_dag(base: np.ndarray, edges: Iterable[tuple[int, int]]) -> np.ndarray:
    """Add `edges` to the DAG `base` in turn, leaving out each that would close a cycle."""
    dag, graph = base.copy(), digraph(base)
    for cause, effect in edges:
        if not nx.has_path(graph, effect, cause):
            graph.add_edge(cause, effect)
            dag[cause, effect] = True
    return dag


def with_reversed(
    dag: np.ndarray,
    edges: list[Edge],
    may_turn: Callable[[np.ndarray, Edge], bool] = lambda *_: True,
) -> np.ndarray:
    """Reverse each edge in turn if that closes no cycle. One reversal can make room for another."""
    dag, graph = dag.copy(), digraph(dag)
    while True:
        blocked = []
        for cause, effect in edges:
            graph.remove_edge(cause, effect)
            if may_turn(dag, (cause, effect)) and not nx.has_path(graph, cause, effect):
                dag[cause, effect], dag[effect, cause] = False, True
                graph.add_edge(effect, cause)
            else:
                graph.add_edge(cause, effect)
                blocked.append((cause, effect))
        if len(blocked) == len(edges):
            return dag
        edges = blocked


def strongest_first(strength: np.ndarray) -> list[tuple[int, int]]:
    return sorted(edges_of(strength > 0), key=lambda edge: -strength[edge])


def cpdag(dag: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
    """The Markov equivalence class of a DAG, by Chickering's (1995) labelling of edges.

    `order` is a topological order, if one is at hand.
    """
    dag = np.asarray(dag) != 0
    order = np.array(topological_order(dag), dtype=int) if order is None else order
    rank, parents = np.argsort(order).tolist(), [set[int]() for _ in order]
    for cause, effect in edges_of(dag):
        parents[effect].add(cause)
    compelled, equivalence = list(parents), dag.copy(order="K")
    for node in order.tolist():
        if own := parents[node]:
            last = max(own, key=rank.__getitem__)
            if len(own - parents[last]) == 1 and compelled[last] <= own:  # else all are compelled
                compelled[node] = compelled[last]
                equivalence[node, list(own - compelled[last])] = True
    return equivalence


def reversible_edges(
    dag: np.ndarray, order: np.ndarray | None = None, given: np.ndarray | None = None
) -> np.ndarray:
    """Symmetric: the edges that the Markov equivalence class leaves undirected.

    Nothing can cause the nodes in the mask `given`.
    """
    size = len(dag)
    if given is not None and given.any():  # two unrelated extra parents compel all their edges
        dag = np.pad(dag, (0, 2))
        dag[size:, :size], order = given, None if order is None else np.r_[size, size + 1, order]
    equivalence = cpdag(dag, order)[:size, :size]
    return equivalence & equivalence.T
