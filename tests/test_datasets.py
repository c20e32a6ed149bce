import numpy as np
import pytest
from graphs import arrows

from castle_rit import datasets
from castle_rit.values.graphs import is_dag

SIZES = {
    "alarm": (37, 46),
    "barley": (48, 84),
    "hailfinder": (56, 66),
    "mildew": (35, 46),
    "munin": (1041, 1397),
    "chain": (7, 6),
}


@pytest.mark.parametrize("name", SIZES)
def test_networks_have_their_published_sizes(name):
    graph = datasets.load_network(name)
    assert (len(graph), graph.sum()) == SIZES[name] and is_dag(graph)


def test_sachs_is_labelled_like_its_graph():
    data, truth = datasets.load_sachs()
    assert data.shape == (853, 11) and list(data.columns) == list(truth.columns)
    assert len(arrows(truth)) == 17 and {("Raf", "Mek"), ("Erk", "Akt")} < arrows(truth)


def test_a_network_can_come_from_an_edge_list(tmp_path):
    (tmp_path / "edges.csv").write_text("cause,effect\nb,a\nNA,\n")
    graph = datasets.load_network(tmp_path / "edges.csv")
    assert list(graph.columns) == ["NA", "a", "b"] and arrows(graph) == {("b", "a")}
    with pytest.raises(ValueError, match="No network named 'carpo'"):
        datasets.load_network("carpo")


@pytest.mark.parametrize("name", [name for name in datasets.__all__ if name.startswith("simulate")])
def test_a_seed_fixes_each_simulator(name):
    graph = (
        () if name in ("simulate_films", "simulate_lawn") else (datasets.random_dag(6, 8, "SF"),)
    )
    one, same, other = (
        getattr(datasets, name)(*graph, n=50, seed=s)[0].astype(str) for s in (1, 1, 2)
    )
    assert one.equals(same) and not one.equals(other)


@pytest.mark.parametrize(
    ("simulate", "link", "variance"),
    [
        (datasets.simulate_linear, lambda x: x, 4 / 3),
        (datasets.simulate_nonlinear, lambda x: np.cos(x + 1), 7 / 6),
    ],
)
def test_the_papers_generators_follow_their_equations(simulate, link, variance):
    data, _ = simulate(np.eye(2, k=1), 50_000, seed=3)
    slope = np.polyfit(link(data[0]), data[1], 1)[0]
    assert abs(slope) > 0.5
    assert np.var(data[1] - slope * link(data[0])) == pytest.approx(variance, rel=0.02)


def test_a_simulated_series_has_the_edges_that_it_reports():
    data, truth, past = datasets.simulate_series(np.eye(2, k=1), 20_000, seed=1, lags=1)
    x = data[[0, 1]].to_numpy()
    slopes = np.linalg.lstsq(np.column_stack([x[1:, 0], x[:-1]]), x[1:, 1])[0]
    assert (abs(slopes) > 0.1).all() and truth[0, 1] and len(past) == 4
