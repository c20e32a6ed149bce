import numpy as np
import pandas as pd
import pytest
from graphs import DIAMOND, Fixed, arrows, found, learnt, skeleton, with_direction
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from castle_rit import RIT, UndecidedWarning, datasets
from castle_rit.values.graphs import is_dag


def from_start(matrix, data, **keywords):
    model = RIT(Fixed(matrix), **keywords)
    model.learn(data)
    return model


@pytest.fixture
def parabola(rng):
    x = rng.normal(size=600)
    return pd.DataFrame({"x": x, "y": x**2 + x + rng.normal(size=600)})


@pytest.mark.parametrize("regressor", [None, LinearRegression()])
def test_pairwise_turns_a_reversed_chain_round(regressor, rng):
    data = rng.uniform(-1, 1, (1000, 4)).cumsum(axis=1)
    model = from_start(np.eye(4, k=-1), data, orientation="pairwise", regressor=regressor)
    np.testing.assert_array_equal(model.causal_matrix, np.eye(4, k=1))
    edges = model.result.edges
    assert (edges["change"] == "reversed").all()
    assert (edges["hsic_forward"] < edges["hsic_backward"]).all()


@pytest.mark.parametrize("regressor", [None, RandomForestRegressor(20, min_samples_leaf=20)])
def test_pairwise_fits_a_curve_where_the_data_asks(regressor, parabola):
    model = from_start([[0, 0], [1, 0]], parabola, orientation="pairwise", regressor=regressor)
    assert arrows(model.causal_matrix) == {("x", "y")}
    assert (
        model.result.edges["hsic_backward"].item() > 3 * model.result.edges["hsic_forward"].item()
    )


def test_pairwise_orients_vector_concepts():
    data, _, concepts = datasets.simulate_vector_concepts(np.eye(2, k=1), seed=3)
    model = from_start(np.tri(data.shape[1], k=-1), data, orientation="pairwise", concepts=concepts)
    assert arrows(model.causal_matrix) == {(0, 1)}


@pytest.mark.parametrize("seed", range(5))
def test_pairwise_makes_no_cycle_and_keeps_every_adjacency(seed):
    rng = np.random.default_rng(seed)
    start = rng.random((6, 6)) < 0.5
    np.fill_diagonal(start, False)
    graph = np.asarray(
        from_start(start, rng.normal(size=(100, 6)), orientation="pairwise").causal_matrix
    )
    assert is_dag(graph)
    np.testing.assert_array_equal(graph + graph.T, start | start.T)


def test_the_search_reverses_drops_and_adds(diamond):
    start = [[0, 1, 0, 1], [0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    result = from_start(start, diamond).result
    changes = {(e.cause, e.effect): e.change for e in result.edges.itertuples()}
    assert changes == {
        ("a", "b"): "kept",
        ("a", "c"): "reversed",
        ("b", "d"): "added",
        ("c", "d"): "added",
    }
    assert result.dropped.to_numpy().tolist() == [["a", "d"]]
    assert (result.edges["direction"] == "decided").all() and not result.edges["poor_fit"].any()
    assert (result.edges["p_backward"] < 1e-3).all() and (result.edges["p_forward"] > 1e-3).all()


def test_weights_are_coefficients_in_the_datas_units(diamond):
    weights = learnt(diamond.assign(d=1000 * diamond["d"])).weight_causal_matrix
    expected = [[0, 1.2, -0.9, 0], [0, 0, 0, 800], [0, 0, 0, 1500], [0, 0, 0, 0]]
    np.testing.assert_allclose(weights, expected, rtol=0.12)


def test_strength_is_the_mutual_information(rng):
    pair = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 5000)
    assert learnt(pair).result.edges["strength"].item() == pytest.approx(-np.log(0.6), abs=0.03)


@pytest.mark.parametrize("orientation", ["search", "pairwise", None])
def test_units_origins_and_column_order_change_nothing(orientation, rng):
    data, _ = datasets.simulate_linear(datasets.random_dag(10, 15), 500)
    other = ((data + rng.normal(0, 100, 10)) * 10 ** rng.uniform(-6, 6, 10)).iloc[
        :, rng.permutation(10)
    ]
    first, second = (learnt(table, orientation=orientation) for table in (data, other))
    assert len(first.result.edges) > 5
    assert arrows(first.result.partial_matrix) == arrows(second.result.partial_matrix)
    if orientation != "search":
        assert arrows(first.causal_matrix) == arrows(second.causal_matrix)


def test_gaussian_data_decides_only_the_collider_and_warns_once(rng):
    a, b, c, x, y, z = rng.normal(size=(6, 2000))
    data = pd.DataFrame({"a": a, "b": b, "c": a + b + c, "z": x + y + z, "y": x + y, "x": x})
    with pytest.warns(UndecidedWarning, match="2 of 4") as caught:
        model = learnt(data)
    assert len(caught) == 1
    assert with_direction(model, "decided") == {("a", "c"), ("b", "c")}
    assert with_direction(model, "undecided") == {("x", "y"), ("y", "z")}
    assert arrows(model.result.partial_matrix) - arrows(model.causal_matrix) == {
        ("y", "x"),
        ("z", "y"),
    }
    rescaled = learnt(data.assign(x=100 * x, y=10 * (x + y)))
    assert rescaled.result.pair("x", "y").forward < 0.6 < model.result.pair("x", "y").forward


@pytest.mark.parametrize("slope", [0.3, 1, 3])
def test_the_papers_uniform_pair_is_decided(slope, rng):
    x, noise = rng.uniform(-1, 1, (2, 1000))
    assert with_direction(learnt(np.column_stack([slope * x + noise, x])), "decided") == {(1, 0)}


def test_noise_that_grows_with_the_signal_is_within_the_model(rng):
    x = rng.uniform(1, 4, 1000)
    model = learnt(np.column_stack([x, x * rng.normal(1, 0.3, 1000)]))
    assert with_direction(model, "decided") == {(0, 1)}


def test_a_hidden_cause_is_a_poor_fit(rng):
    hidden = rng.uniform(-2, 2, 1000)
    effects = np.column_stack([2 * np.cos(hidden + 1), hidden**2])
    edges = learnt(effects + rng.uniform(-1, 1, (1000, 2))).result.edges
    assert edges[["poor_fit", "direction"]].to_numpy().tolist() == [[True, "undecided"]]


def test_independent_columns_get_no_edge(rng):
    assert not found(np.hstack([rng.normal(size=(500, 6)), rng.lognormal(size=(500, 6))]))


def test_a_pure_interaction_is_found(rng):
    a, b, other = rng.uniform(-2, 2, (3, 1000))
    data = pd.DataFrame({"a": a, "b": b, "y": a * b + rng.normal(size=1000) / 2, "other": other})
    assert found(data) == {("a", "y"), ("b", "y")}


def test_a_vectors_columns_may_interact_with_no_product_of_lines(rng):
    x = rng.uniform(-2, 2, (1000, 3))
    y = np.tanh(2 * (x[:, 0] + x[:, 1])) + rng.normal(size=1000) / 4
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    assert found(data, concepts={"x": ["x0", "x1", "x2"]}) == {("x", "y")}


def test_exclusive_or_is_found(rng):
    a, b, other = rng.random((3, 1000)) < 0.5
    data = pd.DataFrame({"a": a, "b": b, "y": a ^ b ^ (rng.random(1000) < 0.1), "other": other})
    model = learnt(data)
    assert len(model.result.edges) == 2 and "other" not in model.result.edges.to_numpy()
    assert not with_direction(model, "decided")  # any two of the three give the third


MEASURES = {
    "rounded": lambda data, rng: (data * 4).round(),
    "outliers": lambda data, rng: data + 40 * (rng.random(data.shape) < 0.005),
    "log scale": lambda data, rng: np.exp(data),
}


@pytest.mark.parametrize("measure", MEASURES)
def test_the_graph_survives_real_measurement(measure, diamond, rng):
    assert found(MEASURES[measure](diamond, rng)) == DIAMOND


def test_saturated_gaussian_readings_keep_their_skeleton_and_decide_nothing(rng):
    a, b, c, d = (rng.normal(size=(2000, 4)).cumsum(axis=1) / np.sqrt([1, 2, 3, 4])).T
    model = learnt(np.column_stack([np.tanh(a), np.sinh(b), np.tanh(c), d]))
    assert {tuple(sorted(edge)) for edge in arrows(model.causal_matrix)} == {(0, 1), (1, 2), (2, 3)}
    assert not with_direction(model, "decided")


def test_amounts_that_are_often_zero_are_effects_too(rng):
    data = np.maximum(rng.normal(size=(5000, 1)), 0)
    for _ in range(3):
        data = np.column_stack([data, np.maximum(data[:, -1] - 0.4 + rng.normal(size=5000), 0)])
    model = learnt(data)
    assert arrows(model.causal_matrix) == {(0, 1), (1, 2), (2, 3)}
    assert not model.result.edges["poor_fit"].any()


@pytest.mark.parametrize("seed", range(3))
def test_label_lists_and_embeddings_turn_no_decided_edge_round(seed):
    films, truth = datasets.simulate_films(1000, seed, embedding_width=60)
    model = learnt(films)
    assert set() < with_direction(model, "decided") <= arrows(truth)
    assert skeleton(arrows(model.causal_matrix)) >= skeleton(arrows(truth))
    assert len(model.result.edges) <= truth.sum() + 1


@pytest.mark.parametrize("dosed", [False, True])
def test_the_large_effect_of_a_rare_cause_is_no_outlier(dosed, rng):
    rare = (np.arange(1000) < 30) * (rng.uniform(1, 2, 1000) if dosed else 1)
    assert len(found(np.column_stack([rare, 15 * rare + rng.normal(size=1000)]))) == 1


def test_a_duplicated_column_hangs_from_its_twin(diamond):
    edges = found(diamond.assign(twin=2 * diamond["a"] + 1))
    merged = {tuple("a" if node == "twin" else node for node in edge) for edge in edges}
    assert merged == DIAMOND | {("a", "a")} and len(edges) == 5


def test_edge_penalty_and_alpha_tune_sparsity_and_caution(diamond):
    assert 0 < len(found(diamond, edge_penalty=75)) < len(DIAMOND)
    assert not with_direction(learnt(diamond, alpha=1e-200), "decided")
