"""Any learner on a table that is already read."""

from copy import copy

import numpy as np
from castle.common import BaseLearner

from castle_rit.analysis.peers import Fit, complete_rows
from castle_rit.gradient.problem import Problem
from castle_rit.host.foreign import check_arguments, run_copy
from castle_rit.host.learner import ConceptLearner
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import collapse
from castle_rit.values.knowledge import Constraints


def fit_learner(learner: BaseLearner, table: EncodedTable, seed: int) -> Fit:
    """A gCastle learner gets the complete rows in their own units. Its graph is collapsed."""
    if isinstance(learner, ConceptLearner):
        fitted = copy(learner)
        fitted.progress, fitted.n_jobs = False, 1
        fitted.seed = seed if learner.seed is None else learner.seed
        fitted.learn_encoded(table)
        assert fitted.result is not None
        graph = np.asarray(fitted.causal_matrix) != 0
        partial = np.asarray(fitted.result.partial_matrix) != 0
        lagged = fitted.result.lagged_edges[["cause", "effect", "lag"]].itertuples(
            index=False, name=None
        )
        return Fit(graph, graph if learner.orientation is None else partial, tuple(lagged))
    check_arguments(learner, {})
    table, size = complete_rows(table), len(table.blocks)
    problem = Problem.of(table.blocks, Constraints.none(size), "sum", raw=True)
    graph = table.in_user_order(
        collapse(run_copy(learner, table, problem, seed, {}), problem.groups, size)
    )
    return Fit(graph, graph)
