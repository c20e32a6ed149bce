"""Wrapping gCastle's learners, being fair to the peers, and other libraries' tables and graphs."""

import inspect
import pickle
import warnings

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydot
import pytest
from castle import algorithms
from castle.algorithms import GES, PC, DirectLiNGAM, NotearsLowRank, NotearsNonlinear
from castle.common.priori_knowledge import PrioriKnowledge
from causallearn.search.ConstraintBased.PC import pc
from graphs import DIAMOND, TRUTH, arrows, found, learnt, skeleton

import castle_rit
from castle_rit import (
    DAG_GNN_RIT,
    RIT,
    Knowledge,
    MetricsConceptDAG,
    NotearsRIT,
    compare,
    datasets,
    edge_confidence,
)

pytestmark = pytest.mark.filterwarnings("ignore:The data argues against")


def paths(size, **marks):
    """DirectLiNGAM's matrix, which has the effect first."""
    matrix = np.full((size, size), -1)
    for (cause, effect), mark in marks.items():
        matrix["abcd".index(effect), "abcd".index(cause)] = mark
    return matrix


def test_direct_lingams_knowledge_of_paths_is_kept(diamond):
    graph = learnt(
        diamond, lambda: RIT(DirectLiNGAM(prior_knowledge=paths(4, ad=0, bc=1)))
    ).result.to_networkx()
    reached = nx.transitive_closure(graph).edges
    assert ("a", "d") not in reached and ("b", "c") in reached
    assert found(diamond, lambda: RIT(DirectLiNGAM(prior_knowledge=paths(4, ad=1)))) == DIAMOND


def test_a_wrapped_learners_knowledge_and_our_own_both_apply_or_conflict(diamond):
    theirs = PrioriKnowledge(4)
    theirs.add_forbidden_edges([(0, 1), (1, 0)])
    model = RIT(PC(priori_knowledge=theirs), priori_knowledge=Knowledge(required=[("a", "d")]))
    model.learn(diamond)
    assert ("a", "d") in arrows(model.causal_matrix) and {"a", "b"} not in skeleton(
        arrows(model.causal_matrix)
    )
    with pytest.raises(ValueError, match="contradicts"):
        RIT(PC(priori_knowledge=theirs), priori_knowledge=Knowledge([("a", "b")])).learn(diamond)


@pytest.mark.parametrize("build", [GES, lambda: NotearsNonlinear(max_iter=2, hidden_layers=(2, 1))])
def test_a_learner_that_has_learnt_before_starts_afresh(build, diamond, rng):
    used = build()
    used.learn(rng.normal(size=(50, 4)).cumsum(axis=1))
    graphs = compare(diamond[:200], methods={"used": used, "new": build()}, timeout=None).graphs
    assert arrows(graphs["used"]) == arrows(graphs["new"]) != set()


SHORT = {
    "CORL": {"iteration": 2, "input_dim": 20, "embed_dim": 16, "batch_size": 4},
    "DAG_GNN": {"epochs": 2, "k_max_iter": 1},
    "GAE": {"epochs": 1, "update_freq": 5},
    "GOLEM": {"num_iter": 10},
    "GraNDAG": {"input_dim": 3, "iterations": 10},
    "MCSL": {"max_iter": 1, "iter_step": 5},
    "Notears": {"max_iter": 2},
    "NotearsLowRank": {"max_iter": 1},
    "NotearsNonlinear": {"max_iter": 1, "hidden_layers": (2, 1)},
    "PNL": {"epochs": 1},
    "RL": {"nb_epoch": 2, "batch_size": 4, "num_stacks": 1},
    "DirectLiNGAM": {"prior_knowledge": np.array([[-1, 0, 0], [-1, -1, -1], [-1, -1, -1]])},
}
THEIRS = [
    n
    for n, c in vars(algorithms).items()
    if isinstance(c, type) and c.__module__.startswith("castle.")
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", THEIRS)
def test_each_of_gcastles_learners_can_be_wrapped_or_says_why_not(name, survey):
    if name == "TTPM":
        with pytest.raises(TypeError, match="log of events"):
            RIT(algorithms.TTPM(np.eye(2)))
        return
    model = RIT(getattr(algorithms, name)(**SHORT.get(name, {})))
    model.learn(
        survey[["region", "age", "income"]][:150], **{"rank": 2} if name == "NotearsLowRank" else {}
    )
    assert arrows(model.causal_matrix) == {("region", "income"), ("age", "income")}


def test_a_missing_argument_of_learn_is_named(diamond):
    with pytest.raises(TypeError, match=r"'rank'.*RIT"):
        RIT(NotearsLowRank()).learn(diamond)


def test_true_knowledge_harms_no_peer(diamond, rng):
    knowledge = Knowledge(forbidden=[("a", "d")])
    table = compare(
        diamond, TRUTH, methods=["DirectLiNGAM"], priori_knowledge=knowledge, timeout=None
    ).table
    assert table.loc["DirectLiNGAM", "shd"] == 0
    against = Knowledge(tiers=[["d"], ...])
    graph = compare(diamond, methods=["GES"], priori_knowledge=against, timeout=None).graphs["GES"]
    assert arrows(graph) >= {("d", "b"), ("d", "c")}


def test_the_chart_counts_undecided_and_undirected_edges_alike(rng):
    chain = rng.normal(size=(1000, 3)).cumsum(axis=1)
    result = compare(chain, np.eye(3, k=1), methods=["NotearsRIT", "PC"], timeout=None)
    bars = np.reshape([bar.get_width() for bar in result.plot().patches], (4, 4))
    assert bars[:, 0].tolist() == bars[:, 1].tolist() == [0, 0, 0, 2]


def test_fci_and_boss_run_and_tiers_can_judge(diamond):
    result = compare(diamond, tiers=[["a"], ..., ["d"]], timeout=None)
    counts = result.table[["between_tiers", "forwards", "backwards"]]
    assert counts.loc[["NotearsRIT", "FCI"]].to_numpy().tolist() == [[4, 4, 0], [4, 2, 0]]
    assert result.table.loc["BOSS", "edges"] == 4
    assert result.plot().get_xlabel() == "edges between tiers"
    same = compare(diamond, Knowledge(tiers=[["a"], ..., ["d"]]), methods=["FCI"], timeout=None)
    assert same.table.loc["FCI", "forwards"] == 2


def test_the_floor_takes_more_columns_than_rows(rng):
    assert set(compare(rng.normal(size=(30, 50)), methods=[], timeout=None).table["status"]) == {
        "ok"
    }


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_joblibs_other_backends_work_and_leave_the_filters_alone(backend, diamond):
    expected, filters = edge_confidence(PC(), diamond, resamples=4).table, list(warnings.filters)
    for _ in range(3):
        with joblib.parallel_config(backend=backend):
            assert edge_confidence(PC(), diamond, resamples=4, n_jobs=2).table.equals(expected)
        assert warnings.filters == filters


@pytest.mark.parametrize(
    "convert", [pa.Table.from_pandas, pl.from_pandas, lambda t: pl.from_pandas(t).lazy()]
)
def test_other_libraries_frames_read_as_pandas_does(convert, survey):
    survey.loc[3, "age"] = survey.loc[5, "region"] = None
    assert learnt(convert(survey)).result.edges.equals(learnt(survey).result.edges)


def test_a_list_of_frames_is_refused_with_the_cure(diamond):
    with pytest.raises(TypeError, match=r"list of 38 tables.*pd.concat"):
        learnt([diamond[k : k + 21] for k in range(0, 798, 21)])


def test_the_metric_reads_undirected_edges_alike_on_both_sides_and_causal_learns_graphs(diamond):
    assert MetricsConceptDAG(-np.eye(3, k=1), -np.eye(3, k=1)).metrics["shd"] == 0
    theirs = pc(diamond.to_numpy(), show_progress=False)
    for graph in theirs, theirs.G, theirs.G.graph:
        metrics = MetricsConceptDAG(graph, TRUTH).metrics
        assert (metrics["shd"], metrics["undirected"]) == (2, 2)
    model = learnt(diamond)
    assert MetricsConceptDAG(model.causal_matrix, model.result.to_causallearn()).metrics["shd"] == 0


def test_a_confidence_plot_takes_a_truth_over_columns(diamond):
    confidence = edge_confidence(NotearsRIT(concepts={"bc": ["b", "c"]}), diamond, resamples=2)
    legend = confidence.plot(truth=pd.DataFrame(TRUTH, list("abcd"), list("abcd"))).get_legend()
    assert legend.texts[0].get_text() == "right"


def test_a_star_import_has_our_names():
    names = {}
    exec("from castle.algorithms import *; from castle.metrics import *", names)
    assert names["NotearsRIT"] is NotearsRIT and {"PC", "MetricsDAG", "MetricsConceptDAG"} < set(
        names
    )


def test_whatever_is_computed_from_a_matrix_can_be_pickled(diamond):
    matrix = learnt(diamond).causal_matrix
    for value in matrix.sum(), matrix.sum(axis=0), matrix[0], matrix.T, matrix[:2], matrix + 1:
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(value)), value)


def test_dot_keeps_each_node_and_its_name(diamond):
    (graph,) = pydot.graph_from_dot_data(
        learnt(diamond.set_axis(["R&D", 1, "1", "d"], axis=1)).result.to_dot()
    )
    names = {node.get_name() for node in graph.get_nodes()} - {"node"}
    assert len(names) == 4 and '"R&D"' in names


def test_messages_print_numpys_numbers_as_numbers(diamond):
    with pytest.warns(UserWarning, match="edges: 12\\. "):
        NotearsRIT().learn(np.column_stack([diamond, np.ones(800)]), columns=np.arange(8, 13))
    with pytest.raises(ValueError, match="unknown concept, 12\\."):
        learnt(diamond, priori_knowledge=Knowledge([(np.int64(12), "a")]))


@pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")
def test_what_gcastle_accepts_is_accepted(diamond):
    both_ways = PrioriKnowledge(4)
    both_ways.add_required_edges([(1, 2), (2, 1)])
    assert {"b", "c"} in skeleton(found(diamond, priori_knowledge=both_ways))
    assert (
        found(diamond, rho_max=np.inf)
        == found(diamond, DAG_GNN_RIT, eta=1, epochs=3, k_max_iter=3)
        == DIAMOND
    )


def test_a_repr_shows_what_was_set():
    assert repr(NotearsRIT()) == "NotearsRIT()"
    assert repr(RIT(PC(alpha=0.01), time="day")) == "RIT(learner=PC(alpha=0.01), time='day')"


@pytest.mark.parametrize(
    "name", [n for n in castle_rit.__all__ if n != "datasets" and "Warning" not in n]
)
def test_a_public_name_has_an_explicit_signature(name):
    parameters = inspect.signature(getattr(castle_rit, name)).parameters.values()
    assert parameters and all(p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters)


def test_the_simulators_of_rows_have_the_edges_that_they_report():
    data, truth, past = datasets.simulate_series(np.eye(2, k=1), 20_000, seed=1, lags=1)
    x = data[[0, 1]].to_numpy()
    slopes = np.linalg.lstsq(np.column_stack([x[1:, 0], x[:-1]]), x[1:, 1])[0]
    assert (abs(slopes) > 0.1).all() and truth[0, 1] and len(past) == 4
