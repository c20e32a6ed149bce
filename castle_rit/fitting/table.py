"""The table: a distribution of the child's levels for each combination of its parents' levels.

Each combination has its own or, where that does not pay, the product of one factor for each parent.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from castle_rit.fitting.discrete import ByLevel
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.kernels.arrays import RANKS
from castle_rit.kernels.tables import tabulate
from castle_rit.models.discrete import Factors, LevelModel, Lookup


class Table(ByLevel):
    """Its charge is the same for all graphs of a Markov equivalence class, so they tie."""

    def __init__(self, family: Family) -> None:
        assert family.block.codes is not None
        self.family, self.codes = family, family.block.codes
        self.cost, self.cells, chances, self._factors = tabulate(
            family.design.handle, family.child, family.members
        )
        self.chances = chances.T

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if family.block.levels and family.is_discrete and (fit := cls(family)).cost < np.inf:
            yield fit

    @cached_property
    def regression(self) -> Regression:  # type: ignore[override]
        return self.family.regression(RANKS, self.family.design.levels[self.family.child])

    def model(self) -> LevelModel:
        blocks = {j: self.family.design.blocks[j] for j in self.family.parents}
        cells = {j: block.level_cells for j, block in blocks.items()}
        sizes = [len(block.levels) for block in blocks.values()]
        margin = np.bincount(self.codes, minlength=len(self.chances)) / len(self.codes)
        if len(self._factors):
            parts = np.split(self._factors.T.copy(), np.cumsum(sizes[:-1]), axis=1)
            return Factors(
                margin, tuple(Lookup({j: cells[j]}, own) for j, own in zip(cells, parts))
            )
        table = np.multiply.outer(margin, np.ones(sizes))
        table[:, *(block.codes for block in blocks.values())] = self.chances[:, self.cells]
        return Lookup(cells, table)
