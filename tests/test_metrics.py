import networkx as nx
import numpy as np
import pandas as pd
import pytest
from castle.metrics import MetricsDAG
from hypothesis import given
from hypothesis import strategies as st

from castle_rit import MetricsConceptDAG, datasets

CHAIN = np.eye(3, k=1)


def frame(matrix, names):
    return pd.DataFrame(matrix, list(names), list(names))


@given(st.integers(1, 15), st.integers(1, 15), st.integers(0, 1000))
def test_equals_gcastles_metric_on_two_dags(found, true, seed):
    estimate, truth = (
        datasets.random_dag(6, found, seed=seed),
        datasets.random_dag(6, true, seed=seed + 1),
    )
    with np.errstate(invalid="ignore"):
        expected = MetricsDAG(np.array(estimate), np.array(truth)).metrics
    ours = MetricsConceptDAG(estimate, truth).metrics
    assert {key: ours[key] for key in expected} == pytest.approx(
        {k: np.nan_to_num(v) for k, v in expected.items()}, abs=1.1e-4
    )


@pytest.mark.parametrize("estimate", [CHAIN + CHAIN.T, -CHAIN])
def test_an_undirected_edge_costs_one(estimate):
    metrics = MetricsConceptDAG(estimate, CHAIN).metrics
    assert (metrics["shd"], metrics["undirected"], metrics["tpr"], metrics["nnz"]) == (2, 2, 0, 2)


def test_empty_and_weighted_graphs():
    assert MetricsConceptDAG(0 * CHAIN, CHAIN).metrics["precision"] == 0
    assert MetricsConceptDAG(CHAIN, 0 * CHAIN).metrics["extra"] == 2
    assert MetricsConceptDAG(-0.4 * CHAIN, 1.7 * CHAIN).metrics["recall"] == 1


@pytest.mark.parametrize(
    "truth",
    [
        frame(CHAIN.T, "cba"),
        frame(CHAIN, "abc").loc[["c", "a", "b"]],
        nx.DiGraph([("b", "c"), ("a", "b")]),
        pd.DataFrame({"cause": ["b", "a"], "effect": ["c", "b"]}),
    ],
)
def test_labelled_graphs_are_matched_by_name(truth):
    assert MetricsConceptDAG(frame(CHAIN, "abc"), truth).metrics["shd"] == 0
    assert MetricsConceptDAG(frame(CHAIN.T, "abc"), truth).metrics["reversed"] == 2


def test_numbered_nodes_are_positions():
    estimate = np.array([[0, 1, 0], [0, 0, 0], [1, 0, 0]])
    assert MetricsConceptDAG(estimate, nx.DiGraph([(2, 0), (0, 1)])).metrics["shd"] == 0


def test_column_graphs_collapse_onto_concepts():
    truth = frame([[0, 0], [1, 0]], ["c", "ab"])
    assert MetricsConceptDAG(frame(CHAIN, "abc"), truth, {"ab": ["a", "b"]}).metrics["F1"] == 1
    assert MetricsConceptDAG(CHAIN, np.eye(2, k=-1), {"ab": [0, 1]}).metrics["reversed"] == 1


@pytest.mark.parametrize(
    ("estimate", "message"),
    [
        (frame(CHAIN, "abx"), "'c', 'x'"),
        (np.eye(4), "4 nodes"),
        (CHAIN[:2], "square"),
        (CHAIN * np.nan, "finite"),
    ],
)
def test_graphs_that_do_not_match_are_refused(estimate, message):
    with pytest.raises(ValueError, match=message):
        MetricsConceptDAG(estimate, frame(CHAIN, "abc"))
