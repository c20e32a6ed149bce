"""The contract that every learner keeps."""

import copy
import inspect
import logging
import os
import pickle
import random

import numpy as np
import pytest
import torch
from castle.algorithms import DAG_GNN, PC, Notears, NotearsNonlinear
from castle.common import Tensor
from castle.metrics import MetricsDAG
from graphs import DIAMOND, Fixed, arrows, learnt

from castle_rit import DAG_GNN_RIT, RIT, CDNotears, NotearsNonlinearRIT, NotearsRIT, datasets
from castle_rit.host.devices import device_for
from castle_rit.values.graphs import is_dag

pytestmark = pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")

PARENTS = {NotearsRIT: Notears, NotearsNonlinearRIT: NotearsNonlinear, DAG_GNN_RIT: DAG_GNN}
LEARNERS = {
    "linear": NotearsRIT,
    "mlp": NotearsNonlinearRIT,
    "deep": lambda **k: NotearsNonlinearRIT(hidden_layers=(5, 4, 1), lambda2=0.001, **k),
    "sobolev": lambda **k: NotearsNonlinearRIT(model_type="sob", **k),
    "gnn": lambda **k: DAG_GNN_RIT(epochs=8, **k),
    "wrapped pc": lambda **k: RIT(PC(), **k),
    "wrapped notears": lambda **k: RIT(Notears(), **k),
    "wrapped mlp": lambda **k: RIT(NotearsNonlinear(max_iter=1, hidden_layers=(2, 1)), **k),
    "wrapped gnn": lambda **k: RIT(DAG_GNN(epochs=5, k_max_iter=1), **k),
}


def global_state():
    return (
        random.getstate(),
        pickle.dumps(np.random.get_state()),  # noqa: NPY002
        torch.get_rng_state().tolist(),
        torch.get_default_dtype(),
        torch.get_num_threads(),
        dict(os.environ),
        logging.getLogger().level,
        np.geterr(),
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_learns_repeatably_and_changes_nothing_else(name, diamond):
    model, original, state = LEARNERS[name](), diamond.copy(), global_state()
    assert model.causal_matrix is None
    assert model.learn(diamond) is None
    assert isinstance(model.causal_matrix, Tensor) and arrows(model.causal_matrix) == DIAMOND
    assert arrows(model.weight_causal_matrix) == DIAMOND
    assert global_state() == state and diamond.equals(original)
    first = model.result
    # The search finds the diamond from any start, so phase 1's own part is checked apart.
    assert (first.edges["change"] != "added").sum() >= 3
    assert abs(first.column_weights.loc["a", "d"]) + abs(first.column_weights.loc["d", "a"]) < 0.3
    model.learn(diamond)
    assert model.result.edges.equals(first.edges)
    assert model.result.column_weights.equals(first.column_weights)


@pytest.mark.parametrize("ours", PARENTS)
def test_takes_each_of_its_parents_keywords_with_the_same_default(ours):
    parent = PARENTS[ours]
    defaults = {name: p.default for name, p in inspect.signature(parent).parameters.items()}
    assert issubclass(ours, parent)
    for model in ours(), ours(**defaults):
        assert {name: getattr(model, name) for name in defaults} == defaults


@pytest.mark.parametrize("name", ["linear", "mlp", "sobolev", "gnn"])
def test_the_constraint_acts_on_concepts_during_optimisation(name):
    data, _, concepts = datasets.simulate_vector_concepts(np.eye(3, k=1), 300, seed=1)
    weights = learnt(
        data, LEARNERS[name], concepts=concepts, orientation=None
    ).result.column_weights
    assert list(weights.columns) == list(data.columns)
    blocks = np.array(
        [
            [weights.loc[a, b].abs().max(axis=None) for b in concepts.values()]
            for a in concepts.values()
        ]
    )
    assert not blocks.diagonal().any()
    assert (blocks > 0.1).any() and is_dag(blocks > 0.1)


@pytest.mark.parametrize("name", ["linear", "mlp", "gnn"])
def test_any_dtype_layout_or_default_torch_dtype_gives_one_answer(name, diamond):
    whole = (diamond.to_numpy()[:200] * 100).round()
    forms = [whole.astype(np.int16), np.asfortranarray(whole, np.float32), whole[::-1].copy()[::-1]]
    expected = learnt(whole, LEARNERS[name], orientation=None).weight_causal_matrix
    torch.set_default_dtype(torch.float32)
    try:
        for form in forms:
            model = learnt(form, LEARNERS[name], orientation=None)
            np.testing.assert_allclose(model.weight_causal_matrix, expected, atol=1e-6)
    finally:
        torch.set_default_dtype(torch.float64)


@pytest.mark.parametrize("name", ["mlp", "gnn"])
def test_the_seed_sets_the_weights(name, diamond):
    one, other = (
        learnt(diamond[:100], LEARNERS[name], orientation=None, seed=s) for s in (1, None)
    )
    assert not np.array_equal(one.weight_causal_matrix, other.weight_causal_matrix)


def test_a_3d_array_is_concepts_of_several_columns(rng):
    data = rng.uniform(-1, 1, (400, 3, 2))
    data[:, 2] += data[:, 0]
    model = DAG_GNN_RIT(epochs=3)
    model.learn(data, columns=["x", "y", "z"])
    assert arrows(model.causal_matrix) == {("x", "z")}
    assert model.result.column_weights.shape == (6, 6)


def test_cd_notears_has_the_papers_settings(diamond):
    model = learnt(diamond[:100], CDNotears)
    settings = model.lambda1, model.lambda2, model.w_threshold, model.aggregation, model.orientation
    assert settings == (0.001, 0.001, 0.2, "mean", None)
    assert is_dag(model.causal_matrix)
    np.testing.assert_array_equal(abs(model.weight_causal_matrix) > 0.2, model.causal_matrix)


@pytest.mark.parametrize("orientation", ["search", "pairwise", None])
def test_the_wrapper_makes_a_dag_of_cyclic_and_undirected_output(orientation, diamond):
    inner = Fixed([[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1], [0, 0, 1, 1]])
    model = RIT(inner, orientation=orientation)
    model.learn(diamond)
    assert is_dag(model.causal_matrix) and model.causal_matrix.sum() >= 3
    assert inner.causal_matrix is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_fitted_learner_is_stored_with_its_labels(clone, survey):
    model = learnt(survey)
    stored = clone(model)
    assert arrows(stored.causal_matrix) == arrows(model.causal_matrix) != set()
    assert arrows(stored.result.partial_matrix) == arrows(model.result.partial_matrix)
    assert list(stored.weight_causal_matrix.index) == list(survey.columns)
    assert repr(stored.result) == repr(model.result)


def test_gcastles_own_metric_takes_the_result():
    data, truth = datasets.simulate_linear("chain", seed=2)
    assert MetricsDAG(learnt(Tensor(data)).causal_matrix, truth).metrics["shd"] <= 1


@pytest.mark.parametrize("learner", [NotearsNonlinearRIT, DAG_GNN_RIT])
def test_an_absent_gpu_is_an_error(learner, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="no GPU"):
        learner(device_type="cuda")


def test_device_ids_choose_a_gpu_without_the_environment(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    before = dict(os.environ)
    assert DAG_GNN_RIT(device_type="gpu", device_ids=1).device == torch.device("cuda", 1)
    assert dict(os.environ) == before
    with pytest.raises(ValueError, match="numbered 0 to 1"):
        device_for("gpu", "2")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["mlp", "gnn"])
def test_learns_on_a_gpu(name, diamond):
    model = learnt(diamond, LEARNERS[name], device_type="gpu", orientation=None)
    assert model.causal_matrix.sum() >= 2


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"orientation": "best"}, "orientation must be"),
        ({"alpha": 1.5}, "alpha must be"),
        ({"edge_penalty": -1}, "edge_penalty must be"),
        ({"lambda1": np.nan}, "lambda1 must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"concept": {}}, "keyword argument 'concept'"),
        ({"regressor": "forest"}, "scikit-learn regressor"),
    ],
)
def test_a_bad_keyword_is_named(keywords, error):
    with pytest.raises((ValueError, TypeError), match=error):
        NotearsRIT(**keywords)


def test_a_keyword_that_only_moves_the_start_points_to_edge_penalty():
    with pytest.warns(UserWarning, match="lambda1 .* edge_penalty"):
        NotearsRIT(lambda1=0.5)
