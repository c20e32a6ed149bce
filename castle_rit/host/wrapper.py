"""`RIT`: the orientation steps on top of any gCastle learner."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from castle.common import BaseLearner

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.foreign import (
    check_arguments,
    check_learner,
    own_knowledge,
    run_copy,
    stated_paths,
)
from castle_rit.host.learner import ConceptLearner
from castle_rit.pipeline import Outcome, Settings, discover
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.evidence import Findings
from castle_rit.values.graphs import descendants, digraph, edges_of, topological_order
from castle_rit.values.knowledge import Constraints


@dataclass(eq=False, repr=False)
class RIT(ConceptLearner):
    """Any gCastle learner as phase 1, followed by an orientation step.

    Parameters
    ----------
    learner : gCastle learner
        A copy of it runs. Its graph may be cyclic or partly undirected. Knowledge that it holds
        applies together with `priori_knowledge`.
    **shared
        The keywords of `ConceptLearner`: `concepts`, `orientation`, `edge_penalty`, `alpha`,
        `regressor`, `aggregation`, `standardize`, `column_types`, `encoders`, `priori_knowledge`,
        `time`, `subject`, `lags`, `season`, `environment`, `interventions`, `seed`, `progress` and
        `n_jobs`.

    Examples
    --------
    >>> from castle.algorithms import PC, RIT
    >>> from castle_rit.datasets import simulate_lawn
    >>> model = RIT(PC())
    >>> model.learn(simulate_lawn()[0])
    >>> model.causal_matrix.shape
    (4, 4)
    """

    learner: BaseLearner

    @property
    def _unscaled(self) -> bool:
        counts = getattr(self.learner, "loss_type", None) in ("logistic", "poisson")
        return counts or not self.standardize

    def _phase1(
        self, table: EncodedTable, problem: Problem, seed: int, tick: Tick, **arguments: Any
    ) -> Solution:
        return Solution(run_copy(self.learner, table, problem, seed, arguments))

    def _settings_for(self, arguments: dict[str, Any]) -> Settings:
        check_arguments(self.learner, arguments)
        return replace(super()._settings_for({}), phase1=partial(self._phase1, **arguments))

    def _knowledge(self, names: Sequence[Hashable]) -> Constraints:
        return super()._knowledge(names).joined(own_knowledge(self.learner, names), names)

    def _discover(
        self, table: EncodedTable, rules: Constraints, settings: Settings, tick: Tick
    ) -> Outcome:
        """Each of DirectLiNGAM's rules on paths that the graph breaks becomes one on an edge."""
        names = [block.name for block in table.blocks]
        at = np.ix_(table.positions, table.positions)
        paths = stated_paths(self.learner, len(table.names))[at]
        while True:
            outcome = discover(table, rules, settings, tick)
            more = _rules_on_edges(paths, outcome.findings, rules.required)
            if more is None:
                return outcome
            rules = rules.joined(more, names)
            settings = replace(settings, phase1=partial(_as_before, outcome.solution))

    def _check(self) -> None:
        super()._check()
        check_learner(self.learner)


def _rules_on_edges(paths: np.ndarray, findings: Findings, kept: np.ndarray) -> Constraints | None:
    """Forbid the weakest edge of each forbidden path, and require one missing path as an edge.

    An edge in `kept` is forbidden last. None if the graph breaks no rule on paths.
    """
    dag, rules = findings.dag[: len(paths), : len(paths)], Constraints.none(len(paths))
    reached = descendants(dag, np.array(topological_order(dag), int))
    forbidden, missing = edges_of(reached & (paths == 0)), edges_of(~reached & (paths == 1))
    strengths = {(edge.cause, edge.effect): edge.strength for edge in findings.edges}
    for ends in forbidden:
        path = pairwise(nx.shortest_path(digraph(dag), *ends))
        rules.allowed[min(path, key=lambda edge: (kept[edge], strengths[edge]))] = False
    required = np.zeros_like(dag)
    for ends in missing[:1]:
        required[ends] = True
    return replace(rules, required=required) if forbidden or missing else None


def _as_before(solution: Solution, *_: object) -> Solution:
    """Phase 1 does not run again."""
    return solution
