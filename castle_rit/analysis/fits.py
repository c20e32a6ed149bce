"""A learner on a table that is already read."""

from collections.abc import Hashable
from copy import copy
from typing import NamedTuple

import numpy as np
from castle.common import BaseLearner

from castle_rit.gradient.problem import Problem
from castle_rit.host.foreign import check_arguments, run_copy
from castle_rit.host.learner import ConceptLearner
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.values.blocks import EncodedTable, complete_mask
from castle_rit.values.graphs import collapse
from castle_rit.values.knowledge import Constraints


class Fit(NamedTuple):
    """Over the table's `names`."""

    graph: np.ndarray
    partial: np.ndarray
    """With the undecided edges in both directions."""
    lagged: tuple[tuple[Hashable, Hashable, int], ...] = ()


def fit_learner(learner: BaseLearner, table: EncodedTable, seed: int) -> Fit:
    """A gCastle learner gets the complete rows in their own units. Its graph is collapsed."""
    if isinstance(learner, ConceptLearner):
        return _fit_ours(learner, table, seed)
    check_arguments(learner, {})
    table, size = complete_rows(table), len(table.blocks)
    problem = Problem.of(table.blocks, Constraints.none(size), "sum", raw=True)
    weights = run_copy(learner, table, problem, seed, {})
    graph = table.in_user_order(collapse(weights, problem.groups, size))
    return Fit(graph, graph)


def complete_rows(table: EncodedTable) -> EncodedTable:
    if (complete := complete_mask(table.blocks)).sum() < MIN_ROWS:
        raise ValueError(f"It takes no gaps, and only {complete.sum()} rows have none.")
    return table if complete.all() else table.take(complete)


def _fit_ours(learner: ConceptLearner, table: EncodedTable, seed: int) -> Fit:
    fitted = copy(learner)
    fitted.progress, fitted.n_jobs = False, 1
    fitted.seed = seed if learner.seed is None else learner.seed
    fitted.learn_encoded(table)
    assert fitted.result is not None
    graph = np.asarray(fitted.causal_matrix) != 0
    partial = np.asarray(fitted.result.partial_matrix) != 0
    past = fitted.result.lagged_edges
    lagged = tuple(zip(past["cause"], past["effect"], past["lag"]))
    return Fit(graph, graph if learner.orientation is None else partial, lagged)
