"""A gCastle `Tensor` that keeps its labels when it is stored."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from castle.common import Tensor


class LabelledMatrix(Tensor):
    """`Tensor` loses `index` and `columns` on pickle and copy; this subclass does not."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (np.array(self), self.index, self.columns)

    def copy(self, order: Any = "C") -> "LabelledMatrix":
        return type(self)(np.array(self, order=order), self.index, self.columns)

    def __copy__(self) -> "LabelledMatrix":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "LabelledMatrix":
        return self.copy()


def labelled(matrix: np.ndarray, names: Sequence[Hashable]) -> LabelledMatrix:
    """A copy of a square matrix with `names` on both axes."""
    labels = pd.Index(list(names), tupleize_cols=False)
    return LabelledMatrix(np.array(matrix), labels, labels)
