"""The sample only proposes: all the rows decide."""

import gc

import numpy as np
import pandas as pd
import pytest
from graphs import arrows, learnt

from castle_rit import datasets
from castle_rit.features.design import Design


def test_a_long_table_gives_the_same_graph():
    data, truth = datasets.simulate_linear("chain", 20_000, seed=2)
    assert arrows(learnt(data).causal_matrix) == arrows(truth)


@pytest.mark.parametrize("seed", range(3))
def test_an_edge_that_the_sample_barely_sees_is_sure(seed):
    x = np.random.default_rng(seed).normal(size=(30_000, 12))
    x[:, 1::2] += x[:, ::2] * np.linspace(0.07, 0.11, 6)
    edges = learnt(x).result.edges
    assert len(edges) == 6 and edges["adjacency"].min() > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_table_too_large_for_the_sample_keeps_every_parent(seed):
    rng = np.random.default_rng(seed)
    causes = rng.integers([[3], [4], [4], [4]], size=(4, 5000))
    chances = rng.dirichlet(np.ones(4), (3, 4, 4, 4))[tuple(causes)]
    effect = (rng.random((5000, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    model = learnt(pd.DataFrame(np.array(list("abcd"))[np.vstack([causes, effect]).T]))
    assert arrows(model.causal_matrix) == {(j, 4) for j in range(4)}
    assert model.result.edges["adjacency"].min() > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_edge_beside_a_costly_mechanism_points_the_right_way(seed):
    a, b, c, d = np.random.default_rng(seed).uniform(-1, 1, (4, 30_000))
    b = b + 0.035 * a
    data = pd.DataFrame({"a": 3 * a, "b": b, "c": c, "d": 2 * b * c + d / 2})
    assert arrows(learnt(data).causal_matrix) == {("a", "b"), ("b", "d"), ("c", "d")}


def test_the_rows_are_freed_without_the_cycle_collector():
    """It runs so seldom that a loop of fits would hold dozens of copies."""
    data = datasets.simulate_mixed(datasets.random_dag(6, 8), 3000)[0]
    data["capped"] = data.select_dtypes("number").sum(axis=1).clip(lower=0) ** 2
    learnt(data)  # compiling leaves cycles of its own
    gc.collect()
    gc.disable()
    try:
        before = designs_alive()
        learnt(data)
        assert designs_alive() == before
    finally:
        gc.enable()


def designs_alive():
    return sum(type(one) is Design for one in gc.get_objects())
