"""An additive mechanism whose noise has its own spread and shape at each level of one parent.

A logit can write that law backwards, so without it a treatment would look like its
outcome's effect.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from castle_rit.features.design import NO_ROWS
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.fitting.roots import noise_of
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.entropy import entropy
from castle_rit.models.continuous import Continuous
from castle_rit.models.regressions import Grouping
from castle_rit.values.sizes import FEW_ROWS


class Grouped(Additive):
    is_quick = is_plain = False

    def __init__(self, base: Additive, parent: int, codes: np.ndarray, merged: np.ndarray) -> None:
        """`merged` is the group of each of the parent's `codes`."""
        own = merged.take(codes)
        order, ends = own.argsort(kind="stable"), np.bincount(own).cumsum().tolist()
        groups = [order[start:end] for start, end in pairwise([0, *ends])]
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
            version = design.levels[parent]
            version = version if version >= 0 else design.states.get(design.views[GIVEN, parent])
            if version is not None:
                codes = design.codes(version).take(best.rows)
                if (merged := _merged(codes, design.versions[version].levels)).any():
                    yield cls(best, parent, codes, merged)

    def bulk(self) -> Continuous:
        design, block = self.family.design, self.family.design.blocks[self._parent]
        if block.codes is None:
            given = design.views[GIVEN, self._parent]
            levels, groups = design.versions[given].axes[0].scale, design.state_codes(given)
            grouping = Grouping(self._parent, levels, self._merged[groups])
        else:
            grouping = Grouping(self._parent, block.level_cells, self._merged)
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
        return entropy(self.errors[0].take(rows), self.step, self.copies, losses, NO_ROWS)


def _merged(codes: np.ndarray, levels: int) -> np.ndarray:
    """Each level's group. The small levels go together, or with the largest if they are few."""
    counts = np.bincount(codes, minlength=levels)
    is_own = counts >= FEW_ROWS
    shared = is_own.argmin() if counts @ ~is_own >= FEW_ROWS else counts.argmax()
    is_own[shared] = True
    groups = is_own.cumsum(dtype=np.uint16) - np.uint16(1)
    return np.where(is_own, groups, groups[shared])
