"""How far each node strays from what its causes give, in deviations.

A node that only passes a fault on scores little, since its causes explain it. Where they are
outside the data's range, the mechanism is a guess, and its error is allowed for.
"""

from collections.abc import Sequence

import numpy as np

from castle_rit.rows.gaps import DRAWS
from castle_rit.structural.network import Cells, Network
from castle_rit.structural.nodes import Node
from castle_rit.structural.questions import Observed
from castle_rit.values.sizes import FAR

# No column is taken to be steadier than the first share of its level. A nearly constant one drifts
# by many of its own deviations, so a move under the second share counts by its logarithm.
STEADIEST, NOTABLE = 1e-3, 0.05
# A level that the data never had counts as this many deviations.
NOVEL = 2 * FAR


def scores_of(
    network: Network, observed: Observed, nodes: Sequence[int], rng: np.random.Generator
) -> list[float]:
    """Over several rows: the mean of the sizes and the size of the mean, averaged. So a small
    shift that persists stands out, and so does a wider spread. NaN for a node with no value."""
    excess = {j: _excess(node, observed, j) for j, node in network.nodes.items()}
    is_whole = all(own.seen.all() for own in observed.encoded.values())
    draws = 0 if is_whole and not network.context.lagged else DRAWS
    fillings = [network.filled(observed.encoded, observed.setting, rng) for _ in range(draws)]
    scores = []
    for j in nodes:
        squares = np.zeros(observed.setting.rows)
        for k in network.links.pred[j]:
            squares += excess[k][:-1] ** 2
        for source, lag in filter(None, map(network.context.lagged.get, network.nodes[j].inputs)):
            squares += (source != j) * excess[source][observed.setting.previous[lag]] ** 2
        deviations = _deviations(network, observed, j, np.sqrt(squares)[:, None], fillings, rng)
        _, seen, novel = observed.encoded[j]
        deviations = np.where(novel[:, None], NOVEL, deviations * seen)
        counts = (seen | novel[:, None]).sum(axis=0)
        sums = abs(deviations).sum(axis=0) + abs(deviations.sum(axis=0))
        scores.append(float((sums / counts.clip(1)).max() / 2) if counts.any() else np.nan)
    return scores


def _level(node: Node, cells: np.ndarray) -> np.ndarray:
    """A constant of 0 has no level of its own to measure a move by."""
    return np.maximum(abs(node.usual.typical), abs(cells) * (node.usual.deviation == 0)) + 1e-100


def _spread(node: Node, cells: np.ndarray) -> np.ndarray:
    return np.hypot(node.usual.deviation, STEADIEST * _level(node, cells))


def _excess(node: Node, observed: Observed, j: int) -> np.ndarray:
    """How many deviations each row is outside the data's range, and 0 for an unknown past."""
    cells, (_, seen, novel) = observed.cells[j][:-1], observed.encoded[j]
    outside = seen * abs(cells - cells.clip(node.usual.low, node.usual.high)) / _spread(node, cells)
    return np.append(np.where(novel, NOVEL, outside.max(axis=1)), 0)


def _deviations(
    network: Network,
    observed: Observed,
    j: int,
    excess: np.ndarray,
    fillings: Sequence[Cells],
    rng: np.random.Generator,
) -> np.ndarray:
    """(rows, columns). `excess` is that of the node's causes together, and `fillings` are other
    values that the gaps might have."""
    node, setting, cells = network.nodes[j], observed.setting, observed.cells[j][:-1]
    inputs, usual = network.inputs(j, observed.cells, setting, slice(setting.rows)), node.usual
    others = [network.inputs(j, own, setting, slice(setting.rows)) for own in fillings]
    if node.is_label:  # the normal score that is as much less likely than the likeliest level
        chances = np.mean([node.conditional.mean(own, len(cells)) for own in (inputs, *others)], 0)
        chances = chances.clip(np.exp(-(FAR**2) / 2))
        odds = chances.max(axis=1, keepdims=True) / np.take_along_axis(chances, cells, axis=1)
        return np.sqrt(2 * np.log(odds) / (1 + excess**2))
    scores, offsets = network.noise_of(j, observed.cells, setting, rng)
    middle, level = node.from_noise(inputs, 0 * scores), _level(node, cells)
    # The noise's own law forgives a spike of a kind that the data had, and the plain distance
    # forgives a cell just past a sharp edge.
    by_law = abs(scores).max(axis=1, keepdims=True) * usual.noise + abs(offsets)
    by_law += abs(cells - cells.clip(usual.low, usual.high))
    distance = np.minimum(abs(cells - middle), by_law)
    variance = usual.noise**2 + (STEADIEST * level) ** 2
    variance += sum((node.from_noise(own, 0 * scores) - middle) ** 2 for own in others) / DRAWS
    variance += (excess * _spread(node, cells)) ** 2
    variance += (np.minimum(excess, 1) * (middle - usual.typical)) ** 2
    variance += (middle - middle.clip(usual.low, usual.high)) ** 2
    plain, notable = (distance / np.sqrt(variance + (s * level) ** 2) for s in (0, NOTABLE))
    return np.sign(cells - middle) * np.maximum(notable, 2 * np.arcsinh(plain / 2))
