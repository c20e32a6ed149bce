"""Running a learner that is not ours, without letting it change anything outside."""

import os
import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
import torch
from castle.algorithms import GES, TTPM, GraNDAG, NotearsNonlinear
from castle.algorithms.ges.score.local_scores import BDeuScore, BICScore
from castle.common import BaseLearner
from castle.common.priori_knowledge import PrioriKnowledge

from castle_rit.gradient.problem import Problem
from castle_rit.host.options import constraints_from
from castle_rit.host.reporting import user_order
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of
from castle_rit.values.knowledge import Constraints

# The attributes and arguments of gCastle's learners that hold a matrix over the variables, and
# what each has between two columns of one concept.
MATRICES = {"_prior_knowledge": -1, "w_init": 0, "B_init": 0, "pns_mask": 0, "dag": 0}


def check_learner(learner: object) -> None:
    if not isinstance(learner, BaseLearner):
        raise TypeError(f"Expected a gCastle learner object, such as PC(), not {learner!r}.")
    if isinstance(learner, TTPM):
        raise TypeError(
            "TTPM learns from a log of events on a network, and not from a table of variables. "
            "Count each kind of event in each time step, and learn from that with time=."
        )


def check_arguments(learner: BaseLearner, arguments: Mapping[str, Any]) -> None:
    try:
        signature(learner.learn).bind(None, columns=None, **arguments)
    except TypeError as error:
        name = type(learner).__name__
        raise TypeError(
            f"{name}.learn: {error}. Its arguments go to RIT({name}()).learn, by keyword."
        ) from None


def stated_paths(learner: BaseLearner, size: int) -> np.ndarray:
    """DirectLiNGAM's knowledge as (cause, effect): 1 for a path, 0 for none, and -1 if unknown."""
    matrix = getattr(learner, "_prior_knowledge", None)
    if matrix is None:
        return np.full((size, size), -1)
    if np.shape(matrix) != (size, size):
        raise ValueError(
            f"prior_knowledge has the shape {np.shape(matrix)}, but the table has {size} concepts."
        )
    return np.where(np.eye(size), -1, np.nan_to_num(np.array(matrix, float), nan=-1).T)


def own_knowledge(learner: BaseLearner, names: Sequence[Hashable]) -> Constraints:
    """What a learner's own knowledge says of edges. A path one way rules out an edge the other."""
    paths, nothing = stated_paths(learner, len(names)), np.zeros((len(names),) * 2, dtype=bool)
    forbidden = (paths == 0) | (paths.T == 1)
    of_paths = Constraints.checked(nothing, forbidden, nothing, names, paths != 0)
    of_edges = constraints_from(getattr(learner, "priori_knowledge", None), names)
    return of_edges.joined(of_paths, names)


def run_copy(
    learner: BaseLearner,
    table: EncodedTable,
    problem: Problem,
    seed: int,
    arguments: Mapping[str, Any],
) -> np.ndarray:
    """The (cause, effect) weights that a copy of `learner` finds between the problem's columns."""
    # The learner sees the user's order, to which its own settings may refer.
    order = user_order(table, problem)
    labels, concepts = [problem.labels[c] for c in order], table.positions[problem.groups[order]]
    copy, arguments = _fresh_copy(learner, len(labels)), dict(arguments)
    if getattr(copy, "priori_knowledge", None) is not None:
        knowledge = constraints_from(copy.priori_knowledge, table.names)
        copy.priori_knowledge = _by_column(knowledge, concepts)
    siblings = (concepts[:, None] == concepts) & ~np.eye(len(labels), dtype=bool)
    for settings in vars(copy), arguments:
        for name in MATRICES.keys() & settings.keys():
            if np.shape(settings[name]) == (len(table.names),) * 2:
                matrix = np.array(settings[name])[np.ix_(concepts, concepts)]
                settings[name] = np.where(siblings, MATRICES[name], matrix)
    with borrowed_global_state(seed):
        copy.learn(np.ascontiguousarray(problem.columns[:, order]), columns=labels, **arguments)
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


def _fresh_copy(learner: BaseLearner, columns: int) -> BaseLearner:
    """Without what an earlier `learn` left in it, and sized for so many columns."""
    # Networks that have been trained are built anew by `learn`, and cannot all be copied.
    trained = [
        v for v in vars(learner).values() if isinstance(v, torch.nn.Module) and any(v.parameters())
    ]
    is_gcastles = type(learner).__module__.startswith("castle.")
    has_learnt = is_gcastles and getattr(learner, "_causal_matrix", None) is not None
    copy = deepcopy(learner, dict.fromkeys(map(id, trained), "") if has_learnt else None)
    if isinstance(copy, GES) and type(copy.criterion) in (BICScore, BDeuScore):
        score = copy.criterion
        vars(copy).update({n: getattr(score, n) for n in ("method", "k", "N") if hasattr(score, n)})
        copy.criterion = "bic" if type(score) is BICScore else "bdeu"
    elif isinstance(copy, GES) and not isinstance(copy.criterion, str):
        raise TypeError("This GES has a score that holds data of its own. Give it 'bic' or 'bdeu'.")
    elif isinstance(copy, NotearsNonlinear) and is_gcastles:
        copy.rho, copy.alpha, copy.h = 1.0, 0.0, np.inf
    elif isinstance(copy, GraNDAG):
        copy.input_dim = columns
    return copy


def _by_column(constraints: Constraints, concepts: np.ndarray) -> PrioriKnowledge:
    """Knowledge of concepts as knowledge of their encoded columns."""
    knowledge, between = PrioriKnowledge(len(concepts)), concepts[:, None] != concepts
    by_column = constraints.take(concepts)
    knowledge.add_undirected_edges(edges_of(by_column.linked))
    knowledge.add_required_edges(edges_of(by_column.required))
    knowledge.add_forbidden_edges(edges_of(~by_column.allowed & ~by_column.required.T & between))
    return knowledge


@contextmanager
def borrowed_global_state(seed: int) -> Iterator[None]:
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
