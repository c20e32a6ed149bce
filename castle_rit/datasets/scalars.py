"""The RIT paper's two generators. Each takes a network's name or a DAG's matrix."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd

from castle_rit.datasets.random_graphs import as_dag, families
from castle_rit.host.matrix import LabelledMatrix
from castle_rit.host.options import check_choice

Noise = Literal["uniform", "gauss", "mixture"]


def simulate_linear(
    graph: Any, n: int = 1000, seed: int | None = 0, noise: Noise = "uniform"
) -> tuple[pd.DataFrame, LabelledMatrix]:
    """`(data, truth)` from X = AᵀX + Z, with weights N(0, 1) and by default Z ~ U(-2, 2).

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows.
    seed : int or None
    noise : "uniform", "gauss" or "mixture"

    Examples
    --------
    >>> from castle_rit.datasets import simulate_linear
    >>> simulate_linear("chain", 100)[0].shape
    (100, 7)
    """
    return _simulate(graph, n, seed, noise, lambda parents: parents)


def simulate_nonlinear(
    graph: Any, n: int = 1000, seed: int | None = 0, noise: Noise = "mixture"
) -> tuple[pd.DataFrame, LabelledMatrix]:
    """`(data, truth)` from X = Aᵀcos(X + 1) + Z; Z is an even mixture of N(0, 1) and U(-2, 2).

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows.
    seed : int or None
    noise : "uniform", "gauss" or "mixture"

    Examples
    --------
    >>> from castle_rit.datasets import simulate_nonlinear
    >>> simulate_nonlinear("chain", 100)[0].shape
    (100, 7)
    """
    return _simulate(graph, n, seed, noise, lambda parents: np.cos(parents + 1))


def _simulate(
    graph: Any, n: int, seed: int | None, noise: Noise, link: Callable[[np.ndarray], np.ndarray]
) -> tuple[pd.DataFrame, LabelledMatrix]:
    gaussian_share = {"uniform": 0.0, "mixture": 0.5, "gauss": 1.0}
    check_choice("noise", noise, list(gaussian_share))
    truth = as_dag(graph)
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((len(truth), len(truth)))
    values = np.empty((n, len(truth)), order="F")
    for node, parents in families(truth):
        gaussian = rng.random(n) < gaussian_share[noise]
        values[:, node] = np.where(gaussian, rng.standard_normal(n), rng.uniform(-2, 2, n))
        values[:, node] += link(values[:, parents]) @ weights[parents, node]
    return pd.DataFrame(values, columns=truth.columns), truth
