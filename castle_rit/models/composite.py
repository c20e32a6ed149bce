"""Conditionals that are made of others."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from castle_rit.features.encoders import Inputs
from castle_rit.features.scales import Scale
from castle_rit.models.conditional import Conditional
from castle_rit.models.discrete import Discrete


@dataclass(frozen=True, eq=False)
class Mixture(Conditional):
    """A number that is in its bulk, state 0, or else at a shared value or among the extremes."""

    bulk: Conditional
    states: Discrete
    scale: Scale
    codes: np.ndarray
    """From the scale's states to ours. One that had too few rows counts as the bulk."""
    centres: np.ndarray
    spreads: np.ndarray
    """By state. Extremes are normal, and a shared value has no spread."""

    noise_width = 2

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        states, scores = self._apart(cells)
        spreads = self.spreads[states]
        within = np.where(spreads > 0, norm.logpdf(scores) - np.log(spreads.clip(1e-300)), 0)
        within = np.where(states > 0, within, self.bulk.log_prob(inputs, cells))
        return self.states.log_prob(inputs, states[:, None]) + within

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        states, scores = self._apart(cells)
        scores = np.where(self.spreads[states] > 0, scores, rng.standard_normal(len(cells)))
        within = np.where(states > 0, scores, self.bulk.to_noise(inputs, cells, rng)[:, 0])
        return np.column_stack([self.states.to_noise(inputs, states[:, None], rng), within])

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        states, within = self.states.from_noise(inputs, noise[:, :1]), noise[:, 1:]
        apart = self.centres[states] + self.spreads[states] * within
        return np.where(states > 0, apart, self.bulk.from_noise(inputs, within))

    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        chances = self.states.mean(inputs, rows)
        return (
            chances[:, :1] * self.bulk.mean(inputs, rows) + chances[:, 1:] @ self.centres[1:, None]
        )

    def dense_columns(self, cells: np.ndarray) -> np.ndarray:
        states = self._apart(cells)[0]
        return ((states == 0) | (self.spreads[states] > 0))[:, None]

    def _apart(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's state, and its normal score within that."""
        states = self.codes[self.scale.states(cells[:, 0])]
        spreads = np.where(self.spreads > 0, self.spreads, np.inf)
        return states, (cells[:, 0] - self.centres[states]) / spreads[states]


@dataclass(frozen=True, eq=False)
class Chain(Conditional):
    """A concept's columns in parts, each given the parents and the parts before it."""

    concept: int
    """Under which each part finds those among its inputs."""
    parts: tuple[tuple[list[int], Conditional], ...]

    @property
    def noise_width(self) -> int:
        return sum(len(columns) for columns, _ in self.parts)

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        inputs = {**inputs, self.concept: cells}
        return np.sum([part.log_prob(inputs, cells[:, at]) for at, part in self.parts], axis=0)

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        inputs, noise = {**inputs, self.concept: cells}, np.empty(cells.shape)
        for at, part in self.parts:
            noise[:, at] = part.to_noise(inputs, cells[:, at], rng)
        return noise

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        cells = np.zeros(noise.shape)
        for at, part in self.parts:
            cells[:, at] = part.from_noise({**inputs, self.concept: cells}, noise[:, at])
        return cells

    def dense_columns(self, cells: np.ndarray) -> np.ndarray:
        dense = np.empty(cells.shape, bool)
        for at, part in self.parts:
            dense[:, at] = part.dense_columns(cells[:, at])
        return dense

    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        """Nearly: each part is taken at the means of those before it."""
        cells = np.zeros((rows, self.noise_width))
        for at, part in self.parts:
            cells[:, at] = part.mean({**inputs, self.concept: cells}, rows)
        return cells
