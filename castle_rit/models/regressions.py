"""What a continuous conditional may take from its parents: a kernel's surface, and groups."""

from dataclasses import dataclass

import numpy as np

from castle_rit.features.encoders import Encoder, Inputs
from castle_rit.features.scales import Scale
from castle_rit.models.discrete import nearest
from castle_rit.values.sizes import LONG_ROWS


def kernel_between(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """1/sqrt(1 + ‖centre - point‖²), from (centres, columns) and (columns, points)."""
    left = np.column_stack([-2 * centres, (centres**2).sum(axis=1) + 1, np.ones(len(centres))])
    right = np.vstack([points, np.ones(points.shape[1]), (points**2).sum(axis=0)])
    kernel = (left @ right).astype(np.float32)
    return np.divide(1, np.sqrt(kernel, out=kernel), out=kernel).astype(float)


@dataclass(frozen=True, eq=False)
class Surface:
    """A line plus a sum of kernels. Outside `bounds` it stays level."""

    metric: np.ndarray
    centres: np.ndarray
    weights: np.ndarray
    line: np.ndarray
    """(outputs, 1 + columns), with the intercept first."""
    encoder: Encoder | None = None
    bounds: np.ndarray | None = None
    """(2, columns, 1)"""

    def at(self, features: np.ndarray) -> np.ndarray:
        parts = np.split(
            self.metric @ features, range(LONG_ROWS, features.shape[1], LONG_ROWS), axis=1
        )
        curved = np.hstack([self.weights.T @ kernel_between(self.centres, part) for part in parts])
        return self.line[:, :1] + self.line[:, 1:] @ features + curved

    def __call__(self, inputs: Inputs, rows: int) -> np.ndarray:
        assert self.encoder and self.bounds is not None
        return self.at(self.encoder(inputs, rows).clip(*self.bounds))


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each row's group, by one parent's level or by the state that its number is in."""

    parent: int
    levels: np.ndarray | Scale
    """The parent's sorted cells, or the scale that has its states."""
    groups: np.ndarray

    def __call__(self, inputs: Inputs) -> np.ndarray:
        cells, levels = inputs[self.parent][:, 0], self.levels
        return self.groups[
            levels.states(cells) if isinstance(levels, Scale) else nearest(levels, cells)
        ]
