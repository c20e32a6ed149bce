"""`Node`: one concept of a fitted model."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from castle_rit.features.encoders import Inputs
from castle_rit.models.conditional import Conditional
from castle_rit.structural.codings import Coding
from castle_rit.structural.wide import Wide


class Usual(NamedTuple):
    """What the data's cells were like, by column."""

    low: np.ndarray
    high: np.ndarray
    typical: np.ndarray
    """The median, or the commonest level."""
    mean: np.ndarray
    deviation: np.ndarray
    noise: np.ndarray
    """The deviation of what the parents leave."""


@dataclass(frozen=True, eq=False)
class Node:
    """Beyond a cause's range, a number goes on along the chord from that cause's mean to the end
    of its range. That holds for any mechanism, and keeps interactions."""

    name: Hashable
    coding: Coding
    conditional: Conditional
    inputs: tuple[int, ...]
    """What its mechanism takes: other nodes, their earlier values, and context."""
    usual: Usual
    units: np.ndarray
    ranges: Mapping[int, np.ndarray] = field(default_factory=dict)
    """For a number's numeric inputs: their least, mean and greatest cells, (3, columns)."""
    is_trait: bool = False
    """Whether it is the same in all of a subject's rows."""
    held: Mapping[int, float] = field(default_factory=dict)
    """The cell that it has throughout an environment that holds it. That is its last input."""

    @property
    def is_label(self) -> bool:
        return self.usual.typical.dtype.kind != "f"

    @property
    def is_compressed(self) -> bool:
        return isinstance(self.coding, Wide) and not self.coding.back

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        cells = self.conditional.from_noise(inside := self._inside(inputs), noise)
        if inside is not inputs:
            cells = cells + self._extension(inputs, inside, noise)
        for code, value in self.held.items():
            cells = np.where(inputs[self.inputs[-1]] == code, value, cells)
        return cells

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.conditional.to_noise(*self._brought_inside(inputs, cells), rng)

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        """A density is in the data's own units."""
        logs = self.conditional.log_prob(*self._brought_inside(inputs, cells))
        logs -= self.conditional.dense_columns(cells) @ np.log(self.units)
        for code, value in self.held.items():
            is_held = inputs[self.inputs[-1]][:, 0] == code
            logs[is_held] = np.where(cells[is_held, 0] == value, 0, -np.inf)
        return logs

    def is_outside(self, cells: np.ndarray) -> np.ndarray:
        """The rows beyond the data's range."""
        return ((cells < self.usual.low) | (cells > self.usual.high)).any(axis=1)

    def _inside(self, inputs: Inputs) -> Inputs:
        """Clipped to their ranges; the same object if that changes none."""
        clipped = {
            k: inputs[k].clip(low, high)
            for k, (low, _, high) in self.ranges.items()
            if ((inputs[k] < low) | (inputs[k] > high)).any()
        }
        return {**inputs, **clipped} if clipped else inputs

    def _extension(self, inputs: Inputs, inside: Inputs, noise: np.ndarray) -> np.ndarray:
        """What the inputs add by lying outside their ranges."""
        total = np.zeros((len(noise), len(self.usual.low)))
        for k, (_, means, _) in self.ranges.items():
            for c in (inputs[k] != inside[k]).any(axis=0).nonzero()[0]:
                rows = np.flatnonzero(beyond := inputs[k][:, c] - inside[k][:, c])
                ends = {j: cells[rows] for j, cells in inside.items()}
                middle = {**ends, k: np.where(np.arange(len(means)) == c, means, ends[k])}
                at_end, at_mean = (
                    self.conditional.from_noise(x, noise[rows]) for x in (ends, middle)
                )
                run = ends[k][:, c] - means[c]
                total[rows] += (at_end - at_mean) * (beyond[rows] / np.where(run, run, np.inf))[
                    :, None
                ]
        return total

    def _brought_inside(self, inputs: Inputs, cells: np.ndarray) -> tuple[Inputs, np.ndarray]:
        if (inside := self._inside(inputs)) is inputs:
            return inputs, cells
        no_noise = np.zeros((len(cells), self.conditional.noise_width))
        return inside, cells - self._extension(inputs, inside, no_noise)
