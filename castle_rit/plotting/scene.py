"""What a picture of a graph shows, whatever draws it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from math import nan
from typing import Literal

import numpy as np

from castle_rit.plotting.layout import Layout, layered
from castle_rit.values.graphs import edges_of, grow_dag

MAX_NODES = 300
MAX_EDGES = 1000


@dataclass(frozen=True)
class Arrow:
    cause: int
    effect: int
    weight: float
    """From 0 to 1."""
    kind: Literal["decided", "known", "undecided", "confounded", "lagged", "missing"] = "decided"
    status: str = "found"
    """"positive" or "negative" for a signed slope; against a truth, how it differs."""
    probability: float = nan
    label: str = ""
    poor_fit: bool = False


@dataclass(frozen=True)
class Scene:
    nodes: tuple[Hashable, ...]
    arrows: tuple[Arrow, ...]
    notes: dict[int, str] = field(default_factory=dict)
    """A line under a node's name."""
    marked: frozenset[int] = frozenset()
    """The nodes whose mechanisms shift."""
    focus: int | None = None

    @property
    def is_drawable(self) -> bool:
        return len(self.nodes) <= MAX_NODES and len(self.arrows) <= MAX_EDGES

    def against(self, truth: np.ndarray) -> "Scene":
        unseen, arrows = truth.copy(), []
        for arrow in self.arrows:
            i, j, status = arrow.cause, arrow.effect, "found"
            if arrow.kind not in ("confounded", "lagged"):
                status = "right" if truth[i, j] else "reversed" if truth[j, i] else "extra"
                unseen[i, j] = unseen[j, i] = False
            arrows.append(replace(arrow, status=status))
        return replace(
            self,
            arrows=(
                *arrows,
                *(Arrow(i, j, 0.1, "missing", "missing") for i, j in edges_of(unseen)),
            ),
        )

    def around(self, node: int) -> "Scene":
        ends = [(arrow.cause, arrow.effect) for arrow in self.arrows]
        at = {
            old: new
            for new, old in enumerate(sorted({node}.union(*(e for e in ends if node in e))))
        }
        return Scene(
            tuple(self.nodes[old] for old in at),
            tuple(
                replace(a, cause=at[a.cause], effect=at[a.effect])
                for a in self.arrows
                if {a.cause, a.effect} <= at.keys()
            ),
            {at[old]: note for old, note in self.notes.items() if old in at},
            frozenset(at[old] for old in self.marked if old in at),
            at[node],
        )

    def laid_out(self, sizes: np.ndarray) -> Layout:
        """With a route for each arrow. One that points against the flow is laid out backwards."""
        edges = [(arrow.cause, arrow.effect) for arrow in self.arrows]
        flow = grow_dag(
            np.zeros((len(self.nodes),) * 2, dtype=bool), edges + [e[::-1] for e in edges]
        )
        onward = [edge if flow[edge] else edge[::-1] for edge in edges]
        may_tag = [flow[edge] and a.kind != "confounded" for edge, a in zip(edges, self.arrows)]
        layout = layered(sizes, onward, may_tag)
        return replace(
            layout,
            routes=[
                route if flow[edge] else route[::-1] for edge, route in zip(edges, layout.routes)
            ],
        )
