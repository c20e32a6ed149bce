"""The data sets. A case is named by a tuple, such as ("linear", "alarm", 1000, 0)."""

import json
import os
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from castle.datasets import DAG, IIDSimulation

from castle_rit import datasets
from castle_rit.datasets.concepts import smooth_effect
from castle_rit.datasets.random_graphs import families
from castle_rit.host.matrix import labelled

NETWORKS = ["alarm", "barley", "carpo", "hailfinder", "mildew"]
IID_LINEAR = ["gauss", "exp", "gumbel", "uniform"]
IID_NONLINEAR = ["mlp", "mim", "gp", "gp-add"]
TRAITS = ["clean", "skew", "heavy tails", "outliers", "rounding", "growing noise"]
TRAITS += ["log-normal", "saturation", "often zero", "counts"]


@dataclass
class Case:
    data: pd.DataFrame
    truth: np.ndarray
    concepts: dict | None = None


def public(*parts):
    """A file under the folder given as --data; docs/benchmarks.md says how to fill it."""
    path = Path(os.environ.get("BENCHMARK_DATA", "data"), *parts)
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: see --data")
    return path


def network(name):
    return datasets.load_network(public("networks", "carpo.csv") if name == "carpo" else name)


def on_network(simulate, **options):
    return lambda name, n, seed: Case(*simulate(network(name), n, seed, **options))


def iid(kind, d, seed):
    weights = DAG.erdos_renyi(d, 2 * d, weight_range=(0.5, 2.0), seed=seed)
    method = "linear" if kind in IID_LINEAR else "nonlinear"
    simulation = IIDSimulation(np.asarray(weights), 1000, method, kind)
    return Case(pd.DataFrame(simulation.X), simulation.B)


def on_concepts(simulate):
    def case(d, edges, kind, width, n, seed):
        return Case(*simulate(datasets.random_dag(d, edges, kind, seed), n, seed, width))

    return case


def on_random_dag(simulate):
    return lambda d, edges, n, seed: Case(
        *simulate(datasets.random_dag(d, edges, seed=seed), n, seed)
    )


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
    return Case(pd.DataFrame(x * rng.uniform(0.5, 2, d), columns=truth.columns), truth)


def independent(d, seed):
    rng = np.random.default_rng(seed)
    draws = [rng.normal, rng.uniform, rng.exponential, rng.laplace, rng.lognormal]
    data = pd.DataFrame({j: draws[j % len(draws)](size=1000) for j in range(d)})
    return Case(data, np.zeros((d, d), int))


def confounded(kind, seed):
    """Two effects of a hidden cause, with no edge between them."""
    simulate = datasets.simulate_nonlinear if kind == "nonlinear" else datasets.simulate_linear
    noise = {"noise": "gauss"} if kind == "gauss" else {}
    data, _ = simulate(np.array([[0, 1, 1], [0, 0, 0], [0, 0, 0]]), 1000, seed, **noise)
    return Case(data[[1, 2]], np.zeros((2, 2), int))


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
    return Case(pd.DataFrame(dict(zip(names, cells))), labelled(truth, names))


def real(name, truth_file="truth.csv"):
    if name == "sachs":
        return Case(*datasets.load_sachs())
    data = pd.read_csv(public(name, "data.csv"))
    concepts = None
    if truth_file == "truth_concepts.csv":
        concepts = json.loads(public(name, "concepts.json").read_text())
    owner = {column: concept for concept, columns in (concepts or {}).items() for column in columns}
    names = list(dict.fromkeys(owner.get(column, column) for column in data))
    truth = datasets.load_network(public(name, truth_file))
    frame = pd.DataFrame(truth, truth.index, truth.columns)
    return Case(data, labelled(frame.reindex(names, columns=names, fill_value=0), names), concepts)


def sample(name, n, seed):
    whole = real(name, "truth_partial.csv" if name == "dutch" else "truth.csv")
    return Case(whole.data.sample(n, random_state=seed), whole.truth)


BUILDERS = {
    "linear": on_network(datasets.simulate_linear),
    "gaussian": on_network(datasets.simulate_linear, noise="gauss"),
    "nonlinear": on_network(datasets.simulate_nonlinear),
    "iid": iid,
    "latent": on_concepts(datasets.simulate_latent_concepts),
    "vector": on_concepts(datasets.simulate_vector_concepts),
    "mixed": on_random_dag(datasets.simulate_mixed),
    "random linear": on_random_dag(datasets.simulate_linear),
    "random nonlinear": on_random_dag(datasets.simulate_nonlinear),
    "films": lambda seed: Case(*datasets.simulate_films(1000, seed)),
    "trait": trait,
    "independent": independent,
    "confounded": confounded,
    "embedding": embedding,
    "real": real,
    "sample": sample,
}


@lru_cache(maxsize=2)
def load(key):
    return BUILDERS[key[0]](*key[1:])


@cache
def truth(key):
    """Kept apart from the data, which is large and can take long to simulate."""
    return np.asarray(load(key).truth) != 0
