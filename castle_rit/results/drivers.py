"""An outcome's direct and indirect causes, within one time and across lags."""

from collections import defaultdict
from itertools import islice
from math import nan

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit.results import tables
from castle_rit.results.record import Record

# So many paths are listed.
PATHS = 5
CAPTION = (
    "Slopes along all the graph's paths, for ranking; unsigned for a cause with several levels.\n"
    "They omit weak confounders. For an effect to quote, use estimate_effect."
)

NO_CAUSES = "The graph has no cause of this outcome."


class Drivers(pd.DataFrame):
    """A frame that says what its figures are when it is shown. Any part of it is a plain one."""

    def __repr__(self) -> str:
        return NO_CAUSES if self.empty else f"{super().__repr__()}\n{CAPTION}"

    def _repr_html_(self) -> str:
        return tables.html_table(self, NO_CAUSES if self.empty else CAPTION)


def drivers(result: Record, outcome: int) -> pd.DataFrame:
    """A row for each cause and each lag at which one of its edges first reaches the outcome."""
    nodes, routes, spreads = result.nodes, _routes(result, outcome), _spreads(result)
    is_searched = not np.isnan(result.probability_matrix).any()
    now = result._draws().reached(outcome, -1).mean(axis=0) if is_searched else [nan] * len(nodes)
    chances, end = dict[tuple[int, int], float](), (outcome, 0)
    for start in reversed(list(nx.topological_sort(routes))):
        misses = [1 - edge["chance"] * chances[head] for head, edge in routes[start].items()]
        chances[start] = 1 - np.prod(misses) if start[1] else now[start[0]]
    responses = _responses(result, outcome, max(lag for _, lag in routes))
    rows = []
    for cause, lag in sorted(routes.nodes - {end}, key=lambda start: start[::-1]):
        strongest = islice(nx.shortest_simple_paths(routes, (cause, lag), end, "length"), PATHS)
        paths = [tuple(nodes[j] for j, _ in path) for path in strongest]
        total, is_direct = responses[lag][cause], routes.has_edge((cause, lag), end)
        sizes = total, total * spreads[cause] / spreads[outcome]
        rows.append((nodes[cause], lag, is_direct, *sizes, chances[cause, lag], paths))
    found = tables.typed(rows, tables.DRIVERS).drop(columns=["lag"] * result.lagged_edges.empty)
    return Drivers(
        found.sort_values(
            "standardised", key=lambda size: -size.abs(), kind="stable", ignore_index=True
        )
    )


def _routes(result: Record, outcome: int) -> nx.DiGraph:
    """Over (concept, steps before the outcome). Each edge ends at its effect's latest place."""
    at, edges = {name: j for j, name in enumerate(result.nodes)}, defaultdict(list)
    graph = nx.empty_graph([outcome], nx.MultiDiGraph)
    for edge in [*result.edges.assign(lag=0).itertuples(), *result.lagged_edges.itertuples()]:
        if edge.cause != edge.effect or at[edge.cause] == outcome:
            edges[at[edge.effect]].append(edge)
            graph.add_edge(at[edge.effect], at[edge.cause], weight=edge.lag)
    routes = nx.empty_graph([(outcome, 0)], nx.DiGraph)
    for effect, lag in nx.single_source_dijkstra_path_length(graph, outcome).items():
        for edge in edges[effect]:
            # The length of a path is minus the log of its squared partial correlations' product.
            length = 1e-6 - np.log(1e-9 - np.expm1(-2 * edge.strength))
            start = at[edge.cause], lag + edge.lag
            routes.add_edge(start, (effect, lag), length=length, chance=edge.probability)
    return routes


def _responses(result: Record, outcome: int, lags: int) -> list[np.ndarray]:
    """By lag: the outcome's response to a passing change of one unit in each concept."""
    at = {name: j for j, name in enumerate(result.nodes)}
    totals = np.asarray(result.total_effects) + np.eye(len(at))
    responses = [totals[:, outcome]]
    for lag in range(1, lags + 1):
        entering = np.zeros(len(at))
        for edge in result.lagged_edges[result.lagged_edges["lag"] <= lag].itertuples():
            entering[at[edge.cause]] += (
                edge.coefficient * responses[lag - edge.lag][at[edge.effect]]
            )
        responses.append(totals @ entering)
    return responses


def _spreads(result: Record) -> np.ndarray:
    """Each node's deviation in the data's units; for several columns, their root mean square."""
    spreads, kept = dict.fromkeys(result.nodes, nan), result.summaries
    if kept is not None:
        deviations = abs(kept.units) * np.sqrt(kept.covariance.diagonal().clip(1e-12))
        for j, name in enumerate(kept.names):
            own = deviations[kept.owners == j]
            spreads[name] = np.hypot.reduce(own) / np.sqrt(len(own))
    return np.array(list(spreads.values()))
