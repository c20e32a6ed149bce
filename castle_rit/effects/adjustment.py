"""What to adjust for: in a graph that is given, or in one that was learnt and has doubts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx
import numpy as np

from castle_rit._runtime.notices import listing
from castle_rit.effects.question import Question
from castle_rit.evidence.sampling import drawn_graphs
from castle_rit.values.evidence import Findings
from castle_rit.values.graphs import digraph
from castle_rit.values.knowledge import Constraints


@dataclass(frozen=True)
class Plan:
    adjusted: frozenset[int] = frozenset()
    mediators: frozenset[int] = frozenset()
    """The concepts between the cause and the effect."""
    entangled: frozenset[int] = frozenset()
    """Those of them that lead to a held one, and are not held."""
    is_zero: bool = False
    is_blocked: bool = False
    notes: list[str] = field(default_factory=list)


def given_plan(graph: nx.DiGraph, question: Question, later: set[int] | None) -> Plan:
    """A node that is no concept of the table is hidden.

    A result comes with what its knowledge put `later` than the cause. Its graph omits weak
    confounders, so everything else is adjusted for that the cause does not lead to.
    """
    q, names = question, list(question.names)
    if absent := [j for j in (q.cause, q.effect, *q.holding) if names[j] not in graph]:
        raise ValueError(f"The graph has no node {q.quoted(absent[0])}. Add its edges.")
    hidden = [name for name in graph if name not in names]
    graph = nx.relabel_nodes(graph, {name: j for j, name in enumerate([*names, *hidden])})
    seen, mediators = set(graph) & set(range(len(names) - 1)), _mediators(graph, q)
    following = nx.descendants(graph, q.cause) | (later or set())
    check_order(q, following, nx.descendants(graph, q.effect))
    earlier = seen - following - {q.cause}
    free = nx.restricted_view(graph, q.holding, [])
    if not (q.lag or nx.has_path(free, q.cause, q.effect)):
        note = f"The graph has no path from {q.quoted(q.cause)} to {q.quoted(q.effect)}"
        return Plan(is_zero=True, notes=[f"{note}{' but the held ones' * bool(mediators)}."])
    entangled = _entangled(graph, q, mediators) & seen
    ancestors = set().union(*(nx.ancestors(graph, end) for end in (q.cause, q.effect)))
    # The parents of the effect and of its mediators give the least variance (Henckel and others).
    parents = {j for node in {q.effect, *mediators} for j in graph.pred[node]}
    widest = earlier - (set() if q.lag else nx.descendants(graph, q.effect))
    for adjusted in (
        widest if later is not None or q.lag else parents & earlier,
        ancestors & earlier,
    ):
        if _closes_back_doors(graph, q, adjusted, entangled):
            return Plan(frozenset(adjusted), mediators & seen, entangled)
    unseen = listing(name for j, name in enumerate(hidden, len(names)) if j in ancestors)
    note = (
        f"Nothing in the data closes the back doors through {unseen}, so the estimate is only an "
        "association. Measure that, experiment, or use an instrument."
    )
    return Plan(frozenset(adjusted), mediators & seen, entangled, is_blocked=True, notes=[note])


def check_order(q: Question, after_cause: Collection[int], after_effect: Collection[int]) -> None:
    if q.by is not None and q.by in after_cause:
        raise ValueError(
            f"by names {q.quoted(q.by)}, which follows from the cause, so its subgroups would hide "
            "or fake an effect. To hold a mediator fixed, name it in holding=."
        )
    if late := [j for j in q.holding if j in after_effect]:
        raise ValueError(
            f"holding names {q.quoted(*late)}, which follows the effect. Leave it out."
        )


def _closes_back_doors(graph: nx.DiGraph, q: Question, adjusted: set, entangled: frozenset) -> bool:
    for source in q.cause, *q.holding:
        given = adjusted if source == q.cause else adjusted | entangled | {q.cause, *q.holding}
        rest = nx.restricted_view(graph, [], graph.out_edges(source))
        ends = {source}, {q.effect}
        if q.effect not in {source, *given} and not nx.is_d_separator(
            rest, *ends, given - {source}
        ):
            return False
    return True


def _mediators(graph: nx.DiGraph, q: Question) -> frozenset[int]:
    return frozenset(nx.descendants(graph, q.cause) & nx.ancestors(graph, q.effect))


def _entangled(graph: nx.DiGraph, q: Question, mediators: frozenset[int]) -> frozenset[int]:
    return mediators.intersection(j for m in q.holding for j in nx.ancestors(graph, m)) - {
        *q.holding
    }


@dataclass(frozen=True, eq=False)
class LearntGraph:
    """A sparse graph omits weak confounders, so everything is adjusted for that the cause does not
    lead to."""

    question: Question
    findings: Findings
    allowed: np.ndarray
    """By the knowledge, among the concepts."""

    @cached_property
    def dag(self) -> np.ndarray:
        return self.findings.dag[: len(self.allowed), : len(self.allowed)]

    def plan(self) -> Plan:
        q, graph, notes = self.question, digraph(self.dag), list[str]()
        cause, effect, mediators = q.quoted(q.cause), q.quoted(q.effect), _mediators(graph, q)
        if self.is_backwards:
            notes.append(
                f"The data leans the other way: in the graph, {effect} leads to {cause}. The "
                "estimate takes your reading, and the interval also covers the graph's, which is 0."
            )
        elif not (q.lag or nx.has_path(graph, q.cause, q.effect)):
            notes.append(
                f"The graph has no path from {cause} to {effect}. The estimate assumes that any "
                "link too weak to show runs that way."
            )
        if any(
            e.poor_fit and {e.cause, e.effect} == {q.cause, q.effect} for e in self.findings.edges
        ):
            notes.append(
                "The edge between the two fits poorly, which a hidden cause or an interaction "
                "would explain."
            )
        after_cause, after_effect = (nx.descendants(graph, end) for end in (q.cause, q.effect))
        if late := sorted({q.by} & after_cause | {*q.holding} & after_effect):
            notes.append(
                f"In the graph, {q.quoted(*late)} comes too late to be held fixed. The estimate "
                "takes it to come earlier, and is wrong if it does not."
            )
        blocking = [
            f"A hidden common cause of {q.quoted(i)} and {q.quoted(j)} (probability {chance:.2f}) "
            "blocks the answer: the estimate is only an association. Measure that cause, or "
            "experiment."
            for i, j, chance in self.findings.confounded
            if {i, j} & {q.cause, *q.holding} and {i, j} <= {q.cause, q.effect, *mediators}
        ]
        entangled = _entangled(graph, q, mediators)
        return Plan(self.adjusted, mediators, entangled, False, bool(blocking), notes + blocking)

    @cached_property
    def adjusted(self) -> frozenset[int]:
        graph = digraph(self.dag)
        return frozenset(
            self._candidates.difference(*(nx.descendants(graph, j) for j in self._ends))
        )

    @cached_property
    def is_backwards(self) -> bool:
        """Whether the effect leads to the cause, which then has no effect on it."""
        q = self.question
        return not q.lag and nx.has_path(digraph(self.dag), q.effect, q.cause)

    def drawn(self) -> Iterator[tuple[frozenset[int] | None, np.ndarray]]:
        """For each of a sample of the edges' directions: what to adjust for, or None if the effect
        now leads to the cause; and which of `edges_of(dag)` are turned."""
        q, d, chances = self.question, len(self.dag), self.findings.probability
        assert chances is not None
        direction = (chances / (chances + chances.T).clip(1e-300))[:d, :d]
        draws = drawn_graphs(self.dag, direction * (self.dag | self.dag.T), self.findings.holds)
        later = {j: draws.reached(j) for j in self._ends}
        candidates = np.isin(range(d), [*self._candidates])
        for k, states in enumerate(draws.states):
            adjusted = np.flatnonzero(candidates & ~np.any([own[k] for own in later.values()], 0))
            is_zero = not (q.lag or self.is_backwards) and later[q.effect][k, q.cause]
            yield None if is_zero else frozenset(adjusted.tolist()), states < 0

    @cached_property
    def possible_mediators(self) -> frozenset[int]:
        """What is adjusted for, though only the lack of an edge says that it is no mediator."""
        cause = self.question.cause
        later = nx.descendants(digraph(self.allowed), cause)
        return self.adjusted & later - nx.ancestors(digraph(self.dag), cause)

    @property
    def _ends(self) -> set[int]:
        """Those of the two that lie in the cause's time."""
        q = self.question
        return {q.cause} if q.lag else {q.cause, q.effect}

    @cached_property
    def _candidates(self) -> set[int]:
        """Those that may come before the cause, less the colliders of two hidden causes."""
        q, ends = self.question, list(self._ends)
        after = (self.allowed & ~self.allowed.T)[ends].any(axis=0)
        hidden = nx.Graph([(q.cause, q.effect), *(pair[:2] for pair in self.findings.confounded)])
        colliders = nx.common_neighbors(hidden, q.cause, q.effect)
        return set(np.flatnonzero(~after).tolist()).difference(ends, colliders)


def known_plan(rules: Constraints, question: Question) -> Plan | None:
    """An effect of 0, if the knowledge leaves no path."""
    q, after = question, rules.allowed & ~rules.allowed.T
    allowed = rules.allowed | rules.later * bool(q.lag)
    check_order(
        q, np.flatnonzero(after[q.cause]).tolist(), np.flatnonzero(after[q.effect]).tolist()
    )
    if nx.has_path(nx.restricted_view(digraph(allowed), q.holding, []), q.cause, q.effect):
        return None
    note = f"The knowledge leaves no path from {q.quoted(q.cause)} to {q.quoted(q.effect)}."
    return Plan(is_zero=True, notes=[note])
