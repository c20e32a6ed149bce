"""`Outline`: the graph that a model is fitted to, with what each concept takes from its context."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import networkx as nx
import numpy as np

from castle_rit._runtime.notices import listing, warn
from castle_rit.inputs.graphs import is_unobserved
from castle_rit.pipeline import Outcome
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.evidence import Computation
from castle_rit.values.graphs import digraph, edges_of
from castle_rit.values.knowledge import NamedEdge
from castle_rit.values.names import position_of


@dataclass(frozen=True, eq=False)
class Outline:
    graph: nx.DiGraph
    """Over the names of all the concepts, within one time."""
    undecided: tuple[NamedEdge, ...] = ()
    confounded: tuple[NamedEdge, ...] = ()
    lagged: tuple[tuple[Hashable, Hashable, int], ...] = ()
    cycles: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
    """Each one's frequencies, and the blocks that follow it."""
    drifting: Sequence[int] = field(default_factory=list)
    shifting: Sequence[int] = field(default_factory=list)
    """The blocks that take time as a cause, and those that take the environment."""
    computed: Sequence[Computation] = ()

    @classmethod
    def learnt(cls, table: EncodedTable, outcome: Outcome) -> Outline:
        names, findings, d = [b.name for b in table.blocks], outcome.findings, len(table.blocks)
        graph = nx.relabel_nodes(digraph(findings.dag[:d, :d]), dict(enumerate(names)))
        graph.add_nodes_from(table.names)
        open_edges = (e for e in findings.edges if e.direction not in ("known", "decided"))
        return cls(
            graph,
            tuple((names[e.cause], names[e.effect]) for e in open_edges if e.cause < d),
            tuple((names[i], names[j]) for i, j, _ in findings.confounded),
        ).with_context(table, outcome)

    @classmethod
    def given(cls, table: EncodedTable, graph: nx.DiGraph, roles: Iterable[Hashable]) -> Outline:
        """A node that the data lacks must be a common cause, with no causes of its own."""
        graph = nx.DiGraph(nx.restricted_view(graph, set(roles) - {None}, []))
        confounded, position = list[NamedEdge](), position_of(table.names, "concept", "The graph")
        for name in [name for name in graph if name not in table.names]:
            is_meant = is_unobserved(graph, name)
            if graph.in_degree(name) or (graph.out_degree(name) < 2 and not is_meant):
                position(name if isinstance(name, str) else str(name))
            if not is_meant:
                warn(
                    f"The data has no column {name!r}, so it is taken for a hidden cause of "
                    f"{listing(graph[name])}."
                )
            confounded += combinations(graph[name], 2)
            graph.remove_node(name)
        graph.add_nodes_from(table.names)
        undecided = [
            (cause, effect)
            for cause, effect, direction in graph.edges(data="direction")
            if direction not in (None, "known", "decided")
        ]
        return cls(graph, tuple(undecided), tuple(confounded))

    def dag(self, table: EncodedTable) -> np.ndarray:
        """Over the blocks."""
        names = [block.name for block in table.blocks]
        return nx.to_numpy_array(self.graph, names, weight=None) != 0

    def with_context(self, table: EncodedTable, outcome: Outcome) -> Outline:
        """With the edges that a search found from earlier times, seasons, time and environment."""
        if (sample := outcome.sample) is None:
            return self
        names, d = [block.name for block in table.blocks], sample.size
        from_past, rest = np.split(outcome.findings.dag[d:, :d], [len(sample.lagged)])
        lagged = [(*sample.lagged[k], j) for k, j in edges_of(from_past)]
        has_trend = len(rest) > len(sample.cycles) + bool(sample.regimes)
        return replace(
            self,
            lagged=tuple((names[i], names[j], lag) for i, lag, j in lagged),
            cycles=tuple((c.frequencies, np.flatnonzero(on)) for c, on in zip(sample.cycles, rest)),
            drifting=rest[len(sample.cycles)].nonzero()[0].tolist() if has_trend else [],
            shifting=rest[-1].nonzero()[0].tolist() if sample.regimes else [],
            computed=sample.computed,
        )
