"""Prior knowledge: by name as the user states it, and as matrices for the algorithms."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from types import EllipsisType

import networkx as nx
import numpy as np

from castle_rit._runtime.notices import listing, warn
from castle_rit.values.graphs import digraph, edges_of, grow_dag, strongest_first
from castle_rit.values.names import position_of
from castle_rit.values.sizes import WIDE
from castle_rit.values.stored import State, Stored

NamedEdge = tuple[Hashable, Hashable]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Boolean (cause, effect) matrices."""

    allowed: np.ndarray
    required: np.ndarray
    linked: np.ndarray
    """Symmetric: pairs that must be adjacent, in either direction."""
    later: np.ndarray
    """The edges that are allowed from an earlier time. Tiers only order a single time."""

    @classmethod
    def none(cls, size: int) -> Constraints:
        empty = np.zeros((size, size), dtype=bool)
        return cls(~np.eye(size, dtype=bool), empty, empty, ~empty)

    @classmethod
    def checked(
        cls,
        required: np.ndarray,
        forbidden: np.ndarray,
        linked: np.ndarray,
        names: Sequence,
        later: np.ndarray | None = None,
    ) -> Constraints:
        """The constraints, or a ValueError that names a contradiction among them."""
        if clashes := edges_of((required | linked) & forbidden & ~(linked & ~forbidden.T)):
            cause, effect = clashes[0]
            raise ValueError(
                f"The prior knowledge contradicts itself: {names[cause]!r} -> {names[effect]!r} is "
                "required, and also forbidden or against the tiers. Remove one of the two."
            )
        required = required | linked & forbidden.T
        graph = digraph(required)
        if cycle := next(nx.simple_cycles(graph), None):
            path = " -> ".join(repr(names[node]) for node in [*cycle, cycle[0]])
            raise ValueError(f"The required edges form a cycle: {path}. Remove one of them.")
        same = np.eye(len(names), dtype=bool)
        allowed = ~forbidden & ~same
        for node in np.flatnonzero(required.any(axis=1)):
            allowed[list(nx.descendants(graph, node)), node] = False
        return cls(
            allowed,
            required,
            linked & ~required & ~required.T,
            (~forbidden if later is None else later) | same,
        )

    def take(self, nodes: np.ndarray) -> Constraints:
        cells = np.ix_(nodes, nodes)
        return Constraints(
            self.allowed[cells], self.required[cells], self.linked[cells], self.later[cells]
        )

    def joined(self, other: Constraints, names: Sequence) -> Constraints:
        """Both at once, or a ValueError where they conflict."""
        forbidden, later = ~(self.allowed & other.allowed), self.later & other.later
        return self.checked(
            self.required | other.required, forbidden, self.linked | other.linked, names, later
        )

    def with_given(self, concepts: np.ndarray) -> Constraints:
        """With no edge into those in the mask `concepts`."""
        linked = self.linked & ~concepts & ~concepts[:, None]
        return Constraints(self.allowed & ~concepts, self.required & ~concepts, linked, self.later)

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

    @property
    def is_given(self) -> np.ndarray:
        """The concepts that can have no cause."""
        return self.allowed.sum(axis=0) == 0


@dataclass(frozen=True, init=False, repr=False)
class Knowledge(Stored):
    """What is known before the data is seen, by concept name. It speaks of direct edges.

    Parameters
    ----------
    required, forbidden : list of (cause, effect)
    tiers : list of lists
        Earliest first: no edge points from a later tier into an earlier one. One tier may be `...`,
        which stands for every concept that no other names.
    exogenous : list
        Concepts that have no causes in the table.
    sinks : list
        Concepts that have no effects in the table.
    unlinked : list of lists
        Groups with no edge inside, such as treatments that were randomised apart.
    beliefs : dict
        (a, b) to the chance that an edge between the two, if there is one, points from a to b.
        Clear data overrules a belief, and never the rest.

    `one | other` holds both, and keeps `other`'s belief where both have one.

    Examples
    --------
    >>> from castle_rit import Knowledge, NotearsRIT, datasets
    >>> model = NotearsRIT(priori_knowledge=Knowledge(exogenous=["rain"], tiers=[..., ["slips"]]))
    >>> model.learn(datasets.simulate_lawn()[0])
    >>> model.result.edges["direction"].tolist()
    ['known', 'decided', 'known']
    """

    required: tuple[NamedEdge, ...]
    forbidden: tuple[NamedEdge, ...]
    tiers: tuple[tuple[Hashable, ...], ...]
    exogenous: tuple[Hashable, ...]
    sinks: tuple[Hashable, ...]
    unlinked: tuple[tuple[Hashable, ...], ...]
    beliefs: Mapping[NamedEdge, float]

    def __init__(
        self,
        required: Iterable[NamedEdge] | None = None,
        forbidden: Iterable[NamedEdge] | None = None,
        tiers: Iterable[Iterable[Hashable] | EllipsisType] | None = None,
        *,
        exogenous: Iterable[Hashable] | None = None,
        sinks: Iterable[Hashable] | None = None,
        unlinked: Iterable[Iterable[Hashable]] | None = None,
        beliefs: Mapping[NamedEdge, float] | None = None,
    ) -> None:
        groups = list(() if unlinked is None else unlinked)
        vars(self).update(
            required=_lists(required, "required takes a list of (cause, effect) pairs", 2),
            forbidden=_lists(forbidden, "forbidden takes a list of (cause, effect) pairs", 2),
            tiers=_lists(
                ([...] if tier is ... else tier for tier in (() if tiers is None else tiers)),
                "tiers takes a list of lists of concepts",
            ),
            exogenous=_names(exogenous),
            sinks=_names(sinks),
            unlinked=_lists(
                groups if any(map(_is_list, groups)) or not groups else [groups],
                "unlinked takes a list of lists of concepts",
            ),
            beliefs=_checked_beliefs(beliefs),
        )
        if sum(tier.count(...) for tier in self.tiers) > 1:
            raise ValueError("Only one tier may be ..., which stands for all the other concepts.")
        if len(named := [tier for tier in self.tiers if tier]) == 1:
            members = [name for name in named[0] if name is not ...]
            warn(
                "A single tier constrains nothing, since a concept in no tier is free. If nothing "
                f"else causes {listing(members) or 'some concepts'}, write tiers=[{members}, ...] "
                f"or exogenous={members}."
            )
        for group in self.unlinked:
            if len(set(group)) < 2:
                warn(
                    f"The unlinked group {list(group)} constrains nothing. Put all its members in "
                    "one list, as in unlinked=[['a', 'b']]."
                )

    def __or__(self, other: Knowledge) -> Knowledge:
        if not isinstance(other, Knowledge):
            return NotImplemented
        if self.tiers and other.tiers and self.tiers != other.tiers:
            raise ValueError("Both have tiers, which cannot be joined. Write them as one list.")
        lists = "required", "forbidden", "exogenous", "sinks", "unlinked"
        kept = {pair: p for pair, p in self.beliefs.items() if pair[::-1] not in other.beliefs}
        return Knowledge(
            tiers=self.tiers or other.tiers,
            beliefs=kept | dict(other.beliefs),
            **{name: dict.fromkeys(getattr(self, name) + getattr(other, name)) for name in lists},
        )

    def __repr__(self) -> str:
        """As it would be typed, but for a long list of beliefs."""
        shown = {name: repr([*own]) for name, own in vars(self).items() if own}
        if "tiers" in shown:
            tiers = ("..." if tier == (...,) else repr([*tier]) for tier in self.tiers)
            shown["tiers"] = f"[{', '.join(tiers)}]"
        if count := len(self.beliefs):
            shown["beliefs"] = repr(dict(self.beliefs)) if count <= WIDE else f"<{count:,} pairs>"
        return f"Knowledge({', '.join(f'{name}={text}' for name, text in shown.items())})"

    def constraints(self, names: Sequence[Hashable]) -> Constraints:
        """The knowledge as matrices over `names`."""
        position = position_of(names, "concept", "The prior knowledge")
        required, forbidden, linked = np.zeros((3, len(names), len(names)), dtype=bool)
        for matrix, edges in ((required, self.required), (forbidden, self.forbidden)):
            for cause, effect in edges:
                matrix[position(cause), position(effect)] = True
        forbidden[:, [*map(position, self.exogenous)]] = True
        forbidden[[*map(position, self.sinks)]] = True
        for group in self.unlinked:
            forbidden[np.ix_(*[[*map(position, group)]] * 2)] = True
        tier_of, rest = np.full(len(names), np.nan), np.nan
        for tier, members in enumerate(self.tiers):
            for name in members:
                if name is ...:
                    rest = tier
                elif tier_of[position(name)] < tier:
                    raise ValueError(f"The prior knowledge puts {name!r} in two tiers. Choose one.")
                else:
                    tier_of[position(name)] = tier
        tier_of[np.isnan(tier_of)] = rest
        return Constraints.checked(
            required, forbidden | (tier_of[:, None] > tier_of), linked, names, ~forbidden
        )

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        new: dict[int, State] = {
            2: dict.fromkeys(["exogenous", "sinks", "unlinked"], ()),
            3: {"beliefs": frozendict()},
        }
        return state | new.get(target, {})


def _checked_beliefs(beliefs: object) -> Mapping[NamedEdge, float]:
    if not isinstance(beliefs, Mapping | None):
        raise TypeError("beliefs takes a dict from (cause, effect) to a chance.")
    for pair, chance in (beliefs := beliefs or {}).items():
        if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] == pair[1]:
            raise ValueError(f"beliefs takes pairs of two concepts as its keys, not {pair!r}.")
        if not (isinstance(chance, Real) and 0 < float(chance) < 1):
            raise ValueError(
                f"The belief in {pair!r} must lie between 0 and 1, not {chance!r}. For a "
                "certainty, use forbidden or tiers."
            )
        if abs(chance + beliefs.get(pair[::-1], 1 - chance) - 1) > 1e-6:
            raise ValueError(f"The beliefs in {pair!r} and its reverse must add up to 1.")
    return frozendict(beliefs)


def _is_list(item: object) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str)


def _names(items: object) -> tuple:
    return () if items is None else tuple(items) if _is_list(items) else (items,)  # type: ignore[arg-type]


def _lists(items: Iterable | None, expected: str, length: int | None = None) -> tuple[tuple, ...]:
    lists = []
    for item in () if items is None else items:
        members = tuple(item) if _is_list(item) else ()
        if not _is_list(item) or length not in (None, len(members)):
            raise ValueError(f"{expected}, but it holds {item!r}.")
        lists.append(members)
    return tuple(lists)
