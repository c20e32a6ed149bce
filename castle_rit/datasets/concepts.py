"""Simulators whose nodes are blocks of columns. Each returns `(data, truth, concepts)`."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from castle_rit.datasets.random_graphs import as_dag, families
from castle_rit.host.matrix import LabelledMatrix

ConceptData = tuple[pd.DataFrame, LabelledMatrix, dict[Hashable, list[str]]]


def simulate_latent_concepts(
    graph: Any, n: int = 1000, seed: int | None = 0, max_width: int = 3
) -> ConceptData:
    """The CD-NOTEARS authors' data: each concept is 1 to `max_width` noisy readings of a latent.

    With d concepts, a root's latent is d·N(0, 1), a child's d·MLP(parents) + N(0, 1), and the
    readings are d·MLP(latent) + N(0, I). Every MLP is untrained.

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows.
    seed : int or None
    max_width : int

    Examples
    --------
    >>> from castle_rit.datasets import simulate_latent_concepts
    >>> data, truth, concepts = simulate_latent_concepts("chain", 100)
    >>> len(concepts)
    7
    """
    truth = as_dag(graph)
    rng = np.random.default_rng(seed)
    d = len(truth)
    latent = np.empty((n, d))
    for node, parents in families(truth):
        noise = rng.standard_normal(n)
        signal = _untrained_mlp(latent[:, parents], 1, rng)[:, 0] if len(parents) else None
        latent[:, node] = d * noise if signal is None else d * signal + noise
    blocks = [
        d * _untrained_mlp(latent[:, [node]], width, rng) + rng.standard_normal((n, width))
        for node, width in enumerate(rng.integers(1, max_width + 1, d))
    ]
    return _assemble(blocks, truth)


def simulate_vector_concepts(
    graph: Any, n: int = 1000, seed: int | None = 0, max_width: int = 3
) -> ConceptData:
    """A vector additive-noise model: X_j = Σ f_ij(X_i) + Z_j, each 1 to `max_width` columns wide.

    Each f_ij is a random smooth map, and Z_j is uniform noise mixed so that its columns correlate.

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows.
    seed : int or None
    max_width : int

    Examples
    --------
    >>> from castle_rit.datasets import simulate_vector_concepts
    >>> data, truth, concepts = simulate_vector_concepts("chain", 100)
    >>> len(concepts)
    7
    """
    truth = as_dag(graph)
    rng = np.random.default_rng(seed)
    blocks = []
    for width in rng.integers(1, max_width + 1, len(truth)):
        mixing = np.eye(width) + 0.5 * rng.standard_normal((width, width)) * (1 - np.eye(width))
        noise = rng.uniform(-1, 1, (n, width)) @ mixing
        blocks.append(noise / noise.std(axis=0))
    for node, parents in families(truth):
        for parent in parents:
            blocks[node] += smooth_effect(blocks[parent], blocks[node].shape[1], rng)
    return _assemble(blocks, truth)


def smooth_effect(cause: np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    """A random tanh network of `cause`, each output centred and with a deviation of 0.5 to 1.5."""
    units = 8
    inputs = (cause - cause.mean(axis=0)) / cause.std(axis=0)
    weights = rng.normal(0, 1.5 / np.sqrt(cause.shape[1]), (cause.shape[1], units))
    hidden = np.tanh(inputs @ weights + rng.standard_normal(units))
    effect = (hidden - hidden.mean(axis=0)) @ rng.standard_normal((units, width))
    return effect / effect.std(axis=0) * rng.uniform(0.5, 1.5, width)


def _untrained_mlp(inputs: np.ndarray, outputs: int, rng: np.random.Generator) -> np.ndarray:
    """100 sigmoid units, initialised as torch does: uniform within 1/sqrt(fan-in)."""

    def layer(x: np.ndarray, width: int) -> np.ndarray:
        weights = rng.uniform(-1, 1, (x.shape[1] + 1, width)) / np.sqrt(x.shape[1])
        return x @ weights[1:] + weights[0]

    return layer(expit(layer(inputs, 100)), outputs)


def _assemble(blocks: list[np.ndarray], truth: LabelledMatrix) -> ConceptData:
    concepts = {
        name: [f"{name}_{i + 1}" for i in range(block.shape[1])]
        for name, block in zip(truth.columns, blocks)
    }
    columns = [column for members in concepts.values() for column in members]
    return pd.DataFrame(np.hstack(blocks), columns=columns), truth, concepts
