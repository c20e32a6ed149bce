"""Our learners as benchmark methods. Each takes a `Case` and returns a dict with its "graph"."""

import ast
import hashlib
import time
from functools import cache
from pathlib import Path

import cases
import numpy as np
from castle.common import BaseLearner
from peers import notears_objective

import castle_rit
from castle_rit import DAG_GNN_RIT, RIT, CDNotears, NotearsNonlinearRIT, NotearsRIT

LEARNERS = {"Notears": NotearsRIT, "NotearsNonlinear": NotearsNonlinearRIT, "DAG_GNN": DAG_GNN_RIT}


@cache
def code_stamp(*more_layers, gnn=False):
    """Changes with the code that learns, and not with its comments or layout.

    Only DAG-GNN's runs depend on its files.
    """
    digest = hashlib.sha1()
    for layer in ("values", "inputs", "phase1", "phase2", "host", "datasets", *more_layers):
        for path in sorted(Path(castle_rit.__file__).parent.glob(f"{layer}/*.py")):
            if "gnn" in path.name and not gnn:
                continue
            tree = ast.parse(path.read_text(encoding="utf-8"))
            for node in ast.walk(tree):
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                    node.value.value = ""
            digest.update(ast.dump(tree).encode())
    return digest.hexdigest()[:12]


class NoEdges(BaseLearner):
    def learn(self, data, columns=None):
        self.causal_matrix = np.zeros((data.shape[1],) * 2)


def method(learner, **keywords):
    def run(case):
        model = learner(concepts=case.concepts, **keywords)
        start = time.perf_counter()
        model.learn(case.data)
        seconds, edges = time.perf_counter() - start, model.result.edges
        record = {
            "seconds": seconds,
            "graph": model.causal_matrix,
            "partial": model.result.partial_matrix,
            "poor_fits": int(edges["poor_fit"].sum()),
        }
        if learner is NotearsRIT and not model.standardize and model.orientation is None:
            record["objective"] = notears_objective(case, model.weight_causal_matrix)
        if model.orientation == "pairwise":
            at, turned = model.result.nodes.index, edges["change"] == "reversed"
            pairs = [[at(cause), at(effect)] for cause, effect in zip(edges.cause, edges.effect)]
            record["before"] = [pair[::-1] if back else pair for pair, back in zip(pairs, turned)]
        return record

    return run


def one_hot(block):
    """A column for every level, the first included."""
    return block.values if block.codes is None else np.eye(block.width + 1)[block.codes]


def column_level(case):
    """CD-NOTEARS's baseline: the same model on single columns, collapsed by the block mean."""
    model = CDNotears()
    if case.concepts:
        model.learn(case.data)
        blocks = list(case.concepts.values())
    else:
        table = model.read(case.data)
        encoded = {block.name: block for block in table.blocks}
        parts = [one_hot(encoded[name]) for name in table.names]
        blocks = [[f"{j}_{c}" for c in range(part.shape[1])] for j, part in enumerate(parts)]
        model.column_types = {label: "numeric" for block in blocks for label in block}
        model.learn(np.hstack(parts), list(model.column_types))
    squares = model.result.column_weights**2
    means = np.array([[squares.loc[a, b].mean(axis=None) for b in blocks] for a in blocks])
    return {"graph": (np.sqrt(means) > model.w_threshold) & ~np.eye(len(blocks), dtype=bool)}


def transformed(case):
    """The default learner after each column is shifted and rescaled, and their order shuffled."""
    rng, d = np.random.default_rng(0), case.data.shape[1]
    order = rng.permutation(d)
    data = (case.data + rng.normal(0, 100, d)) * 10 ** rng.uniform(-6, 6, d)
    record = method(NotearsRIT)(cases.Case(data.iloc[:, order], case.truth))
    back = np.ix_(np.argsort(order), np.argsort(order))
    return {name: np.asarray(record[name])[back] for name in ("graph", "partial")}


def warm_up():
    """Load the compiled kernels, which forked runs then inherit."""
    for key in ("mixed", 5, 5, 200, 0), ("iid", "mlp", 5, 0):
        NotearsRIT().learn(cases.load(key).data)
    NotearsRIT(orientation=None, max_iter=2).learn(np.random.default_rng(0).random((500, 150)))
    DAG_GNN_RIT(orientation=None, epochs=1, k_max_iter=1).learn(cases.load(key).data)


OURS = {
    "CDNotears": method(CDNotears),
    "column-level": column_level,
    "search from no edges": method(lambda **keywords: RIT(NoEdges(), **keywords)),
    "transformed": transformed,
    "pairwise, raw": method(NotearsRIT, orientation="pairwise", standardize=False),
}
for parent, learner in LEARNERS.items():
    OURS[learner.__name__] = method(learner)
    OURS[f"{parent} phase 1, raw"] = method(learner, orientation=None, standardize=False)
    OURS[f"{parent} pairwise"] = method(learner, orientation="pairwise")
