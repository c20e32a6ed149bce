"""`Climber`: the moves of the search, each a pure function from one ordering to another."""

import threading
from collections.abc import Sequence

import numpy as np

from castle_rit._runtime.threads import ALONE, Workers
from castle_rit.kernels.families import FREE, LINKED, REQUIRED, Workspace
from castle_rit.kernels.marks import PARENT
from castle_rit.kernels.moves import Ordering, rearrange, settle, tuck
from castle_rit.search.score import Score
from castle_rit.values.graphs import reversible_edges
from castle_rit.values.knowledge import Constraints

# A perturbation reorders this many connected concepts: enough to turn a collider and more.
PERTURBED = (4, 15)


class Climber:
    def __init__(
        self, score: Score, constraints: Constraints, shared: Workspace | None = None
    ) -> None:
        self.score, self.constraints = score, constraints
        self.size = len(constraints.allowed)
        self._required = np.ascontiguousarray(PARENT * constraints.required.T, np.int8)
        self._has_required = bool(self._required.any())
        self._shared = shared or Workspace.of(score.entries, _rules(constraints))
        self._given = constraints.is_given
        self._local = threading.local()
        self._classes: tuple[Ordering, np.ndarray] | None = None

    def rescored(self, score: Score) -> Climber:
        """For a score on the same data: the children whose function stays keep their cache."""
        return Climber(score, self.constraints, self._shared._replace(entries=score.entries))

    def reversible(self, ordering: Ordering) -> np.ndarray:
        """The edges that the ordering's equivalence class leaves open."""
        if (known := self._classes) is None or known[0] is not ordering:
            edges = reversible_edges(ordering.dag(), ordering.order, self._given)
            self._classes = known = ordering, edges
        return known[1]

    def start(
        self, order: Sequence[int] | np.ndarray, dag: np.ndarray, workers: Workers = ALONE
    ) -> Ordering:
        """Each concept chooses its parents, beginning with those in `dag`."""
        positions = np.array(order, dtype=np.int64)
        marks = np.ascontiguousarray(PARENT * dag.T, np.int8)
        state = Ordering(positions, 2 * np.argsort(positions), marks, np.zeros(self.size))

        def choose(child: int) -> None:  # it writes only its own row, so threads share the state
            rearrange(self._work, state, positions, (np.arange(self.size) == child).astype(np.int8))

        list(workers.map(choose, positions[::-1].tolist(), "search"))
        return self._checked(state)

    def settled(self, ordering: Ordering, node: int, movable: np.ndarray) -> Ordering:
        """With `node`, and those in the mask `movable` that it disturbs, at their best places."""
        state, waiting = ordering.copy(), np.zeros(self.size, np.int8)
        waiting[node] = 1
        settle(self._work, state, waiting, ordering.order[movable[ordering.order]])
        return self._checked(state)

    def perturbed(self, ordering: Ordering, centre: int, seed: int) -> Ordering:
        """With a small connected group shuffled, and the damage repaired."""
        rng, marks = np.random.default_rng(seed), ordering.marks
        draws = rng.random((rng.integers(*PERTURBED), 2)).tolist()
        group = [centre]
        for which, neighbour in draws:
            node = group[int(which * len(group))]
            adjacent = np.minimum(marks[node], marks[:, node]) < 0
            near = np.flatnonzero(adjacent & ~self._given).tolist()
            if fresh := [other for other in near if other not in group]:
                group.append(fresh[int(neighbour * len(fresh))])
        order = ordering.order.copy()
        order[ordering.rank[group] // 2] = rng.permutation(group)
        state, touched = ordering.copy(), np.zeros(self.size, np.int8)
        if rearrange(self._work, state, order, touched):
            settle(self._work, state, touched, rng.permutation(np.flatnonzero(~self._given)))
        return self._checked(state)

    def offered(self, ordering: Ordering, child: int, causes: Sequence[int]) -> Ordering:
        """With `causes` moved before `child`, which takes them all and then chooses again."""
        state, touched = ordering.copy(), np.zeros(self.size, np.int8)
        for cause in causes:
            if state.rank[cause] > state.rank[child]:
                rearrange(self._work, state, tuck(state, state.marks, child, cause, True), touched)
        state.marks[child, causes], touched[child] = PARENT, 1
        rearrange(self._work, state, state.order, touched)
        return self._checked(state)

    def reversed(
        self,
        ordering: Ordering,
        edge: tuple[int, int],
        movable: np.ndarray,
        release: bool = False,
        reach: float = np.inf,
    ) -> Ordering:
        """The best ordering nearby in which `edge` points the other way.

        Those in the mask `movable` that the reversal upset are settled, unless it has cost more
        than `reach`. `release` then lets the reversed edge go.
        """
        (cause, effect), work, reversible = edge, self._work, self.reversible(ordering)
        orders = [tuck(ordering, ordering.marks, cause, effect, whole) for whole in (False, True)]
        if self._has_required:  # always possible: it moves only the effect's required ancestors
            orders.append(tuck(ordering, self._required, cause, effect, True))
        if reversible[edge] and self.constraints.allowed[effect, cause]:
            orders.append(_leaving(effect, ordering, reversible))
        rule, work.rules[edge] = work.rules[edge], REQUIRED
        rivals = []
        for order in {order.tobytes(): order for order in orders}.values():
            state, touched = ordering.copy(), np.zeros(self.size, np.int8)
            if rearrange(work, state, order, touched):
                rivals.append((state, touched))
        best, touched = min(rivals, key=lambda rival: round(rival[0].cost, 3))
        if best.cost < ordering.cost + reach:
            settle(work, best, touched, ordering.order[movable[ordering.order]])
        work.rules[edge] = rule
        if release:
            touched[:] = 0
            touched[cause] = 1
            rearrange(work, best, best.order, touched)
        return self._checked(best)

    @property
    def _work(self) -> Workspace:
        if not hasattr(self._local, "work"):
            self._local.work = self._shared.for_thread()
        return self._local.work

    def _checked(self, state: Ordering) -> Ordering:
        self.score.check()
        if state.cost > -np.inf:
            return state
        if np.isneginf(state.costs).any():  # ctypes drops an interrupt as a callback begins
            raise KeyboardInterrupt
        raise FloatingPointError("A mechanism's cost is not a number. Please report this table.")


def _rules(constraints: Constraints) -> np.ndarray:
    rules = np.where(constraints.linked, LINKED, FREE) * constraints.allowed
    return np.where(constraints.required, REQUIRED, rules).T


def _leaving(source: int, ordering: Ordering, reversible: np.ndarray) -> np.ndarray:
    """An order of the Markov-equivalent graph in which all reversible edges at `source` leave it.

    Maximum cardinality search directs a chordal graph without making a collider.
    """
    visited, counts = list[int](), {source: 0}
    while counts:
        node = max(counts, key=lambda other: (counts[other], -ordering.rank[other]))
        del counts[node]
        visited.append(node)
        for other in reversible[node].nonzero()[0].tolist():
            if other not in visited:
                counts[other] = counts.get(other, 0) + 1
    places = ordering.rank[visited] // 2
    rest, first = np.delete(ordering.order, places), places.min()
    return np.concatenate([rest[:first], visited, rest[first:]])
