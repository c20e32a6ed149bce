"""The package's warnings."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_KEPT: ContextVar[list[str] | None] = ContextVar("notices", default=None)


class DataWarning(UserWarning):
    """Part of the table was left out, or may have been read otherwise than was meant."""


class ConvergenceWarning(UserWarning):
    """Phase 1 stopped before its graph was acyclic."""


class UndecidedWarning(UserWarning):
    """`causal_matrix` holds directions that the data did not settle."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    if (kept := _KEPT.get()) is not None:
        kept.append(message)
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("castle_rit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def kept_notices() -> Iterator[list[str]]:
    """A list that gets the text of each of our warnings, which are raised as usual."""
    kept = list[str]()
    token = _KEPT.set(kept)
    try:
        yield kept
    finally:
        _KEPT.reset(token)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    shown = [repr(item.item() if isinstance(item, np.generic) else item) for item in items]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest
