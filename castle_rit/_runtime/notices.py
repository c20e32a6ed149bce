"""The package's warnings."""

import inspect
import warnings
from collections.abc import Iterable


class DataWarning(UserWarning):
    """Part of the table was left out, or may have been read otherwise than was meant."""


class ConvergenceWarning(UserWarning):
    """Phase 1 stopped before its graph was acyclic."""


class UndecidedWarning(UserWarning):
    """`causal_matrix` holds directions that the data did not settle."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("castle_rit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    shown = [repr(item) for item in items]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest
