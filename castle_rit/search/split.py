"""The full score for the concepts that need it, and the quick one for the rest.

Where plain additive noise fits a concept and all its neighbours, no richer mechanism can do better
with those edges turned round. It could only tie, and the simpler account should then win.
"""

from dataclasses import dataclass, replace

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.family import Mechanism
from castle_rit.kernels.arrays import DISCRETE, GIVEN
from castle_rit.search.full import QUICK, FullScore
from castle_rit.search.quick import QuickScore


@dataclass(frozen=True, eq=False)
class SplitScore:
    quick: QuickScore
    full: FullScore
    flexible: np.ndarray

    @classmethod
    def of(cls, design: Design, flexible: np.ndarray) -> SplitScore:
        return cls(QuickScore.of(design), FullScore(design), flexible)

    @property
    def entries(self) -> np.ndarray:
        return np.where(self.flexible[:, None], self.full.entries, self.quick.entries)

    @property
    def design(self) -> Design:
        return self.full.design

    def fit(self, child: int, parents: tuple[int, ...]) -> Mechanism:
        design = self.design
        is_discrete = design.version(GIVEN, child).form == DISCRETE
        if self.flexible[child] or design.blocks[child].levels or is_discrete:
            return self.full.fit(child, parents)
        return self.full.best_of(QUICK, child, parents)

    def check(self) -> None:
        self.full.check()

    def widened(self, more: np.ndarray) -> SplitScore:
        return replace(self, flexible=self.flexible | more)
