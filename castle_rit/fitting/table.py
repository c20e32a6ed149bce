"""The table: a distribution of the child's levels for each combination of its parents' levels.

Each combination has its own or, where that does not pay, the product of one factor for each parent.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from castle_rit.features.design import Inputs
from castle_rit.fitting.discrete import Discrete, levels_in
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.kernels.arrays import RANKS
from castle_rit.kernels.tables import tabulate


class Table(Discrete):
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

    def chances_at(self, inputs: Inputs) -> np.ndarray:
        blocks = [self.family.design.blocks[j] for j in self.family.parents]
        codes = [levels_in(block, inputs[j]) for block, j in zip(blocks, self.family.parents)]
        sizes = [len(block.levels) for block in blocks]
        margin = np.bincount(self.codes, minlength=len(self.chances))
        if len(self._factors):
            firsts = np.cumsum([0, *sizes[:-1]])
            odds = margin * np.prod(self._factors[codes + firsts[:, None]], axis=0)
            return odds.T / odds.sum(axis=1)
        table = np.tile(margin[:, None] / len(self.codes), np.prod(sizes))
        examples = np.empty(self.chances.shape[1], np.int64)
        examples[self.cells] = np.arange(len(self.cells))
        table[
            :, np.ravel_multi_index([np.asarray(block.codes)[examples] for block in blocks], sizes)
        ] = self.chances
        return table[:, np.ravel_multi_index(codes, sizes)]
