"""What several test files ask of a graph."""

import numpy as np
from castle.common import BaseLearner

from castle_rit import NotearsRIT

DIAMOND = {("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")}
TRUTH = np.array([[0, 1, 1, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]])


def learnt(data, learner=NotearsRIT, **keywords):
    model = learner(**keywords)
    model.learn(data)
    return model


def arrows(matrix):
    names = list(matrix.columns)
    return {(names[i], names[j]) for i, j in np.argwhere(np.asarray(matrix))}


def found(data, learner=NotearsRIT, **keywords):
    return arrows(learnt(data, learner, **keywords).causal_matrix)


def skeleton(edges):
    return {frozenset(edge) for edge in edges}


def with_direction(model, direction):
    edges = model.result.edges
    return {(e.cause, e.effect) for e in edges[edges["direction"] == direction].itertuples()}


class Fixed(BaseLearner):
    """A phase 1 that returns the graph it was given."""

    def __init__(self, matrix):
        super().__init__()
        self.matrix = np.array(matrix)

    def learn(self, data, columns=None, **kwargs):
        self.causal_matrix = self.matrix
