"""A gCastle `Tensor` that keeps its labels when it is stored."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from castle.common import Tensor


class LabelledMatrix(Tensor):
    """`Tensor` loses `index` and `columns` on pickle and copy; this subclass does not."""

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._is_labelled:
            return np.array, (np.array(self),)
        return type(self), (np.array(self), self.index, self.columns)

    def __array_wrap__(
        self, array: np.ndarray, context: Any = None, return_scalar: bool = False
    ) -> Any:
        """A sum or a maximum is a plain number or array."""
        if array.ndim == 2:
            return super().__array_wrap__(array, context, return_scalar)
        return np.asarray(array)[()]

    @property
    def _is_labelled(self) -> bool:
        return (
            self.ndim == 2
            and hasattr(self, "columns")
            and (len(self.index), len(self.columns)) == self.shape
        )

    def copy(self, order: Any = "C") -> Any:
        plain = np.array(self, order=order)
        return type(self)(plain, self.index, self.columns) if self._is_labelled else plain

    def __copy__(self) -> LabelledMatrix:
        return self.copy()

    def __deepcopy__(self, memo: object) -> LabelledMatrix:
        return self.copy()


def labelled(matrix: np.ndarray, names: Sequence[Hashable]) -> LabelledMatrix:
    """A copy of a square matrix with `names` on both axes."""
    labels = pd.Index(list(names), tupleize_cols=False)
    return LabelledMatrix(np.array(matrix), labels, labels)
