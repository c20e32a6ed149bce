"""What the mechanisms that give each level a probability have in common."""

from abc import abstractmethod

import numpy as np

from castle_rit.features.design import Inputs
from castle_rit.fitting.family import Mechanism, drawn_noise
from castle_rit.values.blocks import Block

# A residual has a row for at most this many levels: the commonest.
RESIDUAL_LEVELS = 12


class Discrete(Mechanism):
    has_noise = False
    codes: np.ndarray
    cells: np.ndarray
    """Rows with the same parents are fitted as one cell."""
    chances: np.ndarray
    """(levels, cells)"""

    @abstractmethod
    def chances_at(self, inputs: Inputs) -> np.ndarray: ...

    def losses(self) -> np.ndarray:
        margin = np.bincount(self.codes).take(self.codes) / len(self.codes)
        return np.log(margin / np.maximum(self.chances[self.codes, self.cells], 1e-300))

    def losses_at(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        return self.losses_of(inputs, levels_in(self.family.block, cells))

    def losses_of(self, inputs: Inputs, codes: np.ndarray) -> np.ndarray:
        margin = np.bincount(self.codes, minlength=len(self.chances)) / len(self.codes)
        floor = 0.1 / len(self.codes)
        return np.log(
            (margin[codes] + floor) / (self.chances_at(inputs)[codes, range(len(codes))] + floor)
        )

    def residual(self) -> np.ndarray:
        """Observed less expected."""
        levels = np.arange(1, min(len(self.chances), RESIDUAL_LEVELS + 1))
        return (self.codes == levels[:, None]) - self.chances[levels][:, self.cells]

    def noise(self) -> np.ndarray:
        mass = self.chances[self.codes, self.cells]
        below = self.chances.cumsum(axis=0)[self.codes, self.cells] - mass
        return drawn_noise(below, mass, self.family.child)[None]

    @property
    def is_exact(self) -> bool:
        return bool((self.chances[self.codes, self.cells] > 0.9).all())

    def predict(self, inputs: Inputs) -> np.ndarray:
        block, chances = self.family.block, self.chances_at(inputs)
        return (block.levels / block.units) @ chances[None] if block.is_scalar else chances


def levels_in(block: Block, cells: np.ndarray) -> np.ndarray:
    """The codes of a categorical or ordered concept's cells."""
    if block.kind == "categorical":
        return cells[:, 0]
    levels = block.levels / block.units
    return np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, cells[:, 0])
