"""Simulators for the benchmarks alone. Each returns `(data, truth)`."""

import networkx as nx
import numpy as np
import pandas as pd
from castle.datasets import DAG, IIDSimulation

from castle_rit import datasets
from castle_rit.datasets.concepts import smooth_effect

IID_LINEAR = ["gauss", "exp", "gumbel", "uniform"]
IID_NONLINEAR = ["mlp", "mim", "gp", "gp-add"]
TRAITS = ["clean", "skew", "heavy tails", "outliers", "rounding", "growing noise"]
TRAITS += ["log-normal", "saturation", "often zero", "counts"]


def families(truth):
    """Each node with its parents, parents first."""
    matrix = np.asarray(truth) != 0
    for node in nx.lexicographical_topological_sort(nx.DiGraph(matrix)):
        yield node, np.flatnonzero(matrix[:, node])


def iid(kind, d, seed):
    weights = DAG.erdos_renyi(d, 2 * d, weight_range=(0.5, 2.0), seed=seed)
    method = "linear" if kind in IID_LINEAR else "nonlinear"
    simulation = IIDSimulation(np.asarray(weights), 1000, method, kind)
    return pd.DataFrame(simulation.X), simulation.B


def unequal_noises(graph, n, seed):
    """Linear-Gaussian and standardised, so that neither units nor noises reveal a direction."""
    rng, x = np.random.default_rng(seed), np.empty((n, len(graph)))
    for node, parents in families(graph):
        weights = rng.uniform(0.25, 1, len(parents)) * rng.choice([-1, 1], len(parents))
        x[:, node] = x[:, parents] @ weights + rng.normal(0, np.sqrt(rng.uniform(0.5, 2)), n)
    return pd.DataFrame((x - x.mean(0)) / x.std(0), columns=graph.columns), graph


def categorical(graph, n, seed):
    """Two to four labels a node. Each row of each probability table is a flat Dirichlet draw."""
    rng, codes = np.random.default_rng(seed), np.empty((n, len(graph)), int)
    levels = rng.integers(2, 5, len(graph))
    for node, parents in families(graph):
        table = rng.dirichlet(np.ones(levels[node]), tuple(levels[parents]))
        chances = table[tuple(codes[:, parents].T)]
        codes[:, node] = (rng.random((n, 1)) > chances.cumsum(-1)[..., :-1]).sum(1)
    return pd.DataFrame(np.array(list("abcd"))[codes], columns=graph.columns), graph


def trait(name, seed, d=15, n=1000):
    """A linear model with one trait of real measurements."""
    truth = datasets.random_dag(d, 3 * d // 2, seed=seed)
    rng = np.random.default_rng(seed)
    x = np.empty((n, d))
    for node, parents in families(truth):
        weights = rng.uniform(0.4, 1, len(parents)) * rng.choice([-1, 1], len(parents))
        signal = x[:, parents] @ weights
        noise = rng.uniform(-1.7, 1.7, n)
        if name == "skew":
            noise = rng.lognormal(0, 0.8, n) / 1.3
        elif name == "heavy tails":
            noise = rng.standard_t(2.5, n) / 1.5
        elif name in ("growing noise", "log-normal", "saturation", "often zero"):
            noise = rng.standard_normal(n)
        if name == "growing noise" and len(parents):
            noise *= 0.2 + 1.6 / (1 + np.exp(-1.5 * signal / signal.std()))
        x[:, node] = signal + noise
        if name == "often zero":
            x[:, node] = np.maximum(x[:, node] - signal.mean(), 0)
        elif name == "counts":
            x[:, node] = rng.poisson(np.exp(rng.uniform(0.5, 3) + np.tanh(signal - signal.mean())))
        x[:, node] /= x[:, node].std()
    if name == "outliers":
        x += (rng.random(x.shape) < 0.005) * rng.normal(0, 15, x.shape)
    elif name == "rounding":
        x = np.round(x * rng.choice([2.5, 4, 100], d))
    elif name == "log-normal":
        x = np.exp(x * rng.uniform(0.5, 1.2, d))
    elif name == "saturation":
        x[:, 0::3], x[:, 1::3] = np.tanh(x[:, 0::3] / 1.5), np.sinh(x[:, 1::3])
    return pd.DataFrame(x * rng.uniform(0.5, 2, d), columns=truth.columns), truth


def independent(d, seed):
    rng = np.random.default_rng(seed)
    draws = [rng.normal, rng.uniform, rng.exponential, rng.laplace, rng.lognormal]
    data = pd.DataFrame({j: draws[j % len(draws)](size=1000) for j in range(d)})
    return data, np.zeros((d, d), int)


def confounded(kind, seed):
    """Two effects of a hidden cause, with no edge between them."""
    simulate = datasets.simulate_nonlinear if kind == "nonlinear" else datasets.simulate_linear
    noise = {"noise": "gauss"} if kind == "gauss" else {}
    data, _ = simulate(np.array([[0, 1, 1], [0, 0, 0], [0, 0, 0]]), 1000, seed, **noise)
    return data[[1, 2]], np.zeros((2, 2), int)


def embedding(width, linked, seed, n=2000):
    """Ten concepts; the best-connected one is three latent factors spread over `width` columns."""
    truth = np.array(datasets.random_dag(10, 12, seed=seed))
    wide = int(np.argmax(truth.sum(0) + truth.sum(1)))
    if not linked:
        truth[wide] = truth[:, wide] = 0
    rng = np.random.default_rng(seed)
    blocks = [rng.uniform(-1.7, 1.7, (n, 3 if j == wide else 1)) for j in range(10)]
    for node, parents in families(truth):
        for parent in parents:
            blocks[node] += smooth_effect(blocks[parent], blocks[node].shape[1], rng)
    spread = blocks[wide] @ rng.standard_normal((3, width)) + 0.5 * rng.standard_normal((n, width))
    names = ["wide" if j == wide else f"X{j}" for j in range(10)]
    cells = [list(spread) if j == wide else blocks[j][:, 0] for j in range(10)]
    return pd.DataFrame(dict(zip(names, cells))), truth


def any_model(kind, graph, n, seed):
    """One of several families of mechanisms, by name."""
    if kind in ("uniform", "gauss"):
        return datasets.simulate_linear(graph, n, seed, noise=kind)
    if kind == "cosine":
        return datasets.simulate_nonlinear(graph, n, seed)
    if kind in ("smooth", "mixed"):
        return datasets.simulate_mixed(graph, n, seed, categorical=0.5 * (kind == "mixed"))
    if kind in ("unequal", "categorical"):
        return {"unequal": unequal_noises, "categorical": categorical}[kind](graph, n, seed)
    rng, x = np.random.default_rng(seed), np.empty((n, len(graph)))
    for node, parents in families(graph):
        weights = rng.uniform(0.5, 1.5, len(parents)) * rng.choice([-1, 1], len(parents))
        law = (
            rng.choice(["normal", "normal", "laplace", "exponential"])
            if kind == "assorted"
            else kind
        )
        x[:, node] = x[:, parents] @ weights + getattr(rng, law)(size=n)
    return pd.DataFrame(x, columns=graph.columns), graph


def hidden_causes(kind, n, seed, hidden=3, d=12):
    """Also returns the pairs, never adjacent, that each have a hidden cause of their own."""
    rng, seen = np.random.default_rng(seed), datasets.random_dag(d, 5 * d // 4, seed=seed)
    graph, pairs = np.pad(np.asarray(seen), (0, hidden)), []
    while len(pairs) < hidden:
        pair = sorted(rng.choice(d, 2, replace=False).tolist())
        if pair not in pairs and not graph[np.ix_(pair, pair)].any():
            graph[d + len(pairs), pair] = 1
            pairs.append(pair)
    data, _ = any_model(kind, datasets.random_graphs.as_dag(graph), n, seed)
    return data.iloc[:, :d].set_axis(seen.columns, axis=1), seen, None, "graph", pairs


def noisy_readings(d, n, seed):
    """Strong links, read with errors, and a hidden driver that most of the columns share."""
    rng = np.random.default_rng(seed)
    truth = datasets.random_dag(d, int(d * rng.uniform(0.9, 1.3)), seed=seed)
    x, drivers = np.empty((n, d)), rng.standard_normal((n, 3)) * rng.uniform(0, 1)
    for node, parents in families(truth):
        own = rng.standard_normal(n) + drivers @ rng.dirichlet(np.ones(3) / 2) * 2
        inputs = np.tanh(x[:, parents] + rng.normal(0, 0.5)) * 2 if seed % 3 == 0 else x[:, parents]
        x[:, node] = inputs @ rng.uniform(1, 4, len(parents)) + own
        x[:, node] /= x[:, node].std()
    x += rng.standard_normal(x.shape) * rng.uniform(0.02, 0.3, d)
    return pd.DataFrame(np.exp(x * 0.4) if seed % 2 else x, columns=truth.columns), truth


def misread(d, n, seed):
    """Skewed causes, each of which is recorded with a reliability of 0.75 to 0.95."""
    rng = np.random.default_rng(seed)
    truth, x = datasets.random_dag(d, d - 1, seed=seed), np.empty((n, d))
    for node, parents in families(truth):
        noise = rng.standard_normal(n) if len(parents) and seed % 2 else rng.exponential(size=n)
        x[:, node] = x[:, parents].sum(axis=1) + noise * rng.uniform(0.2, 1)
    data = pd.DataFrame(x, columns=truth.columns)
    reliabilities = np.where(np.asarray(truth).any(axis=1), rng.uniform(0.75, 0.95, d), 1)
    errors = rng.standard_normal((n, d)) * np.sqrt(1 / reliabilities - 1)
    return data + errors * data.std().to_numpy(), truth


def closely_related(d, n, seed):
    """As closely related and as skewed as noisy readings, but every link is a true edge."""
    rng = np.random.default_rng(seed)
    truth, x = datasets.random_dag(d, int(d * rng.uniform(1.2, 2.4)), seed=seed), np.empty((n, d))
    for node, parents in families(truth):
        noise = rng.standard_normal(n) * rng.uniform(0.3, 1)
        x[:, node] = x[:, parents] @ rng.uniform(0.5, 1.5, len(parents)) + noise
        x[:, node] /= x[:, node].std()
    return pd.DataFrame(np.exp(x * rng.uniform(0.3, 0.6, d)), columns=truth.columns), truth


def recorded(kind, d, n, seed):
    """A small model whose last effects are capped, filled in or rounded, as real ones are."""
    rng = np.random.default_rng(seed)
    data, truth = any_model(kind, datasets.random_dag(d, d - 1, seed=seed), n, seed)
    for name in data.columns[~np.asarray(truth).any(axis=1)]:
        column = (data[name] - data[name].mean()) / data[name].std()
        data[name] = [
            column.clip(upper=rng.uniform(0.5, 1.5)),
            column.clip(lower=rng.uniform(-1, 1)),
            column.mask(rng.random(n) < 0.15, 0),
            (column * rng.uniform(1, 5)).round(),
            column + 20 * (column - 1.8).clip(lower=0),
            np.exp(column),
        ][rng.integers(6)]
    return data, truth
