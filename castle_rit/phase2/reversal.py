"""The best graph near a given one in which a given edge points the other way."""

from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np

from castle_rit.phase2.masks import mask_of
from castle_rit.phase2.ordering import Ordering
from castle_rit.values.graphs import digraph, reversible_edges


class Reversals:
    """Rivals of one ordering, which must not change while this is in use."""

    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self._dag = ordering.dag()
        self.reversible = reversible_edges(self._dag)
        self._position = {node: at for at, node in enumerate(ordering.order)}

    def rival(self, cause: int, effect: int, repair: bool = True) -> Ordering:
        """An ordering with effect -> cause pinned; `repair` settles the concepts that it upset."""
        ordering, pin = self._ordering, (effect, cause)
        rivals = [ordering.rearranged(order, pin=pin) for order in self._tucks(cause, effect)]
        if self.reversible[cause, effect]:
            rivals.append(ordering.rearranged(*self._equivalent(effect), pin=pin))
        best = min(filter(None, rivals), key=lambda rival: round(rival.cost, 3))
        if repair:
            best.settle(best.around(ordering))
        return best

    def _tucks(self, cause: int, effect: int) -> Iterator[list[int]]:
        """Orders that bring the effect, and some of what stands between, before the cause."""
        order, parents = self._ordering.order, self._ordering.parents
        first, last = self._position[cause], self._position[effect] + 1
        window = order[first + 1 : last]
        descendants = 1 << cause
        for node in window:
            descendants |= bool(parents[node] & descendants) << node
        ancestors = _ancestors(effect, window, parents)
        # The last is always possible: it moves only what required edges tie to the effect.
        choices = [ancestors & ~descendants | 1 << effect, ancestors]
        if any(self._ordering.required):
            choices.append(_ancestors(effect, window, self._ordering.required))
        for moved in dict.fromkeys(choices):
            ahead = [node for node in window if moved >> node & 1]
            behind = [node for node in window if not moved >> node & 1]
            yield order[:first] + ahead + [cause] + behind + order[last:]

    def _equivalent(self, source: int) -> tuple[list[int], dict[int, int]]:
        """The Markov-equivalent graph in which all reversible edges at `source` leave it.

        Maximum cardinality search directs a chordal graph without making a collider.
        """
        dag, visited = self._dag.copy(), []
        counts = {source: 0}
        while counts:
            node = max(counts, key=lambda other: (counts[other], -self._position[other]))
            del counts[node]
            visited.append(node)
            for other in np.flatnonzero(self.reversible[node]).tolist():
                if other not in visited:
                    counts[other] = counts.get(other, 0) + 1
                    dag[node, other], dag[other, node] = True, False
        order = nx.lexicographical_topological_sort(digraph(dag), key=self._position.get)
        return list(order), {node: mask_of(np.flatnonzero(dag[:, node])) for node in visited}


def _ancestors(node: int, window: Sequence[int], parents: Sequence[int]) -> int:
    found = 1 << node
    for other in reversed(window):
        if found >> other & 1:
            found |= parents[other]
    return found & mask_of(window)
