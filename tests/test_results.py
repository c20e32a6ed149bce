"""Summaries, pictures and exports."""

import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pydot
import pytest
from graphs import DIAMOND, learnt
from matplotlib.patches import FancyBboxPatch, PathPatch

from castle_rit import Knowledge, datasets
from castle_rit.plotting.graph_plot import COLOURS, draw_graph
from castle_rit.plotting.scene import Arrow, Scene

AWKWARD = ['say "hi" \\N', "$\\nonsense{$", "<b>bold</b> &lt;", "Ωμέγα ж\\"]


@pytest.fixture
def awkward(diamond):
    return learnt(diamond.set_axis(AWKWARD, axis=1)).result


@pytest.fixture
def half_decided(diamond, rng):
    x, y = rng.normal(size=(2, len(diamond)))
    return learnt(diamond.assign(x=x, y=x + y)).result


def test_the_summary_gives_counts_and_edges(half_decided):
    text = str(half_decided)
    assert "5 edges among 6 concepts" in text and "4 decided, 1 undecided" in text
    assert "a -> b" in text and "x -? y" in text and "probability 0." in text


def test_networkx_keeps_nodes_and_evidence(half_decided):
    graph = half_decided.to_networkx()
    assert list(graph) == list("abcdxy") and set(graph.edges) == DIAMOND | {("x", "y")}
    assert graph["a"]["b"]["strength"] == half_decided.edges["strength"][0]


def test_causallearn_gets_directions_as_it_writes_them(half_decided):
    edges = {str(edge) for edge in half_decided.to_causallearn().get_graph_edges()}
    assert edges == {f"{cause} --> {effect}" for cause, effect in DIAMOND} | {"x --- y"}


def test_dot_dashes_undecided_edges(half_decided):
    (graph,) = pydot.graph_from_dot_data(half_decided.to_dot())
    styles = {
        (e.get_source()[1], e.get_destination()[1]): e.get("style") for e in graph.get_edges()
    }
    assert styles == dict.fromkeys(DIAMOND, "solid") | {("x", "y"): "dashed"}


def test_names_stay_text_in_dot(awkward):
    dot = awkward.to_dot()
    assert len(pydot.graph_from_dot_data(dot)[0].get_edges()) == 4
    for label in r'"say \"hi\" \\N"', '"<b>bold</b> &amp;lt;"', r'"Ωμέγα ж\\"':
        assert f"[label={label}]" in dot


def test_names_stay_text_in_html(awkward):
    html = awkward._repr_html_()
    assert "<b>" not in html and "&lt;b&gt;bold&lt;/b&gt; &amp;lt;" in html


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_plots(awkward):
    ax = awkward.plot()
    assert [text.get_text() for text in ax.texts] == AWKWARD
    for figure in ax.figure, awkward.plot_edge(AWKWARD[1], AWKWARD[0]):
        figure.savefig(io.BytesIO())  # parsing the second name as mathematics would raise


def test_a_plot_marks_each_kind_of_difference(half_decided):
    truth = np.zeros((6, 6))
    truth[[0, 2, 1, 3, 4], [1, 0, 3, 0, 5]] = 1
    ax = half_decided.plot(truth)
    lines = [patch for patch in ax.patches if isinstance(patch, PathPatch)]
    colours = [plt.matplotlib.colors.to_hex(line.get_edgecolor()).upper() for line in lines]
    assert colours == [
        COLOURS[k] for k in ["right", "reversed", "right", "extra", "right", "missing"]
    ]
    assert [line.get_linestyle() for line in lines] == ["-", "-", "-", "-", "--", ":"]


@pytest.mark.parametrize("network", ["chain", "sachs", "alarm"])
@pytest.mark.parametrize("own_axes", [False, True])
def test_no_label_is_cut_or_covered_and_no_edge_hides(network, own_axes):
    graph = datasets.load_network(network)
    names = list(graph.columns)
    arrows = tuple(Arrow(i, j, 0.5) for i, j in np.argwhere(np.asarray(graph)).tolist())
    ax = draw_graph(
        Scene(tuple(names), arrows), "", plt.subplots(figsize=(14, 7))[1] if own_axes else None
    )
    ax.figure.canvas.draw()
    boxes = [patch.get_window_extent() for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    for box, text in zip(boxes, ax.texts, strict=True):
        assert box.count_contains(text.get_window_extent().corners()) == 4
        assert ax.figure.bbox.count_contains(box.corners()) == 4
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for line in (patch for patch in ax.patches if isinstance(patch, PathPatch)):
        path = line.get_path().transformed(ax.transData)
        points = np.vstack([curve(np.linspace(0, 1, 20)) for curve, _ in path.iter_bezier()])
        assert not any(box.padded(-1).count_contains(points) for box in boxes)


def test_the_edge_plot_shows_the_residuals_both_ways(half_decided):
    _, *sides = half_decided.plot_edge("a", "b").axes
    squares, patterns = np.linspace(-1, 1, 20) ** 2, []
    for ax in sides:
        counts = np.ravel(ax.collections[0].get_array()) ** 2
        moments = np.cov(squares.repeat(20), np.tile(squares, 20), aweights=counts)
        patterns.append(abs(moments[0, 1]) / np.sqrt(moments[0, 0] * moments[1, 1]))
    assert patterns[0] < 0.1 < patterns[1]


def test_any_pair_is_plotted_in_its_own_units_and_level_names(survey):
    result = learnt(survey.assign(owner=survey["owner"] == "yes")).result
    (ax,) = result.plot_edge("day", "age").axes
    assert 25 < min(ax.lines[0].get_ydata()) < 65 and ax.get_ylabel() == "age"
    ax = result.plot_edge("region", "income").axes[0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["north", "south", "west"]
    medians = [line.get_ydata()[0] for line in ax.lines if line.get_linewidth() == 2]
    np.testing.assert_allclose(medians, survey.groupby("region")["income"].median(), atol=0.15)
    legend = result.plot_edge("region", "owner").axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["True", "False"]
    assert result.plot_edge("income", "owner").axes[0].get_yticklabels()[0].get_text() == "False"


def test_a_plot_shows_signs_and_kinds_and_can_focus(diamond):
    result = learnt(diamond, priori_knowledge=Knowledge(required=[("b", "d")])).result
    ax = result.plot()
    lines = [patch for patch in ax.patches if isinstance(patch, PathPatch)]
    colours = [plt.matplotlib.colors.to_hex(line.get_edgecolor()).upper() for line in lines]
    assert colours == [COLOURS[sign] for sign in ["positive", "negative", "positive", "positive"]]
    assert [len(line.get_path_effects()) for line in lines] == [1, 1, 2, 1]
    assert [text.get_text() for text in result.plot(focus="b").texts] == ["a", "b", "d"]


def test_a_plot_takes_a_truth_over_columns(diamond):
    truth = learnt(diamond).causal_matrix
    ax = learnt(diamond, concepts={"bc": ["b", "c"]}).result.plot(truth)
    assert [text.get_text() for text in ax.get_legend().texts][:1] == ["right"]


def test_an_empty_graph_prints_plots_and_exports(rng):
    result = learnt(rng.normal(size=(100, 3))).result
    assert str(result).startswith("0 edges") and len(result.plot().texts) == 3
    assert "->" not in result.to_dot() and len(result.to_networkx()) == 3
