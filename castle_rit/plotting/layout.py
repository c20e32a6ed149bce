"""Causal layers from left to right (after Sugiyama).

An edge that skips a layer is given a slot of its own in it, so that no edge passes behind a node.
Many long edges would form bundles, so they start instead at a tag that repeats their cause's name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression, linprog
from scipy.sparse import csr_array

from castle_rit.values.graphs import Edge

# In points: between layers, between neighbours in a layer, the height of an edge's slot, and the
# room that an edge takes on the side of a box.
LAYER_GAP = 62.0
NODE_GAP = 11.0
SLOT = 3.0
PORT = 8.0
SWEEPS = 12
# Edges that cross this many gaps get tags, if there are more than this many of them.
LONG, BUNDLE = 3, 5
# A tag's size, as a share of its box's.
TAG = (0.8, 0.45)
# The room that a label on an edge needs.
LABEL = (20.0, 8.0)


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


def layered(sizes: np.ndarray, edges: Sequence[Edge], may_tag: Sequence[bool]) -> Layout:
    """Place boxes of `sizes` (nodes, 2) joined by the edges of a DAG, which may repeat.

    A box with many edges grows, so that each has its own place on it.
    """
    nodes, layer_of = len(sizes), _layers(len(sizes), edges)
    long = [may and layer_of[j] - layer_of[i] >= LONG for (i, j), may in zip(edges, may_tag)]
    tagged, edges = [bool(is_long and sum(long) > BUNDLE) for is_long in long], list(edges)
    for k in np.flatnonzero(tagged):
        cause, effect = edges[k]
        edges[k], sizes = (len(sizes), effect), np.vstack([sizes, sizes[cause] * TAG])
        layer_of.append(layer_of[effect] - 1)
    chains, count = [], len(sizes)
    links = nx.empty_graph(count, nx.DiGraph)
    for cause, effect in edges:
        skipped = range(layer_of[cause] + 1, layer_of[effect])
        chains.append([cause, *range(len(layer_of), len(layer_of) + len(skipped)), effect])
        layer_of += skipped
        nx.add_path(links, chains[-1])
    degrees = np.max(
        [np.bincount([edge[end] for edge in edges], minlength=count) for end in (0, 1)], axis=0
    )
    sizes = np.column_stack(
        [sizes[:, 0], np.maximum(sizes[:, 1], PORT * (degrees + 1) * (degrees > 1))]
    )
    boxes = np.vstack([sizes, np.tile([0.0, SLOT], (len(layer_of) - count, 1))])
    layers = [np.flatnonzero(np.equal(layer_of, k)).tolist() for k in range(max(layer_of) + 1)]
    y = _heights(layers, links, boxes[:, 1])
    y -= np.min(y - boxes[:, 1] / 2)
    widths = np.array([boxes[layer, 0].max() for layer in layers])
    height = float(np.max(y + boxes[:, 1] / 2))
    gap = max(LAYER_GAP, height / 10)
    right = (np.cumsum(widths + gap) - gap)[layer_of]
    left = right - widths[layer_of]
    x = (left + right) / 2
    x[nodes:count] = (right - boxes[:, 0] / 2)[nodes:count]

    # Edges leave and enter a box spread over its side, in the order of their other ends.
    ports = np.empty((2, len(chains)))
    for side, (end, neighbour) in enumerate([(0, 1), (-1, -2)]):
        ordered = sorted((chain[end], y[chain[neighbour]], k) for k, chain in enumerate(chains))
        for node, group in groupby(ordered, lambda entry: entry[0]):
            own = [entry[2] for entry in group]
            ports[side, own] = y[node] + 0.85 * boxes[node, 1] * (
                (np.arange(len(own)) + 0.5) / len(own) - 0.5
            )
    routes = []
    for (first, *slots, last), start, stop in zip(chains, *ports):
        points = [(x[first] + boxes[first, 0] / 2, start), (right[first] + 8, start)]
        points += [(side[slot], y[slot]) for slot in slots for side in (left, right)]
        points += [(left[last] - 8, stop), (x[last] - boxes[last, 0] / 2, stop)]
        routes.append(np.array(points))
    extent = float(right.max()), height
    return Layout(np.column_stack([x, y])[:nodes], sizes[:nodes], routes, extent, tagged)


def label_places(routes: Sequence[np.ndarray]) -> np.ndarray:
    """A point on each route's last curve, as far as can be from those of the routes before it."""
    t = np.array([0.5, 0.65, 0.35, 0.8, 0.2])[:, None]
    shares = np.hstack([1.5 * t * (1 - t) + t**3, 3 * t**2 - 2 * t**3])
    places = np.full((len(routes), 2), np.inf)
    for place, route in zip(places, routes):
        options = route[-3] + shares * (route[-2] - route[-3])
        room = (abs(options[:, None] - places) / LABEL).max(axis=2).min(axis=1)
        place[:] = options[np.argmax(room.clip(0, 1))]
    return places


def _layers(size: int, edges: Sequence[Edge]) -> list[int]:
    """Those that make the edges shortest in all (Gansner and others, 1993)."""
    layer = np.zeros(size)
    if edges:
        entries = (
            np.tile([1.0, -1.0], len(edges)),
            (np.arange(2 * len(edges)) // 2, np.ravel(edges)),
        )
        spans = csr_array(entries, shape=(len(edges), size))
        layer = linprog(1e-6 - spans.sum(axis=0), spans, -np.ones(len(edges))).x.round()
    alone = np.setdiff1d(np.arange(size), np.ravel(edges))
    layer[alone] = np.arange(len(alone)) % max(layer.max() + 1, int(np.sqrt(size) / 2))
    return np.unique(layer, return_inverse=True)[1].tolist()


def _heights(layers: list[list[int]], links: nx.DiGraph, heights: np.ndarray) -> np.ndarray:
    """Order each layer by its neighbours' mean height, and keep the order with fewest crossings."""
    y = np.zeros(len(heights))

    def place(layer: list[int], wanted: np.ndarray) -> None:
        offsets = np.cumsum(heights[layer] + NODE_GAP) - heights[layer] / 2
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
