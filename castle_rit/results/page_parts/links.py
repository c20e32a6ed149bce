"""Every link on the page: the graph's edges, hidden causes and lags, and the possible edges."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np

from castle_rit.plotting.lettering import percent
from castle_rit.plotting.scene import Arrow, Kind
from castle_rit.results.drawing import arrows_of
from castle_rit.results.page_parts.markup import Markup, bold, counted, html
from castle_rit.results.record import Record
from castle_rit.values.graphs import edges_of

# A pair that the graph leaves apart is on the page if its chance of an edge is at least this.
POSSIBLE = 0.1
DIRECTIONS: dict[Kind, str] = {
    "decided": "direction shown by the data",
    "known": "direction given by the analyst",
    "believed": "direction rests on the analyst's beliefs",
    "undecided": "direction open",
    "lagged": "after a lag in time",
    "confounded": "a hidden cause drives both",
    "possible": "possible, but left out",
}


@dataclass(frozen=True)
class Link:
    key: int
    """What its arrows and rows have in common."""
    cause: Hashable
    effect: Hashable
    arrow: Arrow
    """Its probability is that of a link either way, so an open direction does not lower it."""
    forward: float
    """The chance of a link that points this way."""
    row: Any
    """Of the result's tables, or None."""

    @property
    def is_edge(self) -> bool:
        """Whether the graph has it as an edge, within one time or from an earlier one."""
        return self.arrow.kind not in ("confounded", "possible")

    @property
    def chance(self) -> str:
        return "not rated" if isnan(self.arrow.probability) else percent(self.arrow.probability)

    @property
    def when(self) -> str:
        return f", {counted(self.row.lag, 'step')} later" if self.arrow.kind == "lagged" else ""

    @property
    def direction(self) -> str:
        words = DIRECTIONS[self.arrow.kind]
        if self.arrow.kind in ("undecided", "believed", "possible") and not isnan(self.forward):
            words += f" ({percent(self.forward / self.arrow.probability)} this way)"
        return words

    @property
    def ends(self) -> Markup:
        mark = "↔" if self.arrow.kind == "confounded" else "→"
        return html(t"{bold(self.cause)} {mark} {bold(self.effect)}{self.when}")

    @property
    def tooltip(self) -> str:
        mark = "↔" if self.arrow.kind == "confounded" else "→"
        ends = f"{self.cause} {mark} {self.effect}{self.when}"
        return f"{ends}: chance {self.chance}, {self.direction}"


def links_of(result: Record) -> list[Link]:
    """The strongest first."""
    found = sorted(arrows_of(result), key=lambda both: -both[0].weight)
    chances = np.asarray(result.probability_matrix)
    adjacency, apart = chances + chances.T, np.ones(chances.shape, dtype=bool)
    for arrow, _ in found:
        apart[arrow.cause, arrow.effect] &= arrow.kind == "lagged"
    likelier = (chances > chances.T) | np.triu(chances == chances.T)
    possible = edges_of(likelier & (adjacency >= POSSIBLE) & apart & apart.T)
    for i, j in sorted(possible, key=lambda edge: -adjacency[edge]):
        found.append((Arrow(i, j, 0, "possible", probability=chances[i, j]), None))
    links = []
    for key, (arrow, row) in enumerate(found):
        i, j, forward = arrow.cause, arrow.effect, arrow.probability
        if arrow.kind not in ("lagged", "confounded"):
            arrow = replace(arrow, probability=min(adjacency[i, j], 1))
        links.append(Link(key, result.nodes[i], result.nodes[j], arrow, forward, row))
    return links
