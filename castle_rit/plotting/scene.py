"""What a picture of a graph shows, whatever draws it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import isnan, nan
from typing import Literal

import numpy as np

from castle_rit.plotting.layout import GAP, Layout, layered
from castle_rit.plotting.lettering import percent, whole, width_of
from castle_rit.values.graphs import edges_of, grow_dag

MAX_NODES = 300
MAX_EDGES = 1000
# In points: the text in a box, and on an arrow.
FONT_SIZE = 10.0
LABEL_SIZE = 8.0

type Kind = Literal[
    "decided", "known", "believed", "undecided", "confounded", "lagged", "possible", "missing"
]


@dataclass(frozen=True)
class Arrow:
    cause: int
    effect: int
    weight: float
    """From 0 to 1."""
    kind: Kind = "decided"
    status: str = "found"
    """"positive" or "negative" for a signed slope; against a truth, how it differs."""
    probability: float = nan
    label: str = ""
    poor_fit: bool = False

    @property
    def text(self) -> str:
        chance = "" if isnan(self.probability) else percent(self.probability)
        return ": ".join(filter(None, [self.label, chance]))

    @property
    def is_double(self) -> bool:
        """A double line marks a direction that rests on the user's word."""
        return self.kind in ("known", "believed")

    @property
    def width(self) -> float:
        return 1 + 2 * self.weight + 1.5 * self.is_double

    def outline(self, route: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """The control points of cubic curves along `route`, and each head's corners."""
        route, heads = route.copy(), []
        heading, wing = np.sign(route[-1, 0] - route[0, 0]), np.array([0, 2 + self.width / 2])
        for end, way in [(-1, heading), (0, -heading)][: 1 + (self.kind == "confounded")]:
            tip = route[end].copy()
            route[end, 0] -= way * 2 * wing[1]
            heads.append(np.array([tip, route[end] + wing, route[end] - wing]))
        points = [route[0]]
        for before, after in pairwise(route):
            middle = (before[0] + after[0]) / 2
            points += [(middle, before[1]), (middle, after[1]), after]
        return np.array(points), heads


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

    @property
    def texts(self) -> list[str]:
        """What each node's box holds."""
        notes = {j: f"\n({whole(note)})" for j, note in self.notes.items()}
        return [whole(name) + notes.get(j, "") for j, name in enumerate(self.nodes)]

    def against(self, truth: np.ndarray) -> Scene:
        unseen, arrows = truth.copy(), []
        for arrow in self.arrows:
            i, j, status = arrow.cause, arrow.effect, "found"
            if arrow.kind not in ("confounded", "lagged"):
                status = "right" if truth[i, j] else "reversed" if truth[j, i] else "extra"
                unseen[i, j] = unseen[j, i] = False
            arrows.append(replace(arrow, status=status))
        arrows += [Arrow(i, j, 0.1, "missing", "missing") for i, j in edges_of(unseen)]
        return replace(self, arrows=tuple(arrows))

    def around(self, node: int) -> Scene:
        ends = [(arrow.cause, arrow.effect) for arrow in self.arrows]
        near = {node}.union(*(pair for pair in ends if node in pair))
        at = {old: new for new, old in enumerate(sorted(near))}
        among = [arrow for arrow in self.arrows if {arrow.cause, arrow.effect} <= near]
        return Scene(
            tuple(self.nodes[old] for old in at),
            tuple(replace(a, cause=at[a.cause], effect=at[a.effect]) for a in among),
            {at[old]: note for old, note in self.notes.items() if old in at},
            frozenset(at[old] for old in self.marked if old in at),
            at[node],
        )

    def laid_out(self, sizes: np.ndarray) -> tuple[Layout, list[np.ndarray]]:
        """The layout for `texts` of these sizes, and the middle of each arrow's text.

        An arrow that points against the flow is laid out backwards. Texts lie on the level stretch
        behind each head, where no edges cross.
        """
        edges = [(arrow.cause, arrow.effect) for arrow in self.arrows]
        flow = grow_dag(np.zeros((len(sizes),) * 2, dtype=bool), edges + [e[::-1] for e in edges])
        ways = np.array([1 if flow[edge] else -1 for edge in edges], int)
        widths = LABEL_SIZE * np.array([width_of(arrow.text) for arrow in self.arrows])
        layout = layered(
            sizes,
            [edge if flow[edge] else edge[::-1] for edge in edges],
            [flow[edge] and a.kind != "confounded" for edge, a in zip(edges, self.arrows)],
            [GAP + widths[ways == way].max(initial=0) for way in (-1, 1)],
        )
        routes = [route[::way] for route, way in zip(layout.routes, ways)]
        places = [route[-1] - (back, 0) for route, back in zip(routes, ways * (GAP + widths / 2))]
        return replace(layout, routes=routes), places
