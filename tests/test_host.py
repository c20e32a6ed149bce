"""Facts about gCastle that the plugin builds on. A failure means that a release changed one."""

import pickle

import numpy as np
import pytest
from castle.algorithms import PC
from castle.common import Tensor
from castle.common.priori_knowledge import PrioriKnowledge
from graphs import learnt


def test_pc_writes_causes_as_rows_and_undirected_edges_both_ways(diamond):
    graph = np.asarray(learnt(diamond, PC).causal_matrix)
    assert (graph[1, 3], graph[3, 1], graph[0, 1], graph[1, 0]) == (1, 0, 1, 1)


def test_a_tensor_loses_its_labels_when_pickled():
    with pytest.raises(AttributeError):
        _ = pickle.loads(pickle.dumps(Tensor(np.eye(2), columns=["a", "b"]))).columns


def test_priori_knowledge_marks():
    knowledge = PrioriKnowledge(3)
    knowledge.add_required_edge(0, 1)
    knowledge.add_forbidden_edge(0, 2)
    knowledge.add_undirected_edge(1, 2)
    assert knowledge.matrix.tolist() == [[0, 1, 0], [-1, 0, 1], [-1, 1, 0]]
