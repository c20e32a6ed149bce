"""`Setting`: what a model is told of some rows, beside their concepts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from castle_rit.values.sizes import LONG_ROWS


@dataclass(frozen=True, eq=False)
class Setting:
    rows: int
    given: Mapping[int, np.ndarray] = field(default_factory=dict)
    """The cells of the context: seasons, the trend, and subjects' levels."""
    previous: Mapping[int, np.ndarray] = field(default_factory=dict)
    """By lag: each row's earlier row, or -1 if that is not among them."""
    places: np.ndarray | None = None
    """In time."""
    subjects: np.ndarray | None = None

    @cached_property
    def stages(self) -> Sequence[np.ndarray | slice]:
        """The rows, in groups that depend only on the groups before them."""
        if self.places is None or not self.previous:
            size = 4 * LONG_ROWS
            return [slice(at, min(at + size, self.rows)) for at in range(0, self.rows, size)]
        order = np.argsort(self.places, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.places[order])) + 1)

    def copies(self, count: int) -> Setting:
        """So many copies of the rows, one after another, each with its own past."""
        starts = self.rows * np.arange(count)[:, None]
        return Setting(
            self.rows * count,
            {k: np.tile(cells, (count, 1)) for k, cells in self.given.items()},
            {lag: np.where(at < 0, -1, starts + at).ravel() for lag, at in self.previous.items()},
            None if self.places is None else np.tile(self.places, count),
        )


def earlier_rows(
    places: np.ndarray, series: np.ndarray, lags: Iterable[int]
) -> dict[int, np.ndarray]:
    """`Setting.previous`. Times may repeat only between different `series`."""
    lags = sorted(set(lags))
    steps = places - places.min() + series * (np.ptp(places) + 1 + max(lags, default=0))
    order = np.argsort(steps, kind="stable")
    found = {lag: order[steps[order][:-1].searchsorted(steps - lag)] for lag in lags}
    return {lag: np.where(steps[at] == steps - lag, at, -1) for lag, at in found.items()}
