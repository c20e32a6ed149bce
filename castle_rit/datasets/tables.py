"""Simulated tables with labels, lists and embeddings. Each returns `(data, truth)`."""

from typing import Any

import numpy as np
import pandas as pd

from castle_rit.datasets.concepts import smooth_effect
from castle_rit.datasets.random_graphs import as_dag, families
from castle_rit.host.matrix import LabelledMatrix, labelled


def simulate_mixed(
    graph: Any, n: int = 1000, seed: int | None = 0, categorical: float = 0.5
) -> tuple[pd.DataFrame, LabelledMatrix]:
    """A table in which the share `categorical` of the columns hold 2 to 4 text labels.

    Each parent adds a random effect: a smooth one if it is numeric, one a level if it is not. A
    numeric column is their sum plus uniform noise, and a categorical one takes them as logits.

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows.
    seed : int or None
    categorical : float

    Examples
    --------
    >>> from castle_rit.datasets import simulate_mixed
    >>> simulate_mixed("chain", 100)[0].shape
    (100, 7)
    """
    truth = as_dag(graph)
    rng = np.random.default_rng(seed)
    d = len(truth)
    levels = np.where(rng.permutation(d) < round(categorical * d), rng.integers(2, 5, d), 1)
    blocks: dict[int, np.ndarray] = {}
    columns: dict[int, np.ndarray] = {}
    for node, parents in families(truth):
        signal = np.zeros((n, levels[node]))
        for parent in parents:
            signal += smooth_effect(blocks[parent], levels[node], rng)
        if levels[node] == 1:
            columns[node] = signal[:, 0] + rng.uniform(-np.sqrt(3), np.sqrt(3), n)
            blocks[node] = columns[node][:, None]
        else:
            codes = np.argmax(signal + rng.gumbel(size=signal.shape), axis=1)
            columns[node] = np.array(list("abcd"))[codes]
            blocks[node] = (codes[:, None] == np.unique(codes)).astype(float)
    return pd.DataFrame({name: columns[i] for i, name in enumerate(truth.columns)}), truth


def simulate_films(
    n: int = 2000, seed: int | None = 0, embedding_width: int = 384
) -> tuple[pd.DataFrame, LabelledMatrix]:
    """Made-up films: `genre` and `cast` hold lists of labels, and `synopsis` holds vectors.

    Parameters
    ----------
    n : int
        The rows.
    seed : int or None
    embedding_width : int

    Examples
    --------
    >>> from castle_rit.datasets import simulate_films
    >>> simulate_films(100)[0]["synopsis"][0].shape
    (384,)
    """
    rng = np.random.default_rng(seed)

    def noise(scale: float = 1.0) -> np.ndarray:
        return rng.uniform(-scale, scale, n) * np.sqrt(3)

    genres = np.array(["action", "comedy", "drama", "family", "horror", "romance"])
    has_genre = rng.random((n, len(genres))) < 0.2
    has_genre[np.arange(n), rng.integers(len(genres), size=n)] = True
    action, comedy, drama, family, horror, _ = has_genre.T.astype(float)
    budget = 2 * action + family - 1.5 * horror + noise()
    # Actors are numbered by fame, and a larger budget hires from the top.
    actors = 120
    appeal = np.outer(np.tanh(budget / 2), np.linspace(5, -5, actors))
    cast = np.argsort(-(appeal + rng.gumbel(size=appeal.shape)), axis=1)[:, :6]
    themes = has_genre @ rng.standard_normal((len(genres), 3)) + rng.uniform(-2, 2, (n, 3))
    synopsis = themes @ rng.standard_normal((3, embedding_width))
    synopsis += rng.standard_normal(synopsis.shape)
    season = np.column_stack([0 * action, 2 * action + family, 2.5 * horror, 2 * drama + comedy])
    season += rng.gumbel(size=season.shape)
    rating = 6 + np.tanh(themes[:, 0] - themes[:, 1]) + noise(0.6)
    revenue = budget + 0.8 * rating + (season.argmax(axis=1) == 1) + noise(0.8)
    data = pd.DataFrame(
        {
            "genre": [genres[row].tolist() for row in has_genre],
            "synopsis": list(synopsis),
            "budget": 40 + 8 * budget,
            "cast": [[f"actor {actor}" for actor in row] for row in cast],
            "season": np.array(["spring", "summer", "autumn", "winter"])[season.argmax(axis=1)],
            "rating": rating.round(1),
            "revenue": 20 * revenue,
        }
    )
    effects = {
        "genre": ["synopsis", "budget", "season"],
        "synopsis": ["rating"],
        "budget": ["cast", "revenue"],
        "season": ["revenue"],
        "rating": ["revenue"],
    }
    matrix = [[effect in effects.get(cause, []) for effect in data] for cause in data]
    return data, labelled(np.array(matrix, dtype=int), list(data.columns))
