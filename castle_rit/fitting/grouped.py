"""An additive mechanism whose noise has its own spread and shape at each level of one parent.

A logit can write that law backwards, so without it a treatment would look like its
outcome's effect.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from castle_rit.features.design import NO_ROWS
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.fitting.roots import noise_of
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.entropy import entropy
from castle_rit.models.continuous import Continuous
from castle_rit.models.regressions import Grouping

# Levels with fewer rows than this share one noise: a variance of fewer is mostly chance.
GROUP_ROWS = 20


class Grouped(Additive):
    is_quick = is_plain = False

    def __init__(self, base: Additive, parent: int, codes: np.ndarray, merged: np.ndarray) -> None:
        """`merged` is the group of each of the parent's `codes`."""
        ends = np.cumsum(np.bincount(own := merged[codes]))
        groups = np.split(np.argsort(own, kind="stable"), ends[:-1])
        charge = base.fitted.charge + 2 * base.family.parameter * (len(groups) - 1)
        super().__init__(base.family, base.fitted._replace(charge=charge))
        self._base, self._groups, self._parent, self._merged = base, groups, parent, merged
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
            if codes is not None and (merged := _merged(codes[best.rows], codes.max() + 1)).any():
                yield cls(best, parent, codes[best.rows], merged)

    def bulk(self) -> Continuous:
        design, block = self.family.design, self.family.design.blocks[self._parent]
        if block.codes is None:
            given = design.views[GIVEN, self._parent]
            levels, groups = design.versions[given].axes[0].scale, design.state_codes(given)
            grouping = Grouping(self._parent, levels, self._merged[groups])
        else:
            groups = np.pad(self._merged, (0, len(block.levels) - len(self._merged)))
            grouping = Grouping(self._parent, block.level_cells, groups)
        noises = [
            noise_of(design, self.regression.target, self.errors[:, rows])[0]
            for rows in self._groups
        ]
        return replace(self._base.bulk(), noises=tuple(noises), groups=grouping, spreads=None)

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


def _merged(codes: np.ndarray, levels: int) -> np.ndarray:
    """Each level's group. The small levels go together, or with the largest if they are few."""
    counts = np.bincount(codes, minlength=levels)
    small = counts < GROUP_ROWS
    shared = np.argmax(small) if counts[small].sum() >= GROUP_ROWS else np.argmax(counts)
    merged = np.where(small, shared, np.arange(levels))
    return np.unique(merged, return_inverse=True)[1].astype(np.uint16)
