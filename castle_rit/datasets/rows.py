"""Simulated tables whose rows have gaps, times, subjects or conditions."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd

from castle_rit.datasets.random_graphs import as_dag, families
from castle_rit.host.matrix import LabelledMatrix
from castle_rit.host.options import check_choice, check_count

SimulationKind = Literal["gauss", "uniform", "nonlinear"]
# A series runs this many steps before its first row.
WARM_UP = 100


def with_gaps(
    data: pd.DataFrame, share: float = 0.15, seed: int | None = 0, dependent: bool = False
) -> pd.DataFrame:
    """A copy of a table with some of its cells missing.

    Parameters
    ----------
    data : DataFrame
    share : float
        Of all the cells.
    seed : int or None
    dependent : bool
        If so, every fourth column stays whole, and each other one is missing mostly where one of
        those is high.

    Examples
    --------
    >>> from castle_rit.datasets import simulate_lawn, with_gaps
    >>> round(float(with_gaps(simulate_lawn()[0], 0.2).isna().mean(axis=None)), 1)
    0.2
    """
    rng, chances = np.random.default_rng(seed), np.full(data.shape, share)
    if dependent:
        whole = np.arange(data.shape[1]) % 4 == 0
        ranks = data.iloc[:, rng.choice(np.flatnonzero(whole), len(whole))].rank(pct=True)
        chances = ranks.to_numpy() ** 2 * 3 * share * ~whole / (~whole).mean()
    return data.mask(rng.random(data.shape) < chances)


def simulate_series(
    graph: Any, n: int = 1000, seed: int | None = 0, kind: SimulationKind = "uniform", lags: int = 2
) -> tuple[pd.DataFrame, LabelledMatrix, pd.DataFrame]:
    """`(data, truth, lagged edges)`: a stable time series, with its step in the column "time".

    Each variable follows its own last value, and there are as many lagged edges between variables
    as there are variables.

    Parameters
    ----------
    graph : network name or matrix
        The edges within one step.
    n : int
    seed : int or None
    kind : "gauss", "uniform" or "nonlinear"
        Lines with that noise, or curves with Gaussian noise.
    lags : int
        The longest.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets
    >>> data, truth, lagged = datasets.simulate_series(datasets.random_dag(4, 3))
    >>> model = NotearsRIT(time="time")
    >>> model.learn(data)
    >>> len(model.result.lagged_edges), len(lagged)
    (8, 8)
    """
    check_count("lags", lags)
    truth, rng = as_dag(graph), np.random.default_rng(seed)
    d, same = len(truth), _weights(truth, rng, 0.3, 0.8)
    past = np.zeros((lags, d, d))
    between = np.argwhere(np.broadcast_to(~np.eye(d, dtype=bool), past.shape))
    past[tuple(rng.permutation(between)[:d].T)] = 1
    past = _weights(past, rng, 0.2, 0.5)
    own = np.diag(rng.uniform(0.3, 0.7, d))
    while _growth(same, past, own) > 0.95:
        past, own = 0.95 * past, 0.95 * own
    x, order = _noise(kind, rng, (WARM_UP + n, d)), list(families(truth))
    for t in range(lags, len(x)):
        x[t] += x[t - 1] @ own + np.einsum("li,lij->j", _link(kind, x[t - lags : t][::-1]), past)
        for node, parents in order:
            x[t, node] += _link(kind, x[t, parents]) @ same[parents, node]
    past[0] += own
    names = list(truth.columns)
    lagged = [
        (names[i], names[j], int(lag) + 1) for i, j, lag in np.argwhere(past.transpose(1, 2, 0))
    ]
    data = pd.DataFrame(x[WARM_UP:], columns=names).assign(time=range(n))
    return data, truth, pd.DataFrame(lagged, columns=["cause", "effect", "lag"])


def simulate_subjects(
    graph: Any,
    n: int = 1000,
    seed: int | None = 0,
    kind: SimulationKind = "uniform",
    visits: int = 10,
) -> tuple[pd.DataFrame, LabelledMatrix]:
    """`(data, truth)`: repeated measures, with whose each row is in the column "subject".

    Each subject has its own level of each variable, and those levels are correlated.

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows in all.
    seed : int or None
    kind : "gauss", "uniform" or "nonlinear"
    visits : int
        The rows of one subject.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets
    >>> data, truth = datasets.simulate_subjects(datasets.random_dag(4, 3))
    >>> model = NotearsRIT(subject="subject")
    >>> model.learn(data)
    >>> bool((model.causal_matrix == truth).all())
    True
    """
    check_count("visits", visits)
    truth, rng, subjects = as_dag(graph), np.random.default_rng(seed), np.arange(n) // visits
    levels = (rng.standard_normal((n, len(truth))) + rng.standard_normal((n, 1))) / np.sqrt(2)
    x, weights = _noise(kind, rng, levels.shape) + levels[subjects], _weights(truth, rng, 0.4, 1)
    for node, parents in families(truth):
        x[:, node] += _link(kind, x[:, parents]) @ weights[parents, node]
    return pd.DataFrame(x, columns=truth.columns).assign(subject=subjects), truth


def simulate_experiments(
    graph: Any,
    n: int = 3000,
    seed: int | None = 0,
    kind: SimulationKind = "gauss",
    conditions: int = 5,
) -> tuple[pd.DataFrame, LabelledMatrix, dict[str, list[Hashable]]]:
    """`(data, truth, interventions)`: pooled experiments, each row's in the column "condition".

    A third of the rows are observational. Each experiment has one target of its own: every second
    one sets it and so cuts its edges, and the others shift it.

    Parameters
    ----------
    graph : network name or matrix
    n : int
        The rows in all.
    seed : int or None
    kind : "gauss", "uniform" or "nonlinear"
    conditions : int
        The experiments.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets
    >>> data, truth, targets = datasets.simulate_experiments("chain", conditions=2)
    >>> model = NotearsRIT(environment="condition")
    >>> model.learn(data)
    >>> [targets[s.environment] == [s.concept] for s in model.result.shifts.itertuples()]
    [True, True]
    """
    check_count("conditions", conditions)
    truth, rng = as_dag(graph), np.random.default_rng(seed)
    targets = rng.permutation(len(truth))[:conditions]
    codes = np.append(np.zeros(n // 3, int), np.sort(np.arange(n - n // 3) % len(targets)) + 1)
    x = _noise(kind, rng, (n, len(truth))) * rng.uniform(0.7, 1.4, len(truth))
    weights = _weights(truth, rng, 0.3, 1)
    for node, parents in families(truth):
        signal = _link(kind, x[:, parents]) @ weights[parents, node]
        for k in np.flatnonzero(targets == node):
            shift = rng.uniform(1, 2) * rng.choice([-1, 1])
            signal[codes == k + 1] = k % 2 * signal[codes == k + 1] + shift
        x[:, node] += signal
    names = ["observed", *(f"experiment {k + 1}" for k in range(len(targets)))]
    data = pd.DataFrame(x, columns=truth.columns).assign(condition=np.array(names)[codes])
    return data, truth, dict(zip(names, [[], *([truth.columns[j]] for j in targets)]))


def _weights(edges: np.ndarray, rng: np.random.Generator, low: float, high: float) -> np.ndarray:
    return (
        np.asarray(edges) * rng.uniform(low, high, edges.shape) * rng.choice([-1, 1], edges.shape)
    )


def _noise(kind: SimulationKind, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    check_choice("kind", kind, ["gauss", "uniform", "nonlinear"])
    return (
        rng.uniform(-1, 1, shape) * np.sqrt(3) if kind == "uniform" else rng.standard_normal(shape)
    )


def _link(kind: SimulationKind, x: np.ndarray) -> np.ndarray:
    return 1.5 * np.tanh(x) + np.cos(1.5 * x) if kind == "nonlinear" else x


def _growth(same: np.ndarray, past: np.ndarray, own: np.ndarray) -> float:
    """The linear series' spectral radius."""
    d, steps = len(same), np.eye(past.shape[0] * len(same), k=len(same))
    steps[:, :d] = np.vstack([past[0] + own, *past[1:]]) @ np.linalg.inv(np.eye(d) - same)
    return float(abs(np.linalg.eigvals(steps)).max())
