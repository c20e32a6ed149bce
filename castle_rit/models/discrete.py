"""The conditional of a category or of ordered values, and the models of its chances."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax

from castle_rit.features.encoders import Inputs, Linear
from castle_rit.models.conditional import Conditional
from castle_rit.models.laws import drawn_scores

LevelModel = Callable[[Inputs, int], np.ndarray]
"""From inputs and their number of rows to (levels, rows)."""


def nearest(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Each cell's place among the sorted `values`."""
    return np.searchsorted(values[:-1] / 2 + values[1:] / 2, cells)


@dataclass(frozen=True, eq=False)
class Discrete(Conditional):
    values: np.ndarray
    """The sorted cells that it can have: whole numbers for a category, and otherwise floats."""
    model: LevelModel
    floor: float
    """The chance spread over all values, so that one that the model rules out is still possible."""

    noise_width = 1

    @classmethod
    def root(cls, values: np.ndarray, counts: np.ndarray) -> Discrete:
        shares = Softmax(Linear.constant(np.log(counts.clip(1e-9))))
        return cls(values, shares, 1 / (counts.sum() + 1))

    def chances(self, inputs: Inputs, rows: int) -> np.ndarray:
        return (1 - self.floor) * self.model(inputs, rows) + self.floor / len(self.values)

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        at = nearest(self.values, cells[:, 0]), np.arange(len(cells))
        return np.log(self.chances(inputs, len(cells))[at])

    def dense_columns(self, cells: np.ndarray) -> np.ndarray:
        return np.zeros(cells.shape, bool)

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        chances = self.chances(inputs, len(cells))
        at = nearest(self.values, cells[:, 0]), np.arange(len(cells))
        below = chances.cumsum(axis=0)[at] - chances[at]
        return drawn_scores(below, chances[at], rng.random(len(cells)))[:, None]

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        ends = self.chances(inputs, len(noise))[:-1].cumsum(axis=0)
        return self.values[(ends < ndtr(noise[:, 0])).sum(axis=0), None]

    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        chances = self.model(inputs, rows).T
        return chances @ self.values[:, None] if self.values.dtype.kind == "f" else chances


@dataclass(frozen=True, eq=False)
class Softmax:
    logits: Linear

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        return softmax(self.logits(inputs, rows), axis=0)


@dataclass(frozen=True, eq=False)
class Steps:
    """An ordered probit. Within a step, the values keep the shares that they have overall."""

    location: Linear
    cuts: np.ndarray
    steps: np.ndarray
    shares: np.ndarray
    """By value: its step, and its share of that."""

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        below = ndtr(np.r_[-np.inf, self.cuts, np.inf][:, None] - self.location(inputs, rows))
        return (below[1:] - below[:-1]).clip(0)[self.steps] * self.shares[:, None]


@dataclass(frozen=True, eq=False)
class Lookup:
    """A table over the parents' levels. A combination that was never seen gets the margin."""

    parents: dict[int, np.ndarray]
    """Each one's sorted cells."""
    table: np.ndarray
    """(levels, *parents' levels)"""

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        places = tuple(nearest(own, inputs[j][:, 0]) for j, own in self.parents.items())
        return np.moveaxis(self.table, 0, -1)[places].T


@dataclass(frozen=True, eq=False)
class Factors:
    """The margin, times one factor for each parent's level."""

    margin: np.ndarray
    factors: tuple[Lookup, ...]

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        odds = self.margin[:, None] * np.prod([one(inputs, rows) for one in self.factors], axis=0)
        return odds / odds.sum(axis=0)
