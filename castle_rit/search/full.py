"""The score that decides: each family costs what its cheapest mechanism does."""

from functools import lru_cache, partial
from typing import Protocol

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism, cheaper_fits
from castle_rit.fitting.flags import Flags
from castle_rit.fitting.grouped import Grouped
from castle_rit.fitting.joint import Joint
from castle_rit.fitting.logit import Logit
from castle_rit.fitting.probit import Probit
from castle_rit.fitting.products import Products
from castle_rit.fitting.shifted import Shifted, ShiftedInteractions
from castle_rit.fitting.table import Table
from castle_rit.search.score import PythonScore
from castle_rit.search.suggestions import suggested_marks
from castle_rit.values.sizes import WORKING_CELLS

MECHANISMS: tuple[type[Mechanism], ...] = (
    Additive,
    Products,
    Joint,
    Grouped,
    Shifted,
    ShiftedInteractions,
    Probit,
    Table,
    Logit,
    Flags,
)
QUICK = tuple(mechanism for mechanism in MECHANISMS if mechanism.is_quick)


class Fitter(Protocol):
    """What the evidence asks of a score."""

    @property
    def design(self) -> Design: ...

    def fit(self, child: int, parents: tuple[int, ...]) -> Mechanism: ...


def losses(score: Fitter, child: int, parents: tuple[int, ...]) -> np.ndarray:
    return score.fit(child, parents).losses() if parents else np.zeros(score.design.rows)


class FullScore(PythonScore):
    """Residuals are mutually independent exactly when the sum of their entropies is least, so the
    graph with the lowest total cost is the one that RIT's criterion prefers.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(len(design.blocks))
        self.design = design
        self._costs: dict[tuple[int, tuple[int, ...]], float] = {}
        self._marks: dict[tuple[int, tuple[int, ...]], np.ndarray] = {}
        self.best_of = lru_cache(max(2, WORKING_CELLS // design.rows))(partial(_best_fit, design))

    def fit(self, child: int, parents: tuple[int, ...]) -> Mechanism:
        return self.best_of(MECHANISMS, child, parents)

    def cost(self, child: int, parents: tuple[int, ...]) -> float:
        if (child, parents) not in self._costs:
            self._costs[child, parents] = self.fit(child, parents).cost if parents else 0.0
        return self._costs[child, parents]

    def marks(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        if (child, parents) not in self._marks:
            fit = self.fit(child, parents) if parents else None
            self._marks[child, parents] = suggested_marks(self.design, child, fit)
        return self._marks[child, parents]


def _best_fit(
    design: Design, mechanisms: tuple[type[Mechanism], ...], child: int, parents: tuple[int, ...]
) -> Mechanism:
    *_, best = cheaper_fits(Family(design, child, parents), mechanisms)
    return best
