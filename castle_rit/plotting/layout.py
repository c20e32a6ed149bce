"""Causal layers from left to right (after Sugiyama).

An edge that skips a layer is given a slot of its own in it, so that no edge passes behind a node.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

# In points: between layers, between neighbours in a layer, and the height of an edge's slot.
LAYER_GAP = 44.0
NODE_GAP = 9.0
SLOT = 1.0
SWEEPS = 12

Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Layout:
    centres: np.ndarray
    """(nodes, 2)"""
    routes: dict[Edge, np.ndarray]
    """Each edge's points from left to right: level stretches, joined across the gaps."""
    extent: tuple[float, float]


def layered(sizes: np.ndarray, edges: Sequence[Edge]) -> Layout:
    """Place boxes of `sizes` (nodes, 2) joined by the edges of a DAG."""
    layer_of, chains = _layers(len(sizes), edges), {}
    links = nx.empty_graph(len(sizes), nx.DiGraph)
    for cause, effect in edges:
        skipped = range(layer_of[cause] + 1, layer_of[effect])
        chains[cause, effect] = [cause, *range(len(layer_of), len(layer_of) + len(skipped)), effect]
        layer_of += skipped
        nx.add_path(links, chains[cause, effect])
    boxes = np.vstack([sizes, np.tile([0.0, SLOT], (len(layer_of) - len(sizes), 1))])
    layers = [np.flatnonzero(np.equal(layer_of, k)).tolist() for k in range(max(layer_of) + 1)]
    y = _heights(layers, links, boxes[:, 1])
    y -= np.min(y - boxes[:, 1] / 2)
    widths = np.array([boxes[layer, 0].max() for layer in layers])
    height = float(np.max(y + boxes[:, 1] / 2))
    gap = max(LAYER_GAP, height / 12)
    right = (np.cumsum(widths + gap) - gap)[layer_of]
    left = right - widths[layer_of]
    x = (left + right) / 2

    def port(node: int, other: int, others: list[int]) -> float:
        """Edges leave and enter a box spread over its side, in the order of their other ends."""
        rank = sorted(others, key=y.__getitem__).index(other)
        return y[node] + 0.8 * boxes[node, 1] * ((rank + 0.5) / len(others) - 0.5)

    routes = {}
    for edge, (first, *slots, last) in chains.items():
        start = port(first, [*slots, last][0], list(links.succ[first]))
        end = port(last, [first, *slots][-1], list(links.pred[last]))
        points = [(x[first] + boxes[first, 0] / 2, start), (right[first], start)]
        points += [(side[slot], y[slot]) for slot in slots for side in (left, right)]
        points += [(left[last] - 8, end), (x[last] - boxes[last, 0] / 2, end)]
        routes[edge] = np.array(points)
    return Layout(np.column_stack([x, y])[: len(sizes)], routes, (float(right.max()), height))


def _layers(size: int, edges: Sequence[Edge]) -> list[int]:
    """By longest path; then a node with more effects than causes moves up next to its effects."""
    graph = nx.empty_graph(size, nx.DiGraph)
    graph.add_edges_from(edges)
    order, layer = list(nx.topological_sort(graph)), [0] * size
    for node in order:
        layer[node] = max((layer[cause] + 1 for cause in graph.pred[node]), default=0)
    for node in reversed(order):
        if graph.out_degree(node) > graph.in_degree(node):
            layer[node] = min(layer[effect] for effect in graph.succ[node]) - 1
    columns = max(max(layer) + 1, int(np.sqrt(size) / 2))
    for count, node in enumerate(nx.isolates(graph)):
        layer[node] = count % columns
    return np.unique(layer, return_inverse=True)[1].tolist()


def _heights(layers: list[list[int]], links: nx.DiGraph, heights: np.ndarray) -> np.ndarray:
    """Order each layer by its neighbours' mean height, and keep the order with fewest crossings."""
    y = np.zeros(len(heights))

    def place(layer: list[int], wanted: np.ndarray) -> None:
        offsets = np.cumsum(heights[layer] + NODE_GAP) - heights[layer] / 2
        y[layer] = isotonic_regression(wanted - offsets).x + offsets

    def pulls(layer: list[int], *sides: dict) -> np.ndarray:
        near = [[other for side in sides for other in side[node]] for node in layer]
        return np.array([y[others or [node]].mean() for node, others in zip(layer, near)])

    for layer in layers:
        layer.sort(key=lambda node: links.degree(node) > 0)
        place(layer, np.zeros(len(layer)))
    best, fewest = y.copy(), np.inf
    for sweep in range(SWEEPS):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = pulls(layer, links.succ if sweep % 2 else links.pred)
            layer[:] = [layer[i] for i in np.argsort(wanted, kind="stable")]
            place(layer, np.sort(wanted))
        if (crossings := _crossings(layers, links, y)) < fewest:
            best, fewest = y.copy(), crossings
    y[:] = best
    for layer in layers * SWEEPS:
        layer.sort(key=y.__getitem__)
        place(layer, pulls(layer, links.pred, links.succ))
    return y


def _crossings(layers: list[list[int]], links: nx.DiGraph, y: np.ndarray) -> int:
    count = 0
    for layer, _ in pairwise(layers):
        start, end = y[np.array(list(links.out_edges(layer)), dtype=int).reshape(-1, 2)].T
        count += int(np.sum((start[:, None] < start) & (end[:, None] > end)))
    return count
