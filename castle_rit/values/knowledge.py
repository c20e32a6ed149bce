"""Prior knowledge: by name as the user states it, and as matrices for the algorithms."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from castle_rit.values.graphs import digraph, edges_of, grow_dag, strongest_first
from castle_rit.values.names import position_of
from castle_rit.values.stored import Stored

Edge = tuple[Hashable, Hashable]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Boolean (cause, effect) matrices."""

    allowed: np.ndarray
    required: np.ndarray
    linked: np.ndarray
    """Symmetric: pairs that must be adjacent, in either direction."""

    @classmethod
    def none(cls, size: int) -> "Constraints":
        empty = np.zeros((size, size), dtype=bool)
        return cls(~np.eye(size, dtype=bool), empty, empty)

    @classmethod
    def checked(
        cls, required: np.ndarray, forbidden: np.ndarray, linked: np.ndarray, names: Sequence
    ) -> "Constraints":
        """The constraints, or a ValueError that names a contradiction among them."""
        for cause, effect in edges_of((required | linked) & forbidden):
            raise ValueError(
                f"The prior knowledge contradicts itself: {names[cause]!r} -> {names[effect]!r} is "
                "required, and also forbidden or against the tiers. Remove one of the two."
            )
        graph = digraph(required)
        for cycle in nx.simple_cycles(graph):
            path = " -> ".join(repr(names[node]) for node in [*cycle, cycle[0]])
            raise ValueError(f"The required edges form a cycle: {path}. Remove one of them.")
        allowed = ~forbidden & ~np.eye(len(names), dtype=bool)
        for node in np.flatnonzero(required.any(axis=1)):
            allowed[list(nx.descendants(graph, node)), node] = False
        return cls(allowed, required, linked)

    def take(self, nodes: np.ndarray) -> "Constraints":
        cells = np.ix_(nodes, nodes)
        return Constraints(self.allowed[cells], self.required[cells], self.linked[cells])

    def nearest_dag(self, strength: np.ndarray, turn: bool) -> np.ndarray:
        """A DAG that obeys the constraints, with as many of the edges as fit, strongest first.

        With `turn`, an edge that is forbidden or closes a cycle is reversed if that mends it.
        """
        wanted = strongest_first(strength)
        edges = wanted + [(effect, cause) for cause, effect in wanted if turn]
        edges += edges_of(self.linked)
        return grow_dag(self.required, [edge for edge in edges if self.allowed[edge]])

    def settles(self, cause: int, effect: int) -> bool:
        """Whether an edge between the two could only point this way."""
        return not self.allowed[effect, cause]


@dataclass(frozen=True, init=False)
class Knowledge(Stored):
    """What is known before the data is seen, by concept name.

    `required` and `forbidden` hold (cause, effect) pairs. `tiers` holds lists of concepts, earliest
    first: no edge points from a later tier into an earlier one.
    """

    required: tuple[Edge, ...]
    forbidden: tuple[Edge, ...]
    tiers: tuple[tuple[Hashable, ...], ...]

    def __init__(
        self,
        required: Iterable[Edge] | None = None,
        forbidden: Iterable[Edge] | None = None,
        tiers: Iterable[Iterable[Hashable]] | None = None,
    ) -> None:
        for keyword, edges in (("required", required), ("forbidden", forbidden)):
            pairs = _lists(edges, f"{keyword} takes a list of (cause, effect) pairs", length=2)
            object.__setattr__(self, keyword, pairs)
        object.__setattr__(self, "tiers", _lists(tiers, "tiers takes a list of lists of concepts"))

    def constraints(self, names: Sequence[Hashable]) -> Constraints:
        position = position_of(names, "concept", "The prior knowledge")
        required, forbidden, linked = np.zeros((3, len(names), len(names)), dtype=bool)
        for matrix, edges in ((required, self.required), (forbidden, self.forbidden)):
            for cause, effect in edges:
                matrix[position(cause), position(effect)] = True
        tier_of = np.full(len(names), np.nan)
        for tier, members in enumerate(self.tiers):
            for name in members:
                if tier_of[position(name)] < tier:
                    raise ValueError(f"The prior knowledge puts {name!r} in two tiers. Choose one.")
                tier_of[position(name)] = tier
        forbidden |= tier_of[:, None] > tier_of
        return Constraints.checked(required, forbidden, linked, names)


def _lists(items: Iterable | None, expected: str, length: int | None = None) -> tuple[tuple, ...]:
    lists = []
    for item in () if items is None else items:
        is_list = isinstance(item, Iterable) and not isinstance(item, str)
        members = tuple(item) if is_list else ()
        if not is_list or length not in (None, len(members)):
            raise ValueError(f"{expected}, but it holds {item!r}.")
        lists.append(members)
    return tuple(lists)
