import numpy as np
import pandas as pd
import pytest
from graphs import arrows, learnt

from castle_rit import Knowledge, datasets
from castle_rit.values.graphs import is_dag


@pytest.mark.parametrize("alpha", [0.05, 0.15])
def test_the_tables_and_the_matrix_agree_and_decided_means_what_it_says(alpha):
    model = learnt(datasets.simulate_mixed(datasets.random_dag(10, 14), 250)[0], alpha=alpha)
    edges, chances = model.result.edges, model.result.probability_matrix
    assert list(chances.columns) == list(model.causal_matrix.columns)
    chances, graph = np.asarray(chances), np.asarray(model.causal_matrix) != 0
    assert is_dag(graph) and chances.min() == 0 and (chances + chances.T).max() <= 1 + 1e-9
    np.testing.assert_array_equal(graph | graph.T, chances + chances.T >= 0.5)
    np.testing.assert_allclose(edges["probability"], chances[graph])
    np.testing.assert_allclose(edges["adjacency"], (chances + chances.T)[graph])
    given = edges["probability"] / edges["adjacency"]
    assert given.min() >= 0.5 - 1e-9 and 0 < (given >= 1 - alpha).mean() < 1
    assert ((given >= 1 - alpha) == (edges["direction"] == "decided")).all()


def test_probabilities_match_their_frequencies_on_simulations():
    chances, truths = [], []
    for seed in range(24):
        simulate = [datasets.simulate_linear, datasets.simulate_nonlinear][seed % 2]
        data, truth = simulate(datasets.random_dag(8, 10, seed=seed), 150, seed)
        chances.append(np.asarray(learnt(data).result.probability_matrix).ravel())
        truths.append(np.asarray(truth).ravel())
    chances, truths = np.concatenate(chances), np.concatenate(truths)
    for low, high in (0, 0.2), (0.2, 0.8), (0.8, 1.01):
        band = (low <= chances) & (chances < high)
        assert band.sum() > 30 and abs(chances[band].mean() - truths[band].mean()) < 0.12


def test_a_gaussian_pair_is_a_coin_and_knowledge_is_certain(rng):
    pair = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 2000)
    np.testing.assert_allclose(
        learnt(pair).result.probability_matrix, [[0, 0.5], [0.5, 0]], atol=0.15
    )
    known = learnt(pair, priori_knowledge=Knowledge(required=[(1, 0)])).result
    assert np.asarray(known.probability_matrix).tolist() == [[0, 0], [1, 0]]


def test_equal_noises_direct_an_edge_only_as_far_as_it_moves_the_variances(rng):
    cause, noise = np.linalg.qr(rng.normal(size=(5000, 2)))[0].T
    weak, strong = (
        learnt(np.c_[cause, noise + weight * cause]).result.edges["probability"].item()
        for weight in (0.08, 0.8)
    )
    assert weak < 0.65 and strong > 0.85


def test_names_and_the_order_of_columns_play_no_part(survey):
    other = survey.iloc[:, ::-1].set_axis(["outcome", "age", "sex", "y", "x"], axis=1)
    one, two = (np.asarray(learnt(data).result.probability_matrix) for data in (survey, other))
    np.testing.assert_allclose(one, two[::-1, ::-1], atol=1e-6)


@pytest.fixture
def confounded(rng):
    a, b, c, d, e, hidden = rng.uniform(-1, 1, (6, 3000))
    b, d = b + a + 1.2 * hidden, d + c - 1.2 * hidden
    return learnt(pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e + d}))


def test_a_hidden_cause_takes_the_place_of_its_edge_and_of_those_it_bred(confounded):
    assert confounded.result.confounded[["one", "other"]].to_numpy().tolist() == [["b", "d"]]
    assert arrows(confounded.causal_matrix) == {("a", "b"), ("c", "d"), ("d", "e")}


def test_a_hidden_cause_is_shown_and_exported_as_bidirected(confounded):
    result = confounded.result
    assert "b <-> d" in str(result) and '"hidden cause of b and d" -> "d"' in result.to_dot()
    assert "b <-> d" in {str(edge) for edge in result.to_causallearn().get_graph_edges()}
    assert list(result.to_networkx()["hidden cause of b and d"]) == ["b", "d"]
    assert "hidden cause" in [text.get_text() for text in result.plot().get_legend().texts]
    assert result.pair("d", "b").hidden_cause > 0.5 and result.pair("d", "b").separated_by is None


@pytest.mark.parametrize("checked", [False, True])
def test_a_categorical_effect_can_fit_poorly(checked, rng):
    x, z = rng.uniform(-1, 1, (2, 2000))
    logits = 2 * x + 2 * z + checked * 8 * np.sign(np.sin(4 * x) * np.cos(4 * z))
    data = pd.DataFrame({"x": x, "z": z, "y": logits > rng.logistic(size=2000)})
    edges = learnt(data, priori_knowledge=Knowledge(required=[("x", "y"), ("z", "y")])).result.edges
    assert edges["poor_fit"].tolist() == [checked] * 2


def test_an_edge_that_falls_short_is_likelier_where_modest_edges_are_common(rng):
    noise, chances = np.linalg.qr(rng.normal(size=(1000, 10)))[0], []
    for others in 0.2, 1.0:
        data = noise.copy()
        data[:, 1::2] += noise[:, ::2] * [0.08, *[others] * 4]
        chances.append(1 - learnt(pd.DataFrame(data)).result.pair(0, 1).no_edge)
    assert chances[0] > 2 * chances[1]
