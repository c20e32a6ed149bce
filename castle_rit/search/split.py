"""The full score for the concepts that need it, and the quick one for the rest.

Where plain additive noise fits a concept and all its neighbours, no richer mechanism can do better
with those edges turned round. It could only tie, and the simpler account should then win.
"""

from dataclasses import dataclass, replace

import numpy as np

from castle_rit._runtime.threads import Workers
from castle_rit.features.design import Design
from castle_rit.features.versions import is_stepped
from castle_rit.fitting.family import Mechanism
from castle_rit.kernels.arrays import DISCRETE, GIVEN
from castle_rit.kernels.families import TRIES
from castle_rit.kernels.marks import TIE
from castle_rit.kernels.moves import Ordering
from castle_rit.search.full import QUICK, FullScore
from castle_rit.search.quick import QuickScore


@dataclass(frozen=True, eq=False)
class SplitScore:
    quick: QuickScore
    full: FullScore
    flexible: np.ndarray

    @classmethod
    def of(cls, design: Design, flexible: np.ndarray) -> "SplitScore":
        return cls(QuickScore.of(design), FullScore(design), flexible)

    @property
    def entries(self) -> np.ndarray:
        return np.where(self.flexible[:, None], self.full.entries, self.quick.entries)

    @property
    def design(self) -> Design:
        return self.full.design

    def fit(self, child: int, parents: tuple[int, ...]) -> Mechanism:
        design = self.design
        is_discrete = design.versions[design.views[GIVEN, child]].form == DISCRETE
        if self.flexible[child] or design.blocks[child].levels or is_discrete:
            return self.full.fit(child, parents)
        return self.full.best_of(QUICK, child, parents)

    def check(self) -> None:
        self.full.check()

    def widened(self, more: np.ndarray) -> "SplitScore":
        return replace(self, flexible=self.flexible | more)


def needing_more(
    full: FullScore, ordering: Ordering, nodes: np.ndarray, workers: Workers
) -> np.ndarray:
    """Those of `nodes` that the quick score misjudges, with the concepts that their edges reach."""
    design, dag = full.design, ordering.dag()

    def reached(child: int) -> list[int]:
        block, parents = design.blocks[child], ordering.parents(child)
        family = [child, *parents, *dag[child].nonzero()[0]]
        if block.kind == "categorical":
            return [] if design.is_label[family].all() else family
        if block.kind not in ("numeric", "vector") or (
            block.is_scalar and is_stepped(design.versions[design.views[GIVEN, child]])
        ):
            return family
        cost, marks = full.cost(child, parents), full.marks(child, parents)
        if cost < ordering.costs[child] - TIE:
            return family
        # Only what least squares has not offered already.
        new = np.flatnonzero((marks > 0) & (ordering.marks[child] == 0))
        steps = [[j] for j in new[np.argsort(-marks[new], kind="stable")][:TRIES].tolist()]
        # A vector's axes are arbitrary, so a curve along one direction of it is not additive in
        # them, and the additive search may have turned that edge round.
        steps += [
            [j] for j in dag[child].nonzero()[0].tolist() if design.blocks[j].kind == "vector"
        ]
        for step in steps:
            wider = tuple(sorted({*parents, *step}))
            if full.cost(child, wider) < cost - TIE:
                if not full.fit(child, wider).is_quick:
                    return family + step
                if (ordering.marks[child, step] == 0).all():
                    return [child]
        return []

    wanted = np.zeros(len(nodes), dtype=bool)
    for found in workers.map(reached, nodes.nonzero()[0].tolist(), "search"):
        wanted[found] = True
    return wanted
