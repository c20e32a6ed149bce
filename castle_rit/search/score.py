"""What the search asks of a score.

A family is a child and a row of marks, one for each concept: negative for a parent. The size of a
mark says how promising it is to drop that parent, or to add that other concept.
"""

import ctypes
import weakref
from abc import ABC, abstractmethod
from functools import partial
from typing import Protocol

import numpy as np

from castle_rit._runtime.compiled import inner

PARENT = -1
"""A parent that is not worth trying without."""
WITH_ANOTHER = 1
"""A concept that may pay only together with one more step: an exchange, or a second addition."""
SURE = 60
"""From this mark up, a concept gains so much that it is added without working out the cost."""
# Cost differences below this many nats are ties, whatever the rounding errors make of them.
TIE = 1e-3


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


@inner
def promise(saving: float, sure: bool) -> int:
    """The size of a mark for a step that is expected to save this many nats."""
    size = min(5 * np.log(1 + abs(saving)), 127.0 - SURE)
    return int(SURE + size if sure else max(2.0, 16 + 0.6 * (size if saving > 0 else -size)))


class PythonScore(ABC):
    """A `Score` that is written in Python."""

    def __init__(self, size: int) -> None:
        self._row, self._errors = ctypes.c_int8 * size, list[BaseException]()
        # Without a cycle, a score and its data are freed as soon as the search is done.
        answer = partial(PythonScore._answer, weakref.proxy(self))
        self._callback = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(answer)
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
