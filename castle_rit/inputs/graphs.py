"""Graphs that the user passes in: matrices, DataFrames, edge lists and networkx graphs."""

from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.inputs.concepts import Concepts, group_columns
from castle_rit.inputs.frames import as_pandas
from castle_rit.values.graphs import collapse
from castle_rit.values.names import trimmed

Labels = list[Hashable] | None


def truth_over(
    names: Sequence[Hashable], truth: Any, concepts: Concepts | None = None
) -> np.ndarray:
    """The truth as a boolean matrix over the concepts `names`."""
    return aligned(np.zeros((len(names),) * 2, dtype=bool), list(names), truth, concepts)[1]


def read_graph(graph: Any, role: str) -> tuple[np.ndarray, Labels]:
    """The edges, and the labels if it has any. `role` names the graph in errors."""
    graph = graph.get("G", graph) if isinstance(graph, dict) else getattr(graph, "G", graph)
    if hasattr(graph, "get_node_names"):  # causal-learn's, which calls unnamed columns X1, X2...
        names = graph.get_node_names()
        is_unnamed = names == [f"X{j + 1}" for j in range(len(names))]
        return from_marks(graph.graph), None if is_unnamed else names
    graph = as_pandas(graph)
    if isinstance(graph, nx.DiGraph):  # a hidden common cause is no edge
        graph = within_one_time(graph)
        graph.remove_nodes_from([n for n in graph if is_unobserved(graph, n) and not graph.pred[n]])
    if isinstance(graph, nx.Graph):
        nodes = pd.Index(list(graph), tupleize_cols=False)
        graph = pd.DataFrame(nx.to_numpy_array(graph, weight=None), nodes, nodes)
    elif isinstance(graph, pd.DataFrame) and set(graph.index) == set(graph.columns):
        graph = graph.loc[graph.columns]
    try:
        matrix = np.array(graph, dtype=float)
    except TypeError, ValueError:
        raise ValueError(f"The {role} must be a square matrix of numbers.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not np.isfinite(matrix).all():
        raise ValueError(f"The {role} must be a finite square matrix; its shape is {matrix.shape}.")
    np.fill_diagonal(matrix, 0)
    labels = [trimmed(label) for label in getattr(graph, "columns", range(len(matrix)))]
    if len(set(labels)) < len(labels):
        raise ValueError(f"The {role} repeats a label. Give each node its own name.")
    return _edges(matrix), None if labels == list(range(len(matrix))) else labels


def is_unobserved(graph: nx.DiGraph, node: Hashable) -> bool:
    """DoWhy's mark on a node that is not in the data."""
    return graph.nodes[node].get("observed") == "no"


def earlier_nodes(graph: nx.DiGraph) -> dict[Hashable, tuple[Hashable, int]]:
    """The concept and the lag of each node that stands for an earlier time.

    It shares the attribute "concept" with the concept's own node, whatever a file did to the names.
    """
    texts, lags = (nx.get_node_attributes(graph, key) for key in ("concept", "lag"))
    past = [node for node in lags if node in texts and is_unobserved(graph, node)]
    concepts = {text: node for node, text in texts.items() if node not in lags}
    return {node: (concepts.get(texts[node], texts[node]), lags[node]) for node in past}


def within_one_time(graph: nx.DiGraph) -> nx.DiGraph:
    """A copy without the earlier times, or the hidden causes of nothing else."""
    present = nx.DiGraph(graph)
    present.remove_nodes_from(earlier_nodes(graph))
    present.remove_nodes_from([n for n in nx.isolates(present) if is_unobserved(present, n)])
    return present


def unlagged(edges: pd.DataFrame) -> pd.DataFrame:
    """The rows of an edge list that lie within one time."""
    return edges[edges["lag"].fillna(0) == 0] if "lag" in edges else edges


def from_marks(marks: np.ndarray) -> np.ndarray:
    """causal-learn writes at [i, j] the mark at i's end: -1 a tail, 1 a head and 2 a circle.

    Two heads are a hidden cause, and no edge.
    """
    return (marks != 0) & (marks != 1)


def _edges(matrix: np.ndarray) -> np.ndarray:
    """gCastle's -1 is an undirected edge, and causal-learn marks both ends of each."""
    edges, tails = matrix != 0, matrix == -1
    if (
        np.isin(matrix, (-1, 0, 1, 2)).all()
        and (edges == edges.T).all()
        and not np.isin(matrix, (0, 1)).all()
        and (matrix != matrix.T).any()
    ):
        return from_marks(matrix)
    return edges | tails.T if np.isin(matrix, (-1, 0, 1)).all() else edges


def aligned(
    estimate: np.ndarray, names: Labels, truth: Any, concepts: Concepts | None
) -> tuple[np.ndarray, np.ndarray]:
    """Both graphs as boolean matrices over the same concepts, in the estimate's order."""
    truth = as_pandas(truth)
    if isinstance(truth, pd.DataFrame) and list(truth.columns[:2]) == ["cause", "effect"]:
        truth = _from_edge_list(truth, names or list(range(len(estimate))), concepts or {})
    truth, true_names = read_graph(truth, "truth")
    if len(truth) == len(estimate):
        shared = names or true_names
        if shared and set(shared) == set(range(len(truth))):  # the labels are positions
            shared = list(range(len(truth)))
        names, true_names = names or shared, true_names or shared
    if concepts:
        size = max(len(estimate), len(truth))
        estimate, names = _over_concepts(estimate, names, concepts, size)
        truth, true_names = _over_concepts(truth, true_names, concepts, size)
    if names and true_names:
        if strangers := sorted(set(names) ^ set(true_names), key=str):
            raise ValueError(
                f"Only one of the two graphs has the nodes {listing(strangers)}. Label both alike, "
                "or pass concepts= if one is over columns."
            )
        order = [true_names.index(name) for name in names]
        truth = truth[np.ix_(order, order)]
    if len(truth) != len(estimate):
        raise ValueError(f"The estimate has {len(estimate)} nodes and the truth {len(truth)}.")
    return estimate, truth


def _from_edge_list(edges: pd.DataFrame, names: list[Hashable], concepts: Concepts) -> nx.DiGraph:
    """An edge list omits isolated nodes, so they come from the estimate, at the list's level."""
    ends = unlagged(edges).iloc[:, :2].dropna().map(trimmed)
    graph = nx.from_pandas_edgelist(ends, "cause", "effect", create_using=nx.DiGraph)
    columns = {name: np.ravel(members).tolist() for name, members in concepts.items()}
    owner = {column: name for name, members in columns.items() for column in members}
    graph = nx.relabel_nodes(graph, owner)
    graph.add_nodes_from(name if name in columns else owner.get(name, name) for name in names)
    return graph


def _over_concepts(
    matrix: np.ndarray, labels: Labels, concepts: Concepts, largest: int
) -> tuple[np.ndarray, Labels]:
    """Collapse a graph, unless its size or its labels show that it is over concepts already."""
    if len(matrix) < largest:
        return matrix, labels
    columns = labels or list(range(len(matrix)))
    try:
        groups = group_columns(columns, concepts)
    except ValueError:
        if set(concepts) <= set(columns):
            return matrix, labels
        raise
    concept_of = {column: j for j, members in enumerate(groups.values()) for column in members}
    return collapse(matrix, np.array([concept_of[c] for c in columns]), len(groups)), list(groups)
