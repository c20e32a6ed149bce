"""Our learners as benchmark methods. Each takes a `Case` and returns a dict with its "graph"."""

import time
from functools import cache

import cases
import numpy as np
import pandas as pd
import readings
from castle.common import BaseLearner
from scoring import notears_objective
from sklearn.metrics import average_precision_score

from castle_rit import DAG_GNN_RIT, RIT, CDNotears, NotearsNonlinearRIT, NotearsRIT

LEARNERS = {"Notears": NotearsRIT, "NotearsNonlinear": NotearsNonlinearRIT, "DAG_GNN": DAG_GNN_RIT}
# Release 0.1.0, which is timed for comparison, has one thread and no such keyword.
ONE_THREAD = {"n_jobs": 1} if hasattr(NotearsRIT(), "n_jobs") else {}

# Probabilities are checked in this many equal bands.
BANDS = 5


class NoEdges(BaseLearner):
    def learn(self, data, columns=None):
        self.causal_matrix = np.zeros((data.shape[1],) * 2)


def method(learner, **keywords):
    def run(case):
        model = learner(concepts=case.concepts, **ONE_THREAD, **case.keywords, **keywords)
        start = time.process_time()
        model.learn(case.data)
        seconds, result = time.process_time() - start, model.result

        def by_node(matrix):
            frame = pd.DataFrame(np.asarray(matrix) != 0, list(result.nodes), list(result.nodes))
            return frame.reindex(case.nodes, columns=case.nodes, fill_value=False).to_numpy(
                copy=True
            )

        record = {
            "seconds": seconds,
            "graph": by_node(model.causal_matrix),
            "partial": by_node(result.partial_matrix),
            "poor_fits": int(result.edges["poor_fit"].sum()),
        }
        if ONE_THREAD and model.orientation == "search":
            record |= findings(result, case)
        if learner is NotearsRIT and not model.standardize and model.orientation is None:
            record["objective"] = notears_objective(case, model.weight_causal_matrix)
        if model.orientation == "pairwise":
            record["before"] = turned_back(record["graph"], result.edges, case.nodes)
        return record

    return run


def findings(result, case):
    """What the search finds beside the graph, set against what is true."""
    chances = pd.DataFrame(np.asarray(result.probability_matrix), result.nodes, result.nodes)
    chances = chances.reindex(case.nodes, columns=case.nodes, fill_value=0).to_numpy()
    pairs = ~np.eye(len(chances), dtype=bool)
    chances, truth = chances[pairs], case.truth[pairs]
    band = np.minimum(chances * BANDS, BANDS - 1).astype(int)
    lagged = set(result.lagged_edges.iloc[:, :3].itertuples(index=False, name=None))
    return {
        "bands": [np.bincount(band, w, BANDS).tolist() for w in (None, chances, truth)],
        "precision": average_precision_score(truth, chances) if truth.any() else None,
        "confounded": [
            sorted(map(case.nodes.index, (c.one, c.other))) for c in result.confounded.itertuples()
        ],
        "lagged_errors": len(lagged ^ case.lagged),
        "shifts": result.shifts[["environment", "concept"]].to_numpy().tolist(),
    }


def turned_back(graph, edges, nodes):
    """The graph that the pairwise step was given."""
    graph, turned = graph.copy(), edges[edges["change"] == "reversed"]
    for cause, effect in zip(map(nodes.index, turned.cause), map(nodes.index, turned.effect)):
        graph[cause, effect], graph[effect, cause] = False, True
    return graph


def column_level(case):
    """CD-NOTEARS's baseline: the same model on single columns, collapsed by the block mean."""
    matrix = readings.Matrix(case, readings.every_level)
    labels = [f"c{j}" for j in range(matrix.values.shape[1])]
    model = CDNotears(column_types=dict.fromkeys(labels, "numeric"), **ONE_THREAD)
    model.learn(matrix.values, labels)
    squares = model.result.column_weights.loc[labels, labels].to_numpy() ** 2
    means = matrix.by_node(squares) / np.maximum(matrix.by_node(np.ones_like(squares)), 1)
    return {"graph": np.sqrt(means) > model.w_threshold}


def transformed(case):
    """The default learner after each column is shifted and rescaled, and their order shuffled."""
    rng, d = np.random.default_rng(0), case.data.shape[1]
    order = rng.permutation(d)
    data = (case.data + rng.normal(0, 100, d)) * 10 ** rng.uniform(-6, 6, d)
    record = method(NotearsRIT)(cases.Case(data.iloc[:, order], case.truth))
    back = np.ix_(np.argsort(order), np.argsort(order))
    return {name: record[name][back] for name in ("graph", "partial")}


@cache
def warm_up():
    """Load the compiled kernels that each kind of column needs, which forked runs then inherit."""
    traits = [("trait", name, 0, 4, 300) for name in ("counts", "often zero", "outliers", "skew")]
    kinds = [("mixed", 5, 5, 200, 0), ("vector", 3, 2, "ER", 3, 200, 0), ("iid", "mlp", 5, 0)]
    if ONE_THREAD:
        kinds += [
            ("experiments", True, "gauss", 6, 300, 0),
            ("untold", "subjects", "gauss", 4, 300, 20, 0),
        ]
    for key in [*traits, ("categorical", "chain", 200, 0), *kinds]:
        OURS["NotearsRIT"](cases.load(key))
    wide = np.random.default_rng(0).random((500, 150))
    NotearsRIT(orientation=None, max_iter=2, **ONE_THREAD).learn(wide)
    method(DAG_GNN_RIT, orientation=None, epochs=1, k_max_iter=1)(cases.load(key))


OURS = {
    "CDNotears": method(CDNotears),
    "column-level": column_level,
    "search from no edges": method(lambda **keywords: RIT(NoEdges(), **keywords)),
    "transformed": transformed,
    "pairwise, raw": method(NotearsRIT, orientation="pairwise", standardize=False),
    "empty graph": lambda case: {"graph": np.zeros_like(case.truth)},
}
for parent, learner in LEARNERS.items():
    OURS[learner.__name__] = method(learner)
    OURS[f"{parent} phase 1, raw"] = method(learner, orientation=None, standardize=False)
    OURS[f"{parent} pairwise"] = method(learner, orientation="pairwise")
