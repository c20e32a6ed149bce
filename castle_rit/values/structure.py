"""How a table's rows are related: whose they are, their times, and their conditions."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

Lags = int | Literal["auto"]
Season = float | Sequence[float] | Literal["auto"] | None


@dataclass(frozen=True, eq=False)
class Structure:
    """With no subjects, times or environments, the rows are independent."""

    subjects: np.ndarray | None = None
    steps: np.ndarray | None = None
    """Places on one even grid, on which different series lie far apart."""
    times: np.ndarray | None = None
    """Places on the grid that all series share."""
    clocks: np.ndarray | None = None
    """How many steps a row's local clock is ahead, since a day's cycle follows summer time."""
    lags: Lags = "auto"
    environments: np.ndarray | None = None
    conditions: tuple[Hashable, ...] = ()
    """The environments' names, from the commonest."""
    targets: Mapping[int, tuple[Hashable, ...]] = field(default_factory=dict)
    """The concepts that an environment acts on, where the user has said."""
    cycles: Mapping[float, str] = field(default_factory=dict)
    """The lengths, in steps, of the seasons to look for; and the calendar's name for each."""
    inflation: np.ndarray | None = None
    """By pair of blocks, with no subjects or times: how many rows are worth one independent row."""
    weights: np.ndarray | None = None
    """How many of the population each row stands for. Only an effect uses them."""
    origins: np.ndarray | None = None
    """Each row's place in the user's table."""

    def take(self, rows: np.ndarray) -> Structure:
        names = "subjects", "steps", "times", "clocks", "environments", "weights", "origins"
        arrays = {name: array[rows] for name in names if (array := getattr(self, name)) is not None}
        return replace(self, **arrays)

    def timed(self, times: np.ndarray, series: np.ndarray | None) -> Structure:
        """With `times`, which may repeat only between different `series`."""
        times = times - times.min()
        apart = 0 if series is None else series * (2 * int(times.max()) + 1000)  # beyond any lag
        return replace(self, times=times, steps=times + apart)
