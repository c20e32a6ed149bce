"""Summaries, pictures and exports."""

import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pydot
import pytest
from graphs import DIAMOND, learnt
from matplotlib.colors import to_hex
from matplotlib.offsetbox import AnnotationBbox
from matplotlib.patches import FancyBboxPatch, PathPatch

from castle_rit import Knowledge, datasets
from castle_rit.plotting.comparison_plot import draw_comparison
from castle_rit.plotting.graph_plot import COLOURS, draw_graph
from castle_rit.plotting.scene import Arrow, Scene

AWKWARD = ['say "hi" \\N', "$\\nonsense{$", "<b>bold</b> &lt;", "Ωμέγα ж\\"]


def lines_of(ax):
    return [patch for patch in ax.patches if isinstance(patch, PathPatch)]


def colours_of(ax):
    return [to_hex(line.get_edgecolor()).upper() for line in lines_of(ax)]


def points_on(line):
    path = line.get_path().transformed(line.axes.transData)
    return np.vstack([curve(np.linspace(0, 1, 20)) for curve, _ in path.iter_bezier()])


@pytest.fixture
def awkward(diamond):
    return learnt(diamond.set_axis(AWKWARD, axis=1)).result


@pytest.fixture
def half_decided(diamond, rng):
    x, y = rng.normal(size=(2, len(diamond)))
    return learnt(diamond.assign(x=x, y=x + y)).result


def test_the_summary_gives_counts_and_edges(half_decided):
    text = str(half_decided)
    assert "5 edges among 6 concepts" in text
    assert "4 decided by the data (->); 1 undecided, so a guess (-?)" in text
    assert "\nprobability: the chance" in text and "\nslope: " in text and "phase" not in text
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
    kinds = ["right", "reversed", "right", "extra", "right", "missing"]
    assert colours_of(ax) == [COLOURS[kind] for kind in kinds]
    assert [line.get_linestyle() for line in lines_of(ax)] == ["-", "-", "-", "-", "--", ":"]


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
    for line in lines_of(ax):
        assert not any(box.padded(-1).count_contains(points_on(line)) for box in boxes)


def test_each_probability_lies_on_its_own_edge_alone_and_each_cause_keeps_a_line():
    edges = np.argwhere(np.asarray(datasets.random_dag(24, 75))).tolist()
    arrows = [Arrow(i, j, 0.5, probability=0.5) for i, j in edges]
    arrows += [Arrow(j, i, 0.5, "lagged", probability=0.5, label="lag 1, 2") for i, j in edges[:3]]
    ax = draw_graph(Scene(tuple(range(24)), tuple(arrows)), "", None)
    ax.figure.canvas.draw()
    written = [one for one in ax.artists if isinstance(one, AnnotationBbox)]
    labels = [one for one in written if one.offsetbox.get_text().endswith("50%")]
    assert len(arrows) == len(labels) < len(written)
    points = [points_on(line) for line in lines_of(ax)]
    for k, label in enumerate(labels):
        box = label.offsetbox.get_window_extent()
        assert [j for j, own in enumerate(points) if box.count_contains(own)] == [k]
    boxes = [patch.get_window_extent() for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    starts = np.array([own[0] for own in points])
    assert all(boxes[cause].padded(1).count_contains(starts) for cause, _ in edges)


@pytest.mark.parametrize("inches", [3, 5, 9])
def test_a_comparisons_legend_is_no_wider_than_its_chart(inches):
    counts = dict.fromkeys(["shd", "shd_partial", "missing", "extra", "reversed"], 1)
    table = pd.DataFrame(counts | {"decided_wrong": 0}, ["PC"], dtype="Int64")
    ax = draw_comparison(table.assign(status="ok", seconds=1), plt.subplots(figsize=(inches, 3))[1])
    assert ax.get_legend().get_window_extent().x1 <= ax.get_window_extent().x1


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
    signs = ["positive", "negative", "positive", "positive"]
    assert colours_of(ax) == [COLOURS[sign] for sign in signs]
    assert [len(line.get_path_effects()) for line in lines_of(ax)] == [1, 1, 2, 1]
    assert [text.get_text() for text in result.plot(focus="b").texts] == ["a", "b", "d"]


def test_a_residual_panel_names_the_level_that_it_sets_apart(rng):
    arm = rng.choice(["placebo", "$drug$"], 600, p=[0.6, 0.4])
    data = pd.DataFrame({"arm": arm, "y": (arm == "placebo") + rng.uniform(size=600)})
    labels = [ax.get_xlabel() for ax in learnt(data).result.plot_edge("arm", "y").axes[1:]]
    assert sum("$drug$ on the right" in label for label in labels) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_vector_with_one_component_rises_with_its_columns(sign, rng):
    x = sign * rng.exponential(size=600)
    wide = x[:, None] + rng.normal(0, 0.3, (600, 60))
    data = pd.DataFrame({"wide": list(wide), "y": 2 * x + rng.uniform(size=600)})
    assert learnt(data).result.pair("wide", "y").slope > 0


def test_a_hump_and_a_compressed_vector_get_no_sign(rng):
    x, noise = np.linspace(-1, 1, 600), rng.uniform(-0.3, 0.3, (2, 600))
    vector = np.outer(x + noise[1], rng.normal(size=100)) + rng.normal(size=(600, 100)) / 4
    data = pd.DataFrame({"x": x, "hump": noise[0] - x**2, "vector": list(vector)})
    result = learnt(data.sample(frac=1, random_state=0)).result
    assert result.columns["detail"][2].endswith("compressed to 1")
    assert colours_of(result.plot()) == [COLOURS["found"]] * 2


def test_a_plot_says_which_of_two_levels_is_the_higher(survey):
    result = learnt(survey.assign(side=np.where(survey["region"] == "west", "far", "near"))).result
    assert {"side\n(near = 1)", "owner"} < {text.get_text() for text in result.plot().texts}


def test_whiskers_are_near_the_datas_own_quantiles(rng):
    group = rng.random(4000) < 0.3
    data = pd.DataFrame({"group": group, "size": rng.normal(size=4000) + group})
    ax = learnt(data).result.plot_edge("group", "size").axes[0]
    top = max(max(line.get_ydata()) for line in ax.lines)
    assert top == pytest.approx(data["size"][group].quantile(0.95), abs=0.06)


def test_a_plot_takes_a_truth_over_columns(diamond):
    truth = learnt(diamond).causal_matrix
    ax = learnt(diamond, concepts={"bc": ["b", "c"]}).result.plot(truth)
    assert [text.get_text() for text in ax.get_legend().texts][:1] == ["right"]


def test_an_empty_graph_prints_plots_and_exports(rng):
    result = learnt(rng.normal(size=(100, 3))).result
    assert str(result).startswith("0 edges") and len(result.plot().texts) == 3
    assert "->" not in result.to_dot() and len(result.to_networkx()) == 3
