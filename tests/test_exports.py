"""An exported graph means to other libraries, in a file, and to us what the result means."""

import pickle
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest
from graphs import arrows, learnt

from castle_rit import MetricsConceptDAG, check_graph, compare, estimate_effect, fit_model

HIDDEN = "hidden cause of b and d"
FORMATS = {"graphml": (nx.write_graphml, nx.read_graphml), "gml": (nx.write_gml, nx.read_gml)}
NAMES = {
    "numbers": [4, 0, 2.5, -1, 3],
    "tuples": [("a", 1), ("a", 2), ("b",), ("c", "d", 3), ("e", None)],
    "odd text": ['say "hi"', "<b>&amp;</b>", "Ωμέγα ж\\", "two\nlines", "a: [b] #c"],
}


def through_file(graph, form, folder):
    if form is None:
        return graph
    write, read = FORMATS[form]
    write(graph, folder / "graph")
    return read(folder / "graph")


@pytest.fixture(scope="module")
def confounded():
    """a -> b, c -> d -> e, and a hidden cause of b and d."""
    a, b, c, d, e, hidden = np.random.default_rng(0).uniform(-1, 1, (6, 3000))
    b, d = b + a + 1.2 * hidden, d + c - 1.2 * hidden
    data = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e + d})
    return data, learnt(data)


@pytest.fixture(scope="module")
def series():
    """x -> y within a step; x and y follow their own past, and z follows x two steps later."""
    x, y, z = np.random.default_rng(0).uniform(-1, 1, (3, 1500))
    for t in range(2, len(x)):
        x[t] += 0.7 * x[t - 1]
        y[t] += x[t] + 0.6 * y[t - 1]
        z[t] += 0.8 * x[t - 2]
    data = pd.DataFrame({"t": range(len(x)), "x": x, "y": y, "z": z})
    return data, learnt(data, time="t")


def test_a_hidden_cause_is_a_node_that_opens_a_back_door(confounded):
    result = confounded[1].result
    graph = result.to_networkx()
    assert nx.get_node_attributes(graph, "observed") == {HIDDEN: "no"}
    assert not nx.is_d_separator(graph, "b", "d", set())
    assert graph[HIDDEN]["b"]["probability"] == result.confounded["probability"][0]


@pytest.mark.parametrize("case", ["confounded", "series"])
def test_dot_holds_the_same_dag(case, request):
    result = request.getfixturevalue(case)[1].result
    drawn = nx.DiGraph(nx.nx_pydot.from_pydot(*pydot.graph_from_dot_data(result.to_dot())))
    graph = result.to_networkx()
    assert set(drawn.edges) == set(graph.edges) and nx.is_directed_acyclic_graph(drawn)
    assert nx.get_node_attributes(drawn, "observed") == nx.get_node_attributes(graph, "observed")


@pytest.mark.parametrize(
    "keywords", [{}, {"concepts": {"a": [HIDDEN]}}, {"environment": HIDDEN}], ids=str
)
def test_a_hidden_cause_never_takes_a_columns_name(keywords, confounded):
    data = confounded[0].rename(columns={"e": f"{HIDDEN}*"})
    if "environment" in keywords:
        data[HIDDEN] = "one site"
    else:
        data = data.rename(columns={"a": HIDDEN})
    graph = learnt(data, **keywords).result.to_networkx()
    (hidden,) = nx.get_node_attributes(graph, "observed")
    assert hidden not in data and list(graph[hidden]) == ["b", "d"]


def test_earlier_times_are_nodes_that_open_back_doors(series):
    graph = series[1].result.to_networkx()
    lags = {("x at lag 1", "x"): 1, ("y at lag 1", "y"): 1, ("x at lag 2", "z"): 2}
    assert nx.get_edge_attributes(graph, "lag") == lags
    assert graph["x at lag 2"]["z"]["coefficient"] == pytest.approx(0.8, abs=0.05)
    graph.remove_edge("x", "y")
    assert not nx.is_d_separator(graph, "x", "y", set())
    assert nx.is_d_separator(graph, "x", "y", {"x at lag 1"})


def test_causal_learn_gets_the_concepts_and_their_lagged_edges(series):
    graph = series[1].result.to_causallearn()
    lagged = {node.get_name(): list(node.get_attribute("lagged")) for node in graph.get_nodes()}
    assert lagged == {"x": [("x", 1)], "y": [("y", 1)], "z": [("x", 2)]}
    assert list(map(str, graph.get_graph_edges())) == ["x --> y"]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("case", ["confounded", "series"])
def test_a_file_holds_the_graph_for_any_names(case, names, form, request, tmp_path):
    data = request.getfixturevalue(case)[0]
    labels = pd.Index(NAMES[names][: data.shape[1]], dtype=object, tupleize_cols=False)
    model = learnt(data.set_axis(labels, axis=1), time=labels[0] if case == "series" else None)
    graph = model.result.to_networkx()
    back = through_file(graph, form, tmp_path)
    back = nx.relabel_nodes(back, dict(zip(back, graph, strict=True)))
    assert len(graph) > len(model.result.nodes)
    assert dict(back.nodes(data=True)) == dict(graph.nodes(data=True))
    np.testing.assert_equal(nx.to_dict_of_dicts(back), nx.to_dict_of_dicts(graph))
    assert MetricsConceptDAG(model.causal_matrix, back).metrics["shd"] == 0


@pytest.mark.parametrize("form", FORMATS)
def test_names_that_no_file_takes_are_kept_beside_numbered_nodes(form, diamond, tmp_path):
    result = learnt(diamond.set_axis([1, "1", pd.Timestamp(2020, 1, 1), "d"], axis=1)).result
    back = through_file(nx.convert_node_labels_to_integers(result.to_networkx()), form, tmp_path)
    names = list(nx.get_node_attributes(back, "concept").values())
    assert names == ["1 (int)", "1", "2020-01-01 00:00:00", "d"] and len(back.edges) == 4


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_holds_a_stored_result(form, tmp_path):
    folder = Path(__file__).parent / "stored"
    paths = [*folder.glob("*/fitted_*.pickle"), *folder.glob("*/[rs]e[sr]*.pickle")]
    assert len(paths) > 20
    for path in paths:
        stored = pickle.loads(path.read_bytes())
        graph = getattr(stored, "result", stored).to_networkx()
        back = through_file(graph, form, tmp_path)
        np.testing.assert_equal(nx.to_dict_of_dicts(back), nx.to_dict_of_dicts(graph), str(path))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("orientation", [None, "pairwise"])
def test_a_file_holds_a_result_without_probabilities(orientation, form, diamond, tmp_path):
    model = learnt(diamond, orientation=orientation)
    back = through_file(model.result.to_networkx(), form, tmp_path)
    assert set(back.edges) == arrows(model.causal_matrix) != set()


@pytest.mark.parametrize("form", [None, *FORMATS])
@pytest.mark.parametrize(("case", "keywords"), [("confounded", {}), ("series", {"time": "t"})])
def test_an_export_means_to_us_what_the_result_does(case, keywords, form, request, tmp_path):
    data, model = request.getfixturevalue(case)
    graph = through_file(model.result.to_networkx(), form, tmp_path)
    before = pickle.dumps(nx.to_dict_of_dicts(graph))
    assert len(graph) > len(model.result.nodes)
    assert MetricsConceptDAG(graph, model.causal_matrix).metrics["shd"] == 0
    table = compare(data, graph, methods=[], timeout=None, **keywords).table
    assert table.loc["empty graph", "shd"] == model.causal_matrix.sum()
    legend = {text.get_text() for text in model.result.plot(graph).get_legend().texts}
    assert "right" in legend and not legend & {"missing", "extra", "reversed"}
    with warnings.catch_warnings(action="error", category=UserWarning):
        ours, again = fit_model(model.result, data), fit_model(graph, data, **keywords)
    assert str(again) == str(ours)
    assert str(check_graph(graph, data, **keywords)) == str(check_graph(model.result, data))
    assert pickle.dumps(nx.to_dict_of_dicts(graph)) == before


@pytest.mark.parametrize("form", [None, *FORMATS])
def test_an_exported_hidden_cause_blocks_an_effect(form, confounded, tmp_path):
    data, model = confounded
    graph = through_file(model.result.to_networkx(), form, tmp_path)
    graph.add_edge("b", "e")
    effect = estimate_effect(graph, data.drop(columns="d"), "b", "e")
    assert effect.interval == (-np.inf, np.inf) and HIDDEN in effect.notes[0]
    assert estimate_effect(graph, data, "b", "e").estimate == pytest.approx(0, abs=0.05)


def test_an_exported_series_gives_the_results_effect(series):
    data, model = series
    effect = estimate_effect(model.result.to_networkx(), data, "x", "y", time="t")
    assert effect.estimate == pytest.approx(1, abs=0.07) and np.isfinite(effect.interval).all()


def test_a_model_takes_the_exported_lags_as_given(series):
    data, model = series
    graph = model.result.to_networkx()
    graph.remove_node("x at lag 2")
    rows = fit_model(graph, data, time="t").sample(2000)
    assert abs(rows["z"].corr(rows["x"].shift(2))) < 0.1 < 0.5 < rows["x"].autocorr()


def test_a_hidden_cause_that_was_left_with_one_effect_is_only_noise(confounded):
    data, model = confounded
    graph = model.result.to_networkx()
    graph.remove_edge(HIDDEN, "b")
    assert set(fit_model(graph, data).graph.edges) == arrows(model.causal_matrix)


def test_a_lagged_row_of_a_true_edge_list_is_no_edge_of_one_time(series):
    model = series[1]
    edges = pd.concat([model.result.edges, model.result.lagged_edges])
    assert MetricsConceptDAG(model.causal_matrix, edges).metrics["shd"] == 0
