"""The table: one distribution of the child's levels for each combination of its parents' levels."""

from collections.abc import Iterator
from functools import cached_property
from math import prod

import numpy as np
from scipy.special import xlogy

from castle_rit.mechanisms.design import Inputs
from castle_rit.mechanisms.discrete import Discrete, levels_in
from castle_rit.mechanisms.family import Family, Mechanism, Regression
from castle_rit.mechanisms.scales import RANKS


class Table(Discrete):
    """Its charge is the same for all graphs of a Markov equivalence class, so they tie."""

    def __init__(self, family: Family, cells: int) -> None:
        self.family, design, block = family, family.design, family.block
        assert block.codes is not None
        self.codes, levels = block.codes, len(block.levels)
        self.cells = self._cells({j: design.blocks[j].codes for j in family.parents})
        counts = np.bincount(self.codes * cells + self.cells, minlength=levels * cells)
        counts = counts.reshape(levels, cells)
        totals, margin = counts.sum(axis=0), counts.sum(axis=1)
        self.chances = np.where(
            totals, counts / np.maximum(totals, 1), margin[:, None] / design.rows
        )
        gain = xlogy(counts, self.chances).sum() - xlogy(margin, margin / design.rows).sum()
        sizes = [len(design.blocks[j].levels) - 1 for j in family.parents]
        interactions = (levels - 1) * (cells - 1 - sum(sizes))
        charge = family.edge_charges([size * (levels - 1) for size in sizes])
        self.cost = charge + design.parameter * interactions - gain

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        cells = prod(len(family.design.blocks[j].levels) for j in family.parents)
        if family.block.levels and 0 < cells <= family.design.rows:
            yield cls(family, cells)

    @cached_property
    def regression(self) -> Regression:  # type: ignore[override]
        return self.family.regression(RANKS, self.family.design.levels[self.family.child])

    def chances_at(self, inputs: Inputs) -> np.ndarray:
        blocks = self.family.design.blocks
        return self.chances[:, self._cells({j: levels_in(blocks[j], inputs[j]) for j in inputs})]

    def _cells(self, codes: dict) -> np.ndarray:
        first, *others = self.family.parents
        cells = codes[first]
        for j in others:
            cells = cells * len(self.family.design.blocks[j].levels) + codes[j]
        return cells
