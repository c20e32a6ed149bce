"""Wrapping gCastle's learners, being fair to the peers, and other libraries' tables and graphs."""

import inspect
import pickle
import subprocess
import sys
import time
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
from graphs import DIAMOND, TRUTH, Fixed, arrows, found, learnt, skeleton

import castle_rit
from castle_rit import (
    DAG_GNN_RIT,
    RIT,
    Knowledge,
    MetricsConceptDAG,
    NotearsRIT,
    compare,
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
    def graph(**marks):
        return found(diamond, lambda: RIT(DirectLiNGAM(prior_knowledge=paths(4, **marks))))

    reached = nx.transitive_closure(nx.DiGraph(graph(ad=0, bc=1))).edges
    assert ("a", "d") not in reached and ("b", "c") in reached
    assert graph(ad=1) == DIAMOND


def pc_that_parts_a_and_b():
    theirs = PrioriKnowledge(4)
    theirs.add_forbidden_edges([(0, 1), (1, 0)])
    return PC(priori_knowledge=theirs)


def test_a_wrapped_learners_knowledge_and_our_own_both_apply(diamond):
    ours = Knowledge(required=[("a", "d")])
    edges = found(diamond, lambda: RIT(pc_that_parts_a_and_b(), priori_knowledge=ours))
    assert ("a", "d") in edges and {"a", "b"} not in skeleton(edges)


def test_a_conflict_between_the_two_is_an_error(diamond):
    with pytest.raises(ValueError, match="contradicts"):
        RIT(pc_that_parts_a_and_b(), priori_knowledge=Knowledge([("a", "b")])).learn(diamond)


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
    arguments = {"rank": 2} if name == "NotearsLowRank" else {}
    model.learn(survey[["region", "age", "income"]][:150], **arguments)
    assert arrows(model.causal_matrix) == {("region", "income"), ("age", "income")}


def test_a_missing_argument_of_learn_is_named(diamond):
    with pytest.raises(TypeError, match=r"'rank'.*RIT"):
        RIT(NotearsLowRank()).learn(diamond)


def graph_of(peer, data, **knowledge):
    known = Knowledge(**knowledge)
    return arrows(compare(data, methods=[peer], priori_knowledge=known, timeout=None).graphs[peer])


def test_a_forbidden_edge_is_not_a_forbidden_path_to_direct_lingam(diamond):
    assert graph_of("DirectLiNGAM", diamond, forbidden=[("a", "d")]) == DIAMOND


def test_a_peers_edge_against_the_tiers_is_turned_as_ours_is(diamond):
    assert graph_of("GES", diamond, tiers=[["d"], ["a", "b", "c"]]) >= {("d", "b"), ("d", "c")}


def test_the_chart_counts_undecided_and_undirected_edges_alike(rng):
    chain = rng.normal(size=(1000, 3)).cumsum(axis=1)
    result = compare(chain, np.eye(3, k=1), methods=["NotearsRIT", "PC"], timeout=None)
    ours, theirs, *_ = np.reshape([bar.get_width() for bar in result.plot().patches], (-1, 4)).T
    assert ours.sum() == theirs.sum() == 2
    assert ours.tolist() == theirs.tolist() == [0, 0, 0, 2]


def test_fci_and_boss_run_by_default(diamond):
    graphs = compare(diamond[["a", "b", "c"]], timeout=None).graphs
    assert skeleton(arrows(graphs["FCI"])) == skeleton(["ab", "ac"])
    assert skeleton(arrows(graphs["BOSS"])) == skeleton(["ab", "ac"])


def test_tiers_judge_where_there_is_no_true_graph(diamond):
    tiers, methods = [["a"], ["b", "c"], ["d"]], ["NotearsRIT", "PC"]
    for judge in {"truth": Knowledge(tiers=tiers)}, {"tiers": [["a"], ..., ["d"]]}:
        result = compare(diamond, methods=methods, timeout=None, **judge)
        counts = result.table.loc[methods, ["between_tiers", "forwards", "backwards"]]
        assert counts.to_numpy().tolist() == [[4, 4, 0], [4, 2, 0]]
    assert result.plot().get_xlabel() == "edges between tiers"


def test_the_floor_takes_more_columns_than_rows(rng):
    table = compare(rng.normal(size=(30, 50)), methods=[], timeout=None).table
    assert table.loc["variance-sorted", "status"] == "ok"


class Unhurried(Fixed):
    def learn(self, data, columns=None):
        time.sleep(0.4)
        super().learn(data)


def test_fits_in_threads_leave_the_warning_filters_alone(diamond, monkeypatch):
    """The caller is held up until a fit has begun, with warnings off. It must not restore that."""
    dispatch, filters = joblib.Parallel.__call__, list(warnings.filters)

    def held_up(parallel, jobs):
        running = dispatch(parallel, jobs)
        time.sleep(0.2)
        return running

    monkeypatch.setattr(joblib.Parallel, "__call__", held_up)
    with joblib.parallel_config(backend="threading"):
        edge_confidence(Unhurried(TRUTH), diamond, resamples=2, n_jobs=2)
    assert warnings.filters == filters


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_joblibs_other_backends_give_the_same_answer(backend, diamond):
    expected = edge_confidence(PC(), diamond, resamples=4).table
    with joblib.parallel_config(backend=backend):
        assert edge_confidence(PC(), diamond, resamples=4, n_jobs=2).table.equals(expected)


@pytest.mark.parametrize(
    "convert",
    [pa.Table.from_pandas, pl.from_pandas, lambda table: pl.from_pandas(table).lazy()],
    ids=["arrow", "polars", "lazy"],
)
@pytest.mark.parametrize("columns", [["age", "income"], slice(None)], ids=["numbers", "mixed"])
def test_other_libraries_frames_read_as_pandas_does(convert, columns, survey):
    survey.loc[3, "age"] = survey.loc[5, "region"] = None
    table = survey.loc[:, columns]
    assert learnt(convert(table)).result.edges.equals(learnt(table).result.edges)


def test_a_list_of_frames_is_refused_with_the_cure(diamond):
    with pytest.raises(TypeError, match=r"list of 38 tables.*pd.concat"):
        learnt([diamond[k : k + 21] for k in range(0, 798, 21)])


def test_the_metric_reads_undirected_edges_alike_on_both_sides():
    assert MetricsConceptDAG(-np.eye(3, k=1), -np.eye(3, k=1)).metrics["shd"] == 0


@pytest.mark.parametrize("form", ["result", "graph", "matrix"])
def test_the_metric_reads_causal_learns_graphs(form, diamond):
    theirs = pc(diamond.to_numpy(), show_progress=False)
    graph = {"result": theirs, "graph": theirs.G, "matrix": theirs.G.graph}[form]
    metrics = MetricsConceptDAG(graph, TRUTH).metrics
    assert (metrics["shd"], metrics["undirected"]) == (2, 2)


def test_our_export_to_causal_learn_reads_back(diamond):
    model = learnt(diamond)
    assert MetricsConceptDAG(model.causal_matrix, model.result.to_causallearn()).metrics["shd"] == 0


def test_a_confidence_plot_takes_a_truth_over_columns(diamond):
    confidence = edge_confidence(NotearsRIT(concepts={"bc": ["b", "c"]}), diamond, resamples=2)
    legend = confidence.plot(truth=pd.DataFrame(TRUTH, list("abcd"), list("abcd"))).get_legend()
    assert legend.texts[0].get_text() == "right"


def test_a_star_import_has_our_names():
    # In this process the names are resolved already, and any star import would have them.
    code = "from castle.algorithms import *; from castle.metrics import *; "
    code += "PC, NotearsRIT, MetricsDAG, MetricsConceptDAG"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_whatever_is_computed_from_a_matrix_can_be_pickled(diamond):
    matrix = learnt(diamond).causal_matrix
    for value in matrix.sum(), matrix.sum(axis=0), matrix[0], matrix.T, matrix[:2], matrix + 1:
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(value)), value)


def dot_nodes(data, names):
    (graph,) = pydot.graph_from_dot_data(learnt(data.set_axis(names, axis=1)).result.to_dot())
    return {node.get_name() for node in graph.get_nodes()} - {"node"}


def test_dot_keeps_an_ampersand_in_a_nodes_name(diamond):
    assert '"R&D"' in dot_nodes(diamond, ["R&D", "b", "c", "d"])


def test_dot_keeps_a_number_apart_from_its_text(diamond):
    assert len(dot_nodes(diamond, ["a", 1, "1", "d"])) == 4


def test_a_notice_prints_numpys_numbers_as_numbers(diamond):
    with pytest.warns(UserWarning, match="edges: 12\\. "):
        NotearsRIT().learn(np.column_stack([diamond, np.ones(800)]), columns=np.arange(8, 13))


def test_an_error_prints_numpys_numbers_as_numbers(diamond):
    with pytest.raises(ValueError, match="unknown concept, 12\\."):
        learnt(diamond, priori_knowledge=Knowledge([(np.int64(12), "a")]))


def test_an_edge_required_both_ways_is_an_adjacency_as_in_gcastle(diamond):
    both_ways = PrioriKnowledge(4)
    both_ways.add_required_edges([(1, 2), (2, 1)])
    assert {"b", "c"} in skeleton(found(diamond, priori_knowledge=both_ways))


@pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")
@pytest.mark.parametrize(
    ("learner", "keywords"),
    [(NotearsRIT, {"rho_max": np.inf}), (DAG_GNN_RIT, {"eta": 1, "epochs": 3, "k_max_iter": 3})],
)
def test_a_value_that_gcastle_accepts_is_accepted(learner, keywords, diamond):
    assert found(diamond, learner, **keywords) == DIAMOND


def test_a_repr_shows_what_was_set():
    assert repr(NotearsRIT()) == "NotearsRIT()"
    assert repr(RIT(PC(alpha=0.01), time="day")) == "RIT(learner=PC(alpha=0.01), time='day')"


@pytest.mark.parametrize(
    "name", [n for n in castle_rit.__all__ if n != "datasets" and "Warning" not in n]
)
def test_a_public_name_has_an_explicit_signature(name):
    parameters = inspect.signature(getattr(castle_rit, name)).parameters.values()
    assert parameters and all(p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters)
