"""What a result keeps of the data, in place of its rows: counts in bins, and covariances."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

# The outer edges of a column's bins leave out this share of its rows on each side.
TAIL = 0.005


@dataclass(frozen=True, eq=False)
class Bins:
    """One concept's levels, or the edges of its bins, in the data's own units."""

    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    column: str = ""
    """Which of a wide concept's columns they are of."""
    is_date: bool = False
    codes: tuple[int, ...] = field(default=(), repr=False)
    """Each named level's code, by which the covariances know it. Format 2 kept none."""

    def __len__(self) -> int:
        return len(self.levels) or len(self.edges) - 1


@dataclass(frozen=True, eq=False)
class Summaries:
    """Positions are those of `names`. Beyond them lies the context: lags, time and environment."""

    names: tuple[Hashable, ...]
    bins: tuple[Bins, ...]
    pairs: np.ndarray
    """(pairs, 2), each the lower position first."""
    counts: np.ndarray
    """(pairs, bins, bins)"""
    covariance: np.ndarray
    """Of the standardised numbers, and the indicators of levels."""
    owners: np.ndarray
    """The position that each of those columns belongs to."""
    units: np.ndarray
    """Each column's unit in the data's own. It is negative where two levels are to be swapped."""
    dag: np.ndarray
    worth: np.ndarray
    """By pair: how many independent, complete rows its rows are worth."""

    def table(self, one: int, other: int) -> np.ndarray | None:
        """The rows in each two bins, or None if they were not kept for this pair."""
        found = np.flatnonzero((self.pairs == sorted([one, other])).all(axis=1))
        if not len(found):
            return None
        counts = self.counts[found[0]] if one < other else self.counts[found[0]].T
        return counts[: len(self.bins[one]), : len(self.bins[other])].astype(float)

    def line(self, cause: int, effect: int, given: list[int]) -> tuple[float, float]:
        """The least-squares slope, or the norm of a block of them, and its standard error."""
        own, targets = (np.flatnonzero(self.owners == j) for j in (cause, effect))
        inputs = np.append(own, np.flatnonzero(np.isin(self.owners, given)))
        inverse = np.linalg.pinv(self.covariance[np.ix_(inputs, inputs)], hermitian=True)
        cross = self.covariance[np.ix_(inputs, targets)]
        left = (self.covariance[targets, targets] - (cross * (inverse @ cross)).sum(axis=0)).clip(0)
        rows = max(self.worth[cause, effect] - len(inputs) - 1, 1)
        with np.errstate(over="ignore"):
            units = self.units[targets] / self.units[own, None]
        slopes = ((inverse @ cross)[: len(own)] * units).ravel()
        errors = np.sqrt(np.outer(inverse.diagonal()[: len(own)], left) / rows) * abs(units)
        slope = slopes[0] if len(slopes) == 1 else np.hypot.reduce(slopes)
        return float(slope), float(np.hypot.reduce(errors.ravel()))
