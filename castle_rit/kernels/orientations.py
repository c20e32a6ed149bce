"""A Gibbs sampler over the directions of a graph's edges.

Each pair has a state: 1 from its first end to its second, -1 the other way, and 0 for no edge.
"""

from typing import NamedTuple

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import IndexMatrix, Indices, MarkMatrix, Mask, MaskMatrix, Vector


class Pairs(NamedTuple):
    """The graph's own edges come first, each with its cause as its first end."""

    ends: IndexMatrix
    starts: Indices
    incident: Indices
    """Node v's pairs are `incident[starts[v] : starts[v + 1]]`."""
    is_open: Mask
    """For each of the graph's edges: whether its equivalence class leaves it undirected."""
    joined: MaskMatrix
    adjacency: Vector
    forward: Vector
    """The chance of an edge, and that it then points from the first end."""


@compiled
def sweep(
    pairs: Pairs,
    logits: Vector,
    collider: float,
    rate: float,
    states: MarkMatrix,
    rng: np.random.Generator,
) -> np.ndarray:
    """Writes a DAG into each row of `states`, and returns each edge's mean chance of its own way.

    Two open edges pay `collider` nats for meeting head to head. The logits move at `rate` until the
    directions are as frequent as `pairs.forward` says. As many sweeps come first, and are dropped.
    """
    edges, draws = len(logits), len(states)
    now, means = np.zeros(len(pairs.ends), np.int8), np.zeros(edges)
    visits = np.zeros((2, len(pairs.joined)), np.int64)
    for p in range(edges):
        now[p] = 1
    for turn in range(2 * draws):
        for p in range(edges):
            logit = logits[p]
            if pairs.is_open[p]:
                logit -= collider * (_colliders(pairs, now, p, 1) - _colliders(pairs, now, p, -1))
            chance = 1 / (1 + np.exp(-logit))
            way = 1 if rng.random() < chance else -1
            if way != now[p] and not _closes_cycle(pairs, now, p, way, visits):
                now[p] = way
            logits[p] += rate * (pairs.forward[p] - (now[p] > 0))
            means[p] += chance / draws * (turn >= draws)
        if turn >= draws:
            drawn = states[turn - draws]
            for p in range(len(drawn)):
                if rng.random() < pairs.adjacency[p]:
                    way = now[p] if p < edges else 1 if rng.random() < pairs.forward[p] else -1
                    if p >= edges and _closes_cycle(pairs, drawn, p, way, visits):
                        way = -way if 0 < pairs.forward[p] < 1 else 0
                    drawn[p] = way
    return means


@inner
def _colliders(pairs: Pairs, states: np.ndarray, p: int, way: int) -> int:
    """How many open edges p would meet head to head, from nodes that its tail is not joined to."""
    tail, head, count = pairs.ends[p, int(way < 0)], pairs.ends[p, int(way > 0)], 0
    for q in pairs.incident[pairs.starts[head] : pairs.starts[head + 1]]:
        if q != p and states[q] and pairs.is_open[q]:
            other = pairs.ends[q, int(states[q] < 0)]
            count += other != head and not pairs.joined[other, tail]
    return count


@inner
def _closes_cycle(pairs: Pairs, states: np.ndarray, p: int, way: int, visits: np.ndarray) -> bool:
    """Whether its head would lead to its tail by other pairs. `visits` is left as it was: 0."""
    tail, is_met, queue = pairs.ends[p, int(way < 0)], visits[0], visits[1]
    queue[0], done, size = pairs.ends[p, int(way > 0)], 0, 1
    is_met[queue[0]] = 1
    while done < size and not is_met[tail]:
        node, done = queue[done], done + 1
        for q in pairs.incident[pairs.starts[node] : pairs.starts[node + 1]]:
            head = pairs.ends[q, int(states[q] > 0)]
            if q != p and states[q] and not is_met[head]:
                is_met[head], queue[size], size = 1, head, size + 1
    found = is_met[tail] > 0
    for node in queue[:size]:
        is_met[node] = 0
    return found
