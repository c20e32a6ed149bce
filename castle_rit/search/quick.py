"""The score that explores: the mechanisms that are wholly compiled."""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.shifted import shift_charges
from castle_rit.kernels.addresses import Directory
from castle_rit.kernels.arrays import DTYPES, Arrays
from castle_rit.kernels.compiling import callback
from castle_rit.kernels.quick import answer, answer_by_table
from castle_rit.kernels.regimes import answer_by_regime


class QuickScore:
    """Categories in the mask `labels` get tables among themselves, and numbers additive noise.

    Elsewhere, least squares stands in for the likelihood.
    """

    def __init__(self, arrays: Arrays, labels: np.ndarray | None = None) -> None:
        self._directory = Directory(arrays, DTYPES)
        self._entry = np.array([callback(answer).address, self._directory.address])
        self._context = self._entry  # compiled code has only its address, so it must stay alive
        self.entries = np.tile(self._entry, (arrays.views.shape[1], 1))
        if labels is not None and labels.sum() > 1:
            self.entries[labels] = callback(answer_by_table).address, self._entry.ctypes.data

    @classmethod
    def of(cls, design: Design) -> QuickScore:
        """With tables for the categories and, given environments, shifts for the numbers."""
        score = cls(design.arrays, design.is_label)
        if design.regimes:
            charges = design.kept(shift_charges)
            score._context = np.append(score._entry, [design.regimes.concept, charges.ctypes.data])
            entry = callback(answer_by_regime).address, score._context.ctypes.data
            score.entries[[block.is_scalar for block in design.blocks]] = entry
        return score

    def check(self) -> None:
        pass
