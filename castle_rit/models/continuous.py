"""The conditional of numbers: on some scale, a location plus a spread times a noise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from castle_rit.features.axes import Axis
from castle_rit.features.encoders import Inputs
from castle_rit.models.conditional import Conditional
from castle_rit.models.laws import Law

# A mean on another scale than the given one is taken over these scores of the noise.
SCORES = ndtri((np.arange(16) + 0.5) / 16)


class Noise(NamedTuple):
    """Of one group of rows. Their fitted values are `intercept` + `slope` · the location."""

    laws: tuple[Law, ...]
    """One for each column, given the noise of those before it."""
    intercept: float = 0.0
    slope: float = 1.0
    spread: float = 1.0


@dataclass(frozen=True, eq=False)
class Continuous(Conditional):
    axes: tuple[Axis, ...]
    location: Callable[[Inputs, int], np.ndarray]
    """To (columns, rows), on the axes."""
    noises: tuple[Noise, ...]
    mixing: np.ndarray
    """Lower triangular: from the columns' own noises to their errors."""
    groups: Callable[[Inputs], np.ndarray] | None = None
    """Each row's place in `noises`: by a parent's level, or by its environment."""
    spreads: np.ndarray | None = None
    """(2, points): locations, and the spread at each."""

    @property
    def noise_width(self) -> int:
        return len(self.axes)

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        fitted, spreads, groups = self._placed(inputs, len(cells))
        logs = self._by_law(Law.log_prob, self._own_noise(cells, fitted, spreads), groups)
        stretches = sum(axis.log_slopes(column) for axis, column in zip(self.axes, cells.T))
        return logs.sum(axis=0) - len(self.axes) * np.log(spreads) + stretches

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        fitted, spreads, groups = self._placed(inputs, len(cells))
        return self._by_law(Law.to_scores, self._own_noise(cells, fitted, spreads), groups).T

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        fitted, spreads, groups = self._placed(inputs, len(noise))
        return self._cells(
            fitted + spreads * (self.mixing @ self._by_law(Law.from_scores, noise.T, groups))
        )

    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        fitted, spreads, groups = self._placed(inputs, rows)
        if not any(axis.scale.name for axis in self.axes):
            return self._cells(fitted)
        # Columns are decoded apart, so each needs only the margin of its own error.
        noises = np.array([[law.from_scores(SCORES) for law in own.laws] for own in self.noises])
        errors = np.sqrt(self.mixing**2 @ noises**2) * np.sign(noises)
        return np.mean([self._cells(fitted + spreads * one[:, groups]) for one in errors.T], axis=0)

    def _placed(self, inputs: Inputs, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's fitted values, spread and group."""
        location = self.location(inputs, rows)
        groups = self.groups(inputs) if self.groups else np.zeros(1, int)
        intercepts, slopes, spreads = np.array([own[1:] for own in self.noises]).T[:, groups]
        if self.spreads is not None:
            spreads = spreads * np.interp(location[0], *self.spreads)
        return intercepts + slopes * location, spreads, groups

    def _own_noise(self, cells: np.ndarray, fitted: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        own = np.array([axis.standardised(column)[0] for axis, column in zip(self.axes, cells.T)])
        return np.linalg.inv(self.mixing) @ (own - fitted) / spreads

    def _cells(self, own: np.ndarray) -> np.ndarray:
        return np.column_stack([axis.decode(column) for axis, column in zip(self.axes, own)])

    def _by_law(self, method: Callable, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        found = np.empty(values.shape)
        for group, noise in enumerate(self.noises):
            rows = groups == group if self.groups else slice(None)
            for column, law in enumerate(noise.laws):
                found[column, rows] = method(law, values[column, rows])
        return found
