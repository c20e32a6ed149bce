"""Wrapping gCastle's learners, being fair to the peers, and other libraries' tables and graphs."""

import inspect
import pickle
import random
import subprocess
import sys
import time
import warnings
from decimal import Decimal

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as arrow_dataset
import pydot
import pytest
from castle import algorithms
from castle.algorithms import GES, PC, DirectLiNGAM, NotearsLowRank, NotearsNonlinear
from castle.common.priori_knowledge import PrioriKnowledge
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import VARLiNGAM
from graphs import DIAMOND, TRUTH, Fixed, arrows, found, learnt, skeleton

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
from castle_rit.analysis import peers
from castle_rit.analysis.methods import labelled_methods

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


@pytest.mark.parametrize("learner", [PC, GES, DirectLiNGAM])
def test_gcastles_learners_get_the_knowledge_too(learner, diamond):
    known, theirs = Knowledge(tiers=[["d"], ["b", "c"], ["a"]]), learner()
    result = compare(diamond, methods={"it": theirs}, priori_knowledge=known, timeout=None)
    edges = arrows(result.graphs["it"])
    assert edges >= {("d", "b"), ("d", "c"), ("b", "a")} and not edges & DIAMOND
    assert ("afterwards" in result.table.loc["it", "note"]) == (learner is GES)
    assert repr(vars(theirs)) == repr(vars(learner()))


def peers_graph(peer, data, **keywords):
    result = compare(data, methods=[peer], timeout=None, **keywords)
    assert result.table.loc[peer, "status"] == "ok"
    return arrows(result.graphs[peer])


def followers(rng, n=3000, lag=1):
    """b and c follow a, `lag` steps later, and c -> d is the only edge within one time."""
    a, b, c, d = rng.uniform(-1, 1, (4, n))
    for t in range(lag, n):
        a[t] += 0.7 * a[t - lag]
        b[t] += a[t - lag]
        c[t] += a[t - lag]
    return pd.DataFrame({"t": range(n), "a": a, "b": b, "c": c, "d": d + c})


@pytest.mark.parametrize("lags", ["auto", 1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_var_lingam_on_an_unbroken_series_is_causal_learns(seed, lags):
    data = datasets.simulate_series(datasets.random_dag(6, 8, seed=seed), 600, seed, "uniform")[0]
    columns = data.drop(columns="time")
    theirs = VARLiNGAM(*((5, "bic") if lags == "auto" else (lags, None)), prune=True)
    theirs.fit(((columns - columns.mean()) / columns.std()).to_numpy())
    expected = pd.DataFrame(theirs.adjacency_matrices_[0].T, columns=columns.columns)
    assert peers_graph("VAR-LiNGAM", data, time="time", lags=lags) == arrows(expected)


@pytest.mark.parametrize("breaks", ["cells", "rows", "subjects", "environments"])
def test_var_lingam_gets_no_rows_spliced_together(breaks, rng):
    data, keywords = followers(rng), {}
    if breaks == "cells":
        data["b"] = data["b"].mask(rng.random(len(data)) < 0.3)
    elif breaks == "rows":
        data = data.sample(frac=0.7, random_state=0)
    else:
        length = 5 if breaks == "subjects" else 20
        data = data.assign(who=data["t"] // length, t=data["t"] % length)
        data = data[data["t"] % 5 < 3].sample(frac=1, random_state=0)
        keywords = {breaks.removesuffix("s"): "who"}
    edges = peers_graph("VAR-LiNGAM", data, time="t", **keywords)
    assert ("c", "d") in edges and not skeleton(edges) & skeleton(["ab", "ac", "bc"])


def test_var_lingam_allows_for_subjects_levels_and_keeps_their_traits(rng):
    data = followers(rng).eval("who = t // 30").eval("t = t % 30")
    level, trait = rng.uniform(-2, 2, (2, 100))[:, data["who"]]
    data = data.assign(a=data["a"] + level, b=data["b"] - level, e=trait)
    data["f"] = trait + rng.uniform(-1, 1, len(data))
    edges = peers_graph("VAR-LiNGAM", data, time="t", subject="who")
    assert {("c", "d"), ("e", "f")} <= edges and {"a", "b"} not in skeleton(edges)


@pytest.mark.filterwarnings("ignore:The rows are not independent")
def test_var_lingam_takes_the_rows_in_their_order_where_no_time_is_named(rng):
    assert peers_graph("VAR-LiNGAM", followers(rng).drop(columns="t")) == {("c", "d")}


def test_var_lingam_looks_as_far_back_as_we_do(rng):
    assert peers_graph("VAR-LiNGAM", followers(rng, lag=7), time="t") == {("c", "d")}


def test_var_lingam_takes_the_lags_that_it_is_told(rng):
    """Among 30 columns, BIC would not pay for a second lag that only three of them need."""
    data = followers(rng, 600, lag=2).join(pd.DataFrame(rng.uniform(-1, 1, (600, 26))))
    assert {"b", "c"} not in skeleton(peers_graph("VAR-LiNGAM", data, time="t", lags=2))
    none = peers_graph("VAR-LiNGAM", followers(rng), time="t", lags=0)
    assert {"b", "c"} in skeleton(none)


@pytest.mark.parametrize("context", ["environment", "time"])
def test_cd_nod_allows_for_shifts_that_no_line_in_the_context_fits(context, rng):
    a, b, c = rng.normal(size=(3, 1500))
    index = np.repeat(range(3), [600, 500, 400]) if context == "environment" else np.arange(1500)
    shift = 8 * (index / index.max() - 0.5) ** 2
    data = pd.DataFrame({"a": a + shift, "b": b + shift, "c": c + a + shift, "index": index})
    assert peers_graph("CD-NOD", data, **{context: "index"}) == {("a", "c")}


def test_cd_nod_gets_periods_and_not_each_time_as_a_category(rng):
    chance = np.linspace(0.05, 0.95, 1500)
    a, b = rng.random((2, 1500)) < chance
    c = a ^ (rng.random(1500) < 0.1)
    data = pd.DataFrame({"a": a, "b": b, "c": c, "t": range(1500)})
    assert peers_graph("CD-NOD", data, time="t") == {("a", "c")}


def global_state():
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def test_mvpc_leaves_the_global_generators_alone(rng):
    """It shuffles rows where the gaps in one of a pair follow their common effect."""
    x, y, w = rng.normal(size=(3, 2000))
    w += x + y
    data, before = pd.DataFrame({"x": x, "y": np.where(w > 0.5, np.nan, y), "w": w}), global_state()
    assert peers_graph("MVPC", data) and global_state() == before


@pytest.mark.parametrize("name", peers.PEERS)
def test_the_seed_alone_decides_what_a_peer_draws(name, diamond, monkeypatch):
    draws = []

    def drawing(task):
        draws.append((random.random(), np.random.random()))  # noqa: NPY002
        return np.zeros((4, 4), bool)

    monkeypatch.setitem(peers.PEERS, name, peers.PEERS[name]._replace(run=drawing))
    for seed in 1, 1, 2:
        peers_graph(name, diamond, seed=seed)
    assert draws[0] == draws[1] and not set(draws[0]) & set(draws[2])


@pytest.mark.parametrize("name", ["CORL", "DAG_GNN", "GAE", "GOLEM", "ICALiNGAM", "MCSL", "RL"])
def test_a_learner_that_is_named_gets_the_seed(name):
    before, (learner,) = global_state(), labelled_methods([name], 12345).values()
    assert 12345 in [v for v in vars(learner).values() if isinstance(v, int)]
    assert global_state() == before


def test_the_note_says_what_a_peer_cannot_use_of_the_rows(rng):
    data = followers(rng, 300).eval("who = t // 30")
    methods = ["PC", "VAR-LiNGAM", "CD-NOD", DirectLiNGAM()]
    table = compare(data, methods=methods, time="t", subject="who", timeout=None).table
    ignored = [note.partition("ignores ")[2] for note in table["note"][:4]]
    assert ignored == ["time and subject", "", "subject", "time and subject"]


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
    [
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        lambda table: pa.Table.from_pandas(table).to_reader(100),
        lambda table: arrow_dataset.dataset(pa.Table.from_pandas(table)),
        lambda table: arrow_dataset.dataset(pa.Table.from_pandas(table)).scanner(),
        pl.from_pandas,
        lambda table: pl.from_pandas(table).lazy(),
    ],
    ids=["arrow", "batch", "reader", "dataset", "scanner", "polars", "lazy"],
)
@pytest.mark.parametrize("columns", [["age", "income"], slice(None)], ids=["numbers", "mixed"])
def test_other_libraries_frames_read_as_pandas_does(convert, columns, survey):
    survey.loc[3, "age"] = survey.loc[5, "region"] = None
    table = survey.loc[:, columns]
    assert learnt(convert(table)).result.edges.equals(learnt(table).result.edges)


CITIES = ["Oslo", "Lima", "Rome", "Baku"]


@pytest.fixture
def every_type(rng):
    """One table in pandas and in polars, with a null in each column."""
    n = 300
    city, x, counts = rng.integers(0, 4, n), rng.normal(size=n), rng.integers(0, 900, n)
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(counts * 24 + city, "h")
    columns = {
        "city": ([CITIES[k] for k in city], pl.Enum(CITIES), pd.CategoricalDtype(CITIES)),
        "code": (rng.choice(["1", "5", "7"], n), pl.Categorical, "category"),
        "word": (rng.choice(["up", "down"], n), pl.String, "str"),
        "x": (x, pl.Float64, float),
        "y": (x + 2 * (city == 1) + rng.uniform(-1, 1, n), pl.Float64, float),
        "count": (rng.poisson(20, n), pl.Int16, "Int16"),
        "flag": (x + rng.normal(size=n) > 0, pl.Boolean, "boolean"),
        "price": ([Decimal(f"{v:.2f}") for v in rng.normal(size=n)], pl.Decimal(9, 2), object),
        "day": (rng.permutation(times.date), pl.Date, object),
        "stamp": (rng.permutation(times.to_pydatetime()), pl.Datetime, "datetime64[us]"),
        "local": (times.tz_localize("Asia/Baku").to_pydatetime(), None, None),
        "clock": (rng.permutation(times.time), pl.Time, object),
        "wait": (pd.to_timedelta(rng.permutation(counts), "s").to_pytimedelta(), None, None),
        "array": (rng.normal(size=(n, 3)), pl.Array(pl.Float64, 3), object),
        "vector": (rng.normal(size=(n, 2)), pl.List(pl.Float64), object),
        "tags": ([CITIES[:k] for k in rng.integers(0, 4, n)], pl.List(pl.String), object),
        "nothing": ([None] * n, pl.Null, object),
    }
    ours, theirs = {}, {}
    for gap, (name, (cells, polars_type, pandas_type)) in enumerate(columns.items()):
        cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
        cells[gap] = None
        ours[name] = pd.Series(cells, dtype=pandas_type)
        theirs[name] = pl.Series(cells, dtype=polars_type)
    return pd.DataFrame(ours), pl.DataFrame(theirs)


WITHOUT_PYARROW = """
import pickle, sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "pyarrow" else find(name, *rest)
import polars as pl
from castle_rit import NotearsRIT, estimate_effect
data, model = pl.read_ipc("table.arrow"), NotearsRIT()
model.learn(data)
graph = pl.DataFrame({"cause": ["x", "city"], "effect": ["y", "y"]})
with open("answers.pickle", "wb") as file:
    pickle.dump((model.result, estimate_effect(graph, data.lazy(), "city", "y").table), file)
assert "pyarrow" not in sys.modules
"""


@pytest.mark.filterwarnings("ignore::castle_rit.DataWarning")
def test_polars_needs_no_pyarrow_and_reads_as_pandas_does(every_type, tmp_path):
    table, theirs = every_type
    theirs.write_ipc(tmp_path / "table.arrow")
    command = [sys.executable, "-c", WITHOUT_PYARROW]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result, effects = pickle.loads((tmp_path / "answers.pickle").read_bytes())
    expected = learnt(table).result
    assert result.columns.to_dict() == expected.columns.to_dict()
    assert result.edges.to_dict() == expected.edges.to_dict() and len(result.edges) >= 3
    np.testing.assert_array_equal(result.probability_matrix, expected.probability_matrix)
    graph = nx.DiGraph([("x", "y"), ("city", "y")])
    assert (
        effects.to_dict() == castle_rit.estimate_effect(graph, table, "city", "y").table.to_dict()
    )


@pytest.mark.filterwarnings("ignore::castle_rit.DataWarning")
def test_a_record_batch_of_every_type_reads_as_pandas_does(every_type):
    table = every_type[0]
    result, expected = learnt(pa.RecordBatch.from_pandas(table)).result, learnt(table).result
    assert result.columns.equals(expected.columns) and result.edges.equals(expected.edges)


def test_a_polars_enum_has_no_order(every_type):
    result = learnt(every_type[1].select("city", "x", "y")).result
    assert result.columns["read_as"][0] == "categorical" and result.pair("city", "y").wide


def test_a_polars_time_keeps_its_zone():
    times = pd.date_range("2020-01-01", periods=400, tz="Europe/Oslo")
    data = followers(np.random.default_rng(0), 400).assign(t=times)
    ours, theirs = (learnt(table, time="t").result for table in (data, pl.from_pandas(data)))
    assert theirs.lagged_edges.equals(ours.lagged_edges) and theirs.rows_used == ours.rows_used


def test_a_loggers_stamps_fit_the_grid_though_half_are_missing(rng):
    steps = np.flatnonzero(rng.random(600) < 0.5)
    data = followers(rng, len(steps)).assign(t=60 * (steps + rng.uniform(-0.08, 0.08, len(steps))))
    np.testing.assert_array_equal(NotearsRIT(time="t").read(data).structure.times, steps - steps[0])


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
