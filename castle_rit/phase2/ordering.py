"""A causal order in which each concept has chosen its parents among its predecessors."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy

import numpy as np

from castle_rit.phase2.masks import matrix_of, members, parent_masks
from castle_rit.phase2.score import TIE, Family, LocalScore
from castle_rit.values.knowledge import Constraints


class Ordering:
    def __init__(
        self,
        score: LocalScore,
        constraints: Constraints,
        order: Sequence[int],
        parents: Sequence[int],
    ) -> None:
        self.score, self.constraints = score, constraints
        self.required = parent_masks(constraints.required)
        self._allowed = parent_masks(constraints.allowed)
        self._linked = parent_masks(constraints.linked)
        self.order = list(order)
        self._before = [0] * len(order)
        seen = 0
        for node in order:
            self._before[node], seen = seen, seen | 1 << node
        self.families = [
            self._choose(node, parents[node], self._before[node]) for node in range(len(order))
        ]

    @property
    def cost(self) -> float:
        return sum(family.cost for family in self.families)

    @property
    def parents(self) -> list[int]:
        return [family.parents for family in self.families]

    def dag(self) -> np.ndarray:
        return matrix_of(self.parents)

    def differences(self, other: "Ordering") -> list[int]:
        """The concepts whose parents differ."""
        pairs = enumerate(zip(self.families, other.families))
        return [node for node, (ours, theirs) in pairs if ours.parents != theirs.parents]

    def around(self, other: "Ordering") -> list[int]:
        """The concepts whose parents differ, then those parents."""
        changed, near = self.differences(other), 0
        for node in changed:
            near |= self.families[node].parents ^ other.families[node].parents
        return list(dict.fromkeys(changed + members(near)))

    def rearranged(
        self,
        order: Sequence[int],
        starts: Mapping[int, int] | None = None,
        pin: tuple[int, int] | None = None,
    ) -> "Ordering | None":
        """A copy in another order, or None if that breaks a required edge.

        `starts` gives the parents that some concepts start from. The edge `pin` is required in the
        copy, until `release`.
        """
        other, starts = copy(self), starts or {}
        other.order, other.families = list(order), self.families.copy()
        other._before, other.required = self._before.copy(), self.required.copy()
        if pin:
            other.required[pin[1]] |= 1 << pin[0]
        seen = 0
        for node in order:
            if seen != self._before[node] or node in starts:
                if other.required[node] & ~seen:
                    return None
                other._before[node] = seen
                family = self.families[node]
                moved = seen ^ self._before[node]
                stake = family.parents | family.wanted | other.required[node] | self._linked[node]
                if node in starts or moved & stake:
                    other.families[node] = other._choose(
                        node, starts.get(node, family.parents), seen
                    )
            seen |= 1 << node
        return other

    def release(self, cause: int, effect: int) -> None:
        self.required[effect] &= ~(1 << cause)
        self.families[effect] = self._choose(
            effect, self.families[effect].parents, self._before[effect]
        )

    def settle(self, nodes: Iterable[int]) -> None:
        """Move each of `nodes` to its best position, then whatever those moves disturb."""
        waiting = dict.fromkeys(nodes)
        while waiting:
            node = next(iter(waiting))
            del waiting[node]
            waiting.update(dict.fromkeys(self._relocate(node)))

    def _choose(self, node: int, parents: int, before: int) -> Family:
        forced = (self.required[node] | self._linked[node]) & before
        return self.score.choose(node, parents, before & self._allowed[node], forced)

    def _relocate(self, node: int) -> list[int]:
        """Move one concept to its best position. Returns the concepts that this disturbs."""
        at = self.order.index(node)
        later = self._slide(node, self.order[at + 1 :], forwards=True)
        earlier = self._slide(node, self.order[:at][::-1], forwards=False)
        forwards = later[0] < earlier[0] - TIE
        _, passed, changes = later if forwards else earlier
        if not passed:
            return []
        for other in passed:
            self._before[other] ^= 1 << node
            self._before[node] ^= 1 << other
        self.order.insert(at + (len(passed) if forwards else -len(passed)), self.order.pop(at))
        disturbed = 0
        for other, family in changes.items():
            if family.parents != self.families[other].parents:
                disturbed |= family.parents | self.families[other].parents | 1 << other
            self.families[other] = family
        return members(disturbed)

    def _slide(
        self, node: int, path: list[int], forwards: bool
    ) -> tuple[float, list[int], dict[int, Family]]:
        """The best stop along `path`: its change in cost, the concepts passed, the new families."""
        families, bit = self.families, 1 << node
        own, before, linked = families[node], self._before[node], self._linked[node]
        changes: dict[int, Family] = {}
        best: tuple[float, int, dict[int, Family]] = (0.0, 0, {})
        change = 0.0
        for steps, other in enumerate(path, 1):
            theirs, other_bit = families[other], 1 << other
            before ^= other_bit
            if forwards:
                mine, yours = own.wanted & other_bit, theirs.parents & bit
            else:
                mine, yours = own.parents & other_bit, theirs.wanted & bit
            if not (mine or yours or linked & other_bit):
                continue
            if self.required[other] & bit or self.required[node] & other_bit:
                break
            if mine or linked & other_bit:
                changes[node] = chosen = self._choose(node, own.parents, before)
                change, own = change + chosen.cost - own.cost, chosen
            if yours or linked & other_bit:
                changes[other] = self._choose(other, theirs.parents, self._before[other] ^ bit)
                change += changes[other].cost - theirs.cost
            if change < best[0] - TIE:
                best = (change, steps, changes.copy())
        return best[0], path[: best[1]], best[2]
