"""An additive mechanism whose noise has its own spread and shape at each level of one parent.

A logit can write that law backwards, so without it a treatment would look like its
outcome's effect.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from castle_rit.features.design import NO_ROWS, Inputs
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.kernels.entropy import entropy

# Levels with fewer rows than this share one noise: a variance of fewer is mostly chance.
GROUP_ROWS = 20


class Grouped(Additive):
    def __init__(self, base: Additive, groups: list[np.ndarray]) -> None:
        charge = base.fitted.charge + 2 * base.family.parameter * (len(groups) - 1)
        super().__init__(base.family, base.fitted._replace(charge=charge))
        self._base, self._groups = base, groups
        self.costs = sum(self._entropy(rows, NO_ROWS) for rows in groups), base.costs[1]

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if not isinstance(best, Additive) or len(best.errors) > 1:
            return
        design = family.design
        for parent in family.parents:
            codes, given = design.blocks[parent].codes, design.views[0, parent]
            if codes is None and given in design.states:
                codes = design.codes(design.states[given])
            if codes is not None and len(groups := _groups(codes[best.rows])) > 1:
                yield cls(best, groups)

    def locations(self, inputs: Inputs) -> np.ndarray:
        return self._base.locations(inputs)

    def influence(self) -> np.ndarray:
        slopes = np.empty(self.errors.shape[1])
        for rows in self._groups:
            part = np.empty(len(rows))
            entropy(self.errors[0, rows], self.step, self.copies, NO_ROWS, part)
            slopes[rows] = part
        return self._on_all_rows(slopes[None])

    @cached_property
    def _noise(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        losses, spreads = np.empty((2, self.errors.shape[1]))
        for rows in self._groups:
            part = np.zeros(len(rows))
            self._entropy(rows, part)
            losses[rows], spreads[rows] = part, self.errors[0, rows].std() + self.step + 1e-12
        return losses, self.errors, spreads

    def _entropy(self, rows: np.ndarray, losses: np.ndarray) -> float:
        return entropy(self.errors[0, rows], self.step, self.copies, losses, NO_ROWS)


def _groups(codes: np.ndarray) -> list[np.ndarray]:
    """The rows of each level. The small levels go together, or with the largest if they are few."""
    counts = np.bincount(codes)
    small = counts < GROUP_ROWS
    shared = np.argmax(small) if counts[small].sum() >= GROUP_ROWS else np.argmax(counts)
    merged = np.where(small, shared, np.arange(len(counts))).astype(np.uint16)[codes]
    ends = np.cumsum(np.bincount(merged))
    return [rows for rows in np.split(np.argsort(merged, kind="stable"), ends[:-1]) if len(rows)]
