"""How far a graph is from what is known. An undirected edge is set in both directions."""

import networkx as nx
import numpy as np

from castle_rit import MetricsConceptDAG


def cpdag(graph):
    """A DAG's equivalence class, by its colliders and Meek's rules. Other graphs are left alone."""
    if not nx.is_directed_acyclic_graph(nx.DiGraph(graph)):
        return graph
    apart = ~(graph | graph.T | np.eye(len(graph), dtype=bool))
    fixed = graph & (apart.astype(float) @ graph > 0)
    while True:
        loose, before = graph & ~fixed, fixed.sum()
        for i, j in np.argwhere(loose):
            between = np.flatnonzero((loose[i] | loose[:, i]) & fixed[:, j])
            fixed[i, j] = (
                (fixed[:, i] & apart[j]).any()
                or (fixed[i] & fixed[:, j]).any()
                or apart[np.ix_(between, between)].any()
            )
        if fixed.sum() == before:
            return graph | loose.T


def metrics(graph, truth):
    return MetricsConceptDAG(graph, truth).metrics


def cpdag_shd(graph, truth):
    return metrics(cpdag(graph), cpdag(truth))["shd"]


def arrows(graph):
    return graph & ~graph.T


def scores(graph, facts):
    """The figures by which methods are ranked, which depend on how much of the truth is known."""
    truth = facts.truth
    if facts.known == "graph":
        return {"shd": metrics(graph, truth)["shd"], "cpdag": cpdag_shd(graph, truth)}
    counted = {"joined": graph | graph.T, "forwards": arrows(graph), "backwards": arrows(graph).T}
    return {name: int((edges & truth).sum()) for name, edges in counted.items()}


def notears_objective(case, weights):
    x, weights = case.data.to_numpy() - case.data.to_numpy().mean(0), np.asarray(weights)
    return 0.5 * ((x - x @ weights) ** 2).sum() / len(x) + 0.1 * np.abs(weights).sum()
