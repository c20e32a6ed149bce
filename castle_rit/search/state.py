"""Where a search stands: an ordering, with the score and the climber that it is under."""

from dataclasses import dataclass, replace

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.kernels.moves import Ordering
from castle_rit.search.climb import Graph
from castle_rit.search.climber import Climber
from castle_rit.search.split import SplitScore

# An edge is crowded, and too costly to reverse, if its ends have more parents than this in all.
CROWD = 6


@dataclass(frozen=True, eq=False)
class SearchState:
    score: SplitScore
    climber: Climber
    ordering: Ordering

    @property
    def free(self) -> np.ndarray:
        """The concepts that may have causes."""
        return ~self.climber.constraints.is_given

    def crowded(self) -> np.ndarray:
        """The edges whose reversal would take many costly fits. They keep the quick score's way."""
        dag, flexible = self.ordering.dag(), self.score.flexible
        # A lagged parent counts twice, since a reversal offers it to the other end as well.
        counts = 1 + self.climber.constraints.is_given
        counts[-1] *= not self.score.design.regimes
        parents = counts @ dag
        return dag & (flexible | flexible[:, None]) & (parents + parents[:, None] > CROWD)

    def movable(self) -> np.ndarray:
        """The concepts that can be moved at little cost: no neighbour has the full score."""
        dag, flexible = self.ordering.dag(), self.score.flexible
        return ~flexible & ~(dag | dag.T)[flexible].any(axis=0) & self.free

    def turnable(self, sampled: np.ndarray) -> np.ndarray:
        """The pairs whose direction is worth a fit on all the rows.

        Costly mechanisms keep that of the graph `sampled`, unless it lacks an edge between numbers.
        """
        plain, held = ~self.score.flexible, sampled | self.crowded()
        numbers = self.score.design.is_numeric
        return plain & plain[:, None] | numbers & numbers[:, None] & ~held & ~held.T

    def widened(self, more: np.ndarray, workers: Workers) -> SearchState:
        """With the full score for `more` concepts, which choose their parents again."""
        score = self.score.widened(more & self.free)
        return SearchState(score, self.climber.rescored(score), self.ordering).at(
            self.ordering, workers
        )

    def at(self, ordering: Ordering, workers: Workers) -> SearchState:
        """In the order of an ordering under another score."""
        return replace(self, ordering=self.climber.start(ordering.order, ordering.dag(), workers))


@dataclass(frozen=True, eq=False)
class SearchResult:
    whole: SearchState
    """The best graph for all the rows."""
    sampled: SearchState
    """What the sample of the rows makes of its order."""
    runners_up: list[Graph]
    """Other good graphs that the search passed through."""
    refuted: np.ndarray
    """The edges that were dropped because an experiment on the cause leaves the effect alone."""
