"""What the tables are built from: stored runs, their scores, and Markdown."""

from dataclasses import dataclass

import cases
import numpy as np
import store
from ours import OURS, code_stamp
from peers import PEERS

from castle_rit import MetricsConceptDAG
from castle_rit.values.graphs import cpdag, is_dag

TIME_LIMITS = {"GES": 45, "PC": 45, "Notears, with a limit": 240}
TABLES = {}


def table(function):
    """Registers a function from `full` (run the whole grid?) to Markdown."""
    TABLES[function.__name__] = function
    return function


@dataclass
class Run:
    record: dict
    key: tuple

    def __getitem__(self, name):
        return self.record[name]

    @property
    def finished(self):
        return "graph" in self.record

    @property
    def truth(self):
        return cases.truth(self.key)

    def matrix(self, name="graph"):
        matrix = np.zeros_like(self.truth)
        matrix[tuple(np.array(self[name], dtype=int).reshape(-1, 2).T)] = True
        return matrix

    def score(self, metric="shd", of="graph"):
        return MetricsConceptDAG(self.matrix(of), self.truth).metrics[metric]

    def cpdag_shd(self, of="graph"):
        graph = self.matrix(of)
        return MetricsConceptDAG(
            cpdag(graph) if is_dag(graph) else graph, cpdag(self.truth)
        ).metrics["shd"]

    def decided(self):
        partial = self.matrix("partial")
        return partial & ~partial.T


def run(name, key, timed=False):
    method, stamp = (OURS | PEERS)[name], code_stamp(gnn="GNN" in name) if name in OURS else ""
    return Run(store.fetch(name, method, key, stamp, TIME_LIMITS.get(name), timed), key)


def measure(function, key):
    """The stored result of a measurement that is not one learner's graph."""
    return store.fetch(function.__name__, function, key, code_stamp("analysis"))


def total(name, keys, metric="shd", of="graph"):
    return sum(run(name, key).score(metric, of) for key in keys)


def on_networks(kind, seeds, n=1000, names=cases.NETWORKS):
    return [(kind, name, n, seed) for seed in range(seeds) for name in names]


def percent(part, whole):
    return f"{100 * part / whole:.1f}%" if whole else "n/a"


def markdown(header, rows):
    def line(cells):
        return (
            "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |"
        )

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])
