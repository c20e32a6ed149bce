"""What the search asks of a score. kernels/marks.py says how a family is written."""

import ctypes
import weakref
from abc import ABC, abstractmethod
from functools import partial
from typing import Protocol

import numpy as np

from castle_rit.kernels.addresses import C_FUNCTION


class Score(Protocol):
    """A sum over families, each a pure function of its child and parents."""

    @property
    def entries(self) -> np.ndarray:
        """For each child: a C function f(context, child, marks, cost), and its `context`.

        All four are int64. It writes the family's cost at the address `cost` or, if that is 0,
        rewrites the marks at the address `marks`.
        """

    def check(self) -> None:
        """Raise whatever went wrong in a call from compiled code."""


class PythonScore(ABC):
    """A `Score` that is written in Python."""

    def __init__(self, size: int) -> None:
        self._row, self._errors = ctypes.c_int8 * size, list[BaseException]()
        # Without a cycle, a score and its data are freed as soon as the search is done.
        answer = partial(PythonScore._answer, weakref.proxy(self))
        self._callback = C_FUNCTION(answer)
        address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        self.entries = np.tile([address, 0], (size, 1))

    @abstractmethod
    def cost(self, child: int, parents: tuple[int, ...]) -> float: ...

    @abstractmethod
    def marks(self, child: int, parents: tuple[int, ...]) -> np.ndarray: ...

    def check(self) -> None:
        if self._errors:
            raise self._errors[0]

    def _answer(self, context: int, child: int, marks: int, cost: int) -> None:
        # An exception cannot cross compiled code. With no answers, the search soon returns.
        try:
            if not self._errors:
                row = np.frombuffer(memoryview(self._row.from_address(marks)), np.int8)
                parents = tuple((row < 0).nonzero()[0].tolist())
                if cost:
                    ctypes.c_double.from_address(cost).value = self.cost(child, parents)
                else:
                    row[:] = self.marks(child, parents)
        except BaseException as error:
            self._errors.append(error)
