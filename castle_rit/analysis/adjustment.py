"""What to adjust for, under the learnt graph and under each doubtful edge turned round.

A sparse graph omits weak confounders, so everything is adjusted for that the cause does not
lead to.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from castle_rit.values.evidence import Findings
from castle_rit.values.graphs import Edge, digraph, edges_of, grow_dag

Adjustment = frozenset[int] | None
"""None where the effect comes first, so that the cause can have no effect on it."""


@dataclass(frozen=True, eq=False)
class Question:
    cause: int
    effect: int
    findings: Findings
    allowed: np.ndarray
    """By the knowledge, among the concepts."""

    @cached_property
    def dag(self) -> np.ndarray:
        return self.findings.dag[: len(self.allowed), : len(self.allowed)]

    @cached_property
    def doubtful(self) -> list[Edge]:
        return [(e.cause, e.effect) for e in self.findings.edges if e.direction == "undecided"]

    def adjustment(self, turned: Sequence[Edge] = ()) -> Adjustment:
        graph = digraph(self._turning(turned) if turned else self.dag)
        if nx.has_path(graph, self.effect, self.cause):
            return None
        later = {self.cause, self.effect}.union(
            *(nx.descendants(graph, end) for end in (self.cause, self.effect))
        )
        return frozenset(self._candidates - later)

    @cached_property
    def on_the_way(self) -> set[int]:
        """The effect, and the concepts between the cause and it."""
        graph = digraph(self.dag)
        return nx.ancestors(graph, self.effect) & nx.descendants(graph, self.cause) | {self.effect}

    def blocking(self) -> list[tuple[int, int, float]]:
        """The hidden causes that join the cause to the effect, or to a concept on the way to it."""
        pairs = self.findings.confounded
        return [pair for pair in pairs if self.cause in pair[:2] and self.on_the_way & {*pair[:2]}]

    @cached_property
    def _candidates(self) -> set[int]:
        """Those that may come before the cause, less the colliders of two hidden causes."""
        after = (
            self.allowed[self.cause] & ~self.allowed[:, self.cause]
            | self.allowed[self.effect] & ~self.allowed[:, self.effect]
        )
        hidden = nx.Graph(
            [(self.cause, self.effect), *(pair[:2] for pair in self.findings.confounded)]
        )
        return set(np.flatnonzero(~after).tolist()) - set(
            nx.common_neighbors(hidden, self.cause, self.effect)
        )

    def _turning(self, edges: Sequence[Edge]) -> np.ndarray:
        """With `edges` turned, and those doubtful ones that would otherwise be new colliders."""
        joined, turned = self.dag | self.dag.T, list(edges)
        for head, tail in turned:
            turned += [
                (p, c)
                for p, c in self.doubtful
                if c == head and not joined[p, tail] and (p, c) not in turned
            ]
        settled = self.dag.copy()
        settled[tuple(np.transpose(self.doubtful))] = False
        return grow_dag(
            settled,
            [e[::-1] for e in turned] + edges_of(self.dag) + [e[::-1] for e in self.doubtful],
        )
