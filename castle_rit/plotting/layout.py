"""Causal layers from left to right (after Sugiyama).

An edge that skips a layer is given a slot of its own in it, so that no edge passes behind a node.
Where too many long edges would form a bundle, they start at a tag that repeats their cause's name.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression, linprog
from scipy.sparse import csr_array

from castle_rit.values.graphs import Edge

# In points: the room between any two things, which also holds an arrowhead; and the least width of
# a curve between layers.
GAP = 11.0
CURVE = 36.0
# A tall picture gets wider curves, so that none rises more than this many times its width.
STEEPEST = 6
SWEEPS = 12
# The eye can follow this many edges past one layer. No DAG of nine nodes has more.
BUNDLE = 16


@dataclass(frozen=True, eq=False)
class Layout:
    centres: np.ndarray
    """(nodes, 2)"""
    sizes: np.ndarray
    routes: list[np.ndarray]
    """Each edge's points from left to right: level stretches, joined across the gaps."""
    extent: tuple[float, float]
    tagged: list[bool]
    """For each edge: whether its route starts just right of a tag, and not at its cause's box."""


def layered(
    sizes: np.ndarray, edges: Sequence[Edge], may_tag: Sequence[bool], stubs: Sequence[float]
) -> Layout:
    """Place boxes round texts of `sizes` (nodes, 2), joined by a DAG's edges, which may repeat.

    A box with many edges grows, so that each has its own place on it. Edges stay level for at least
    `stubs[0]` after they leave a box, and `stubs[1]` before they enter one.
    """
    nodes, layer_of = len(sizes), _layers(len(sizes), edges)
    tagged, edges = _tagged(edges, layer_of, may_tag), list(edges)
    for k in np.flatnonzero(tagged):
        cause, effect = edges[k]
        edges[k], sizes = (len(sizes), effect), np.vstack([sizes, sizes[cause]])
        layer_of.append(layer_of[effect] - 1)
    chains, count = [], len(sizes)
    links = nx.empty_graph(count, nx.DiGraph)
    for cause, effect in edges:
        skipped = range(layer_of[cause] + 1, layer_of[effect])
        chains.append([cause, *range(len(layer_of), len(layer_of) + len(skipped)), effect])
        layer_of += skipped
        nx.add_path(links, chains[-1])
    leaving, entering = (np.bincount([e[end] for e in edges], minlength=count) for end in (0, 1))
    busiest = np.maximum(leaving, entering)
    sizes = sizes + GAP * (np.arange(count) < nodes)[:, None]
    needed = GAP * (busiest + 0.5) * (busiest > 1)
    sizes = np.column_stack([sizes[:, 0], np.maximum(sizes[:, 1], needed)])
    boxes = np.vstack([sizes, np.zeros((len(layer_of) - count, 2))])
    layers = [np.flatnonzero(np.equal(layer_of, k)).tolist() for k in range(max(layer_of) + 1)]
    y = _heights(layers, links, boxes[:, 1])
    y -= np.min(y - boxes[:, 1] / 2)
    widths = np.array([boxes[layer, 0].max() for layer in layers])
    height = float(np.max(y + boxes[:, 1] / 2))
    gap = sum(stubs) + max(CURVE, height / STEEPEST)
    right = (np.cumsum(widths + gap) - gap)[layer_of]
    left = right - widths[layer_of]
    x = (left + right) / 2
    x[nodes:count] = (right - boxes[:, 0] / 2)[nodes:count]

    routes = []
    for (first, *slots, last), start, stop in zip(chains, *_ports(chains, y, boxes[:, 1])):
        points = [(x[first] + boxes[first, 0] / 2, start), (right[first] + stubs[0], start)]
        for slot in slots:
            points += [(left[slot] - stubs[1], y[slot]), (right[slot] + stubs[0], y[slot])]
        points += [(left[last] - stubs[1], stop), (x[last] - boxes[last, 0] / 2, stop)]
        routes.append(np.array(points))
    extent = float(right.max()), height
    return Layout(np.column_stack([x, y])[:nodes], sizes[:nodes], routes, extent, tagged)


def _tagged(edges: Sequence[Edge], layer_of: list[int], may_tag: Sequence[bool]) -> list[bool]:
    """Those in a bundle. Each cause keeps its shortest edge whole, or it would look like a sink."""
    skipped = [range(layer_of[i] + 1, layer_of[j]) for i, j in edges]
    passing, shortest = Counter(layer for own in skipped for layer in own), dict[int, int]()
    for k in sorted(range(len(edges)), key=lambda k: len(skipped[k])):
        shortest.setdefault(edges[k][0], k)
    return [
        bool(may) and shortest[cause] != k and any(passing[layer] > BUNDLE for layer in own)
        for k, ((cause, _), own, may) in enumerate(zip(edges, skipped, may_tag))
    ]


def _ports(chains: list[list[int]], y: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Where edges leave and enter: spread over a box's side, in the order of their other ends."""
    ports = np.empty((2, len(chains)))
    for side, (end, neighbour) in enumerate([(0, 1), (-1, -2)]):
        ordered = sorted((chain[end], y[chain[neighbour]], k) for k, chain in enumerate(chains))
        for node, group in groupby(ordered, lambda entry: entry[0]):
            own = [k for *_, k in group]
            steps = np.arange(len(own)) - (len(own) - 1) / 2
            ports[side, own] = y[node] + steps * heights[node] / (len(own) + 0.5)
    return ports


def _layers(size: int, edges: Sequence[Edge]) -> list[int]:
    """Those that make the edges shortest in all (Gansner and others, 1993)."""
    layer = np.zeros(size)
    if edges:
        signs, rows = np.tile([1.0, -1.0], len(edges)), np.arange(len(edges)).repeat(2)
        spans = csr_array((signs, (rows, np.ravel(edges))), shape=(len(edges), size))
        layer = linprog(1e-6 - spans.sum(axis=0), spans, -np.ones(len(edges))).x.round()
    alone = np.setdiff1d(np.arange(size), np.ravel(edges))
    layer[alone] = np.arange(len(alone)) % max(layer.max() + 1, int(np.sqrt(size) / 2))
    return np.unique(layer, return_inverse=True)[1].tolist()


def _heights(layers: list[list[int]], links: nx.DiGraph, heights: np.ndarray) -> np.ndarray:
    """Order each layer by its neighbours' mean height, and keep the order with fewest crossings."""
    y = np.zeros(len(heights))

    def place(layer: list[int], wanted: np.ndarray) -> None:
        offsets = np.cumsum(heights[layer] + GAP) - heights[layer] / 2
        y[layer] = isotonic_regression(wanted - offsets).x + offsets

    def pulls(layer: list[int], *sides: dict) -> np.ndarray:
        near = [[other for side in sides for other in side[node]] for node in layer]
        at = y.tolist()
        return np.array(
            [fmean([at[other] for other in others or [node]]) for node, others in zip(layer, near)]
        )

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
