"""Running a learner that is not ours, without letting it change anything outside."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from castle.common import BaseLearner
from castle.common.priori_knowledge import PrioriKnowledge

from castle_rit.gradient.problem import Problem
from castle_rit.host.options import constraints_from
from castle_rit.host.reporting import user_order
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of
from castle_rit.values.knowledge import Constraints


def check_learner(learner: object) -> None:
    if not isinstance(learner, BaseLearner):
        raise TypeError(f"Expected a gCastle learner object, such as PC(), not {learner!r}.")


def run_copy(learner: BaseLearner, table: EncodedTable, problem: Problem, seed: int) -> np.ndarray:
    """The (cause, effect) weights that a copy of `learner` finds between the problem's columns."""
    # The learner sees the user's order, to which its own settings may refer.
    order = user_order(table, problem)
    labels, copy = [problem.labels[c] for c in order], deepcopy(learner)
    if getattr(copy, "priori_knowledge", None) is not None:
        concepts = table.positions[problem.groups[order]]
        copy.priori_knowledge = _by_column(
            constraints_from(copy.priori_knowledge, table.names), concepts
        )
    with _borrowed_global_state(seed):
        copy.learn(np.ascontiguousarray(problem.columns[:, order]), columns=labels)
    graph = np.asarray(copy.causal_matrix, dtype=float)
    if graph.shape != (len(labels),) * 2 or not np.isfinite(graph).all():
        raise ValueError(
            f"{type(learner).__name__} must leave a finite {len(labels)} by {len(labels)} "
            f"causal_matrix, but left one of shape {graph.shape}."
        )
    weights = np.asarray(getattr(copy, "weight_causal_matrix", None), dtype=float)
    if weights.shape == graph.shape:
        graph = np.where((graph != 0) & np.isfinite(weights) & (weights != 0), weights, graph)
    back = np.argsort(order)
    return graph[np.ix_(back, back)] * (problem.groups[:, None] != problem.groups)


def _by_column(constraints: Constraints, concepts: np.ndarray) -> PrioriKnowledge:
    """Knowledge of concepts as knowledge of their encoded columns."""
    knowledge, between = PrioriKnowledge(len(concepts)), concepts[:, None] != concepts
    by_column = constraints.take(concepts)
    knowledge.add_undirected_edges(edges_of(by_column.linked))
    knowledge.add_required_edges(edges_of(by_column.required))
    knowledge.add_forbidden_edges(edges_of(~by_column.allowed & ~by_column.required.T & between))
    return knowledge


@contextmanager
def _borrowed_global_state(seed: int) -> Iterator[None]:
    """Seed the global generators that gCastle draws from, and afterwards put everything back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    environment, dtype = dict(os.environ), torch.get_default_dtype()
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized())):
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            torch.default_generator.manual_seed(seed)
            torch.set_default_dtype(torch.float64)  # gCastle's torch learners crash under float32
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        torch.set_default_dtype(dtype)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
