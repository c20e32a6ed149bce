"""Our stored runs, with their scores."""

from dataclasses import dataclass

import cases
import numpy as np
import scoring
import store
from ours import OURS


class Unfinished(Exception):
    """A table needs a figure from a run that has none."""


@dataclass
class Run:
    record: dict
    key: tuple

    def __getitem__(self, name):
        if self.status:
            raise Unfinished(f"{self.record['method']} on {self.key}: {self.status}")
        return self.record[name]

    @property
    def status(self):
        return self.record.get("status")

    @property
    def truth(self):
        return cases.facts(self.key).truth

    def matrix(self, name="graph"):
        matrix = np.zeros_like(self.truth)
        matrix[tuple(np.array(self[name], dtype=int).reshape(-1, 2).T)] = True
        return matrix

    def score(self, metric="shd", of="graph"):
        if metric == "cpdag":
            return scoring.cpdag_shd(self.matrix(of), self.truth)
        return scoring.metrics(self.matrix(of), self.truth)[metric]

    def decided(self):
        return scoring.arrows(self.matrix("partial"))


def run(name, key):
    return Run(store.fetch(name, OURS[name], key), key)


def measure(function, key):
    """The stored result of a measurement that is not one learner's graph."""
    return Run(store.fetch(function.__name__, function, key), key)


def total(name, keys, metric="shd", of="graph"):
    return sum(run(name, key).score(metric, of) for key in keys)


def seconds(name, keys):
    return sum(run(name, key)["seconds"] for key in keys)
