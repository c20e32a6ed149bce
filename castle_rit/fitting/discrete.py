"""What the mechanisms that give each level a probability have in common."""

from abc import abstractmethod

import numpy as np

from castle_rit.fitting.family import Mechanism
from castle_rit.models.discrete import Discrete, LevelModel
from castle_rit.models.laws import drawn_scores

# A residual has a row for at most this many levels: the commonest.
RESIDUAL_LEVELS = 12


class ByLevel(Mechanism):
    has_noise = False
    codes: np.ndarray
    cells: np.ndarray
    """Rows with the same parents are fitted as one cell."""
    chances: np.ndarray
    """(levels, cells)"""

    @abstractmethod
    def model(self) -> LevelModel: ...

    def conditional(self) -> Discrete:
        return self.over(self.family.block.level_cells)

    def over(self, values: np.ndarray) -> Discrete:
        """With these cells for its levels."""
        return Discrete(values, self.model(), 1 / (len(self.codes) + 1))

    def losses(self) -> np.ndarray:
        margin = np.bincount(self.codes).take(self.codes) / len(self.codes)
        return np.log(margin / np.maximum(self.chances[self.codes, self.cells], 1e-300))

    def residual(self) -> np.ndarray:
        """Observed less expected."""
        levels = np.arange(1, min(len(self.chances), RESIDUAL_LEVELS + 1))
        return (self.codes == levels[:, None]) - self.chances[levels][:, self.cells]

    def noise(self) -> np.ndarray:
        mass = self.chances[self.codes, self.cells]
        below = self.chances.cumsum(axis=0)[self.codes, self.cells] - mass
        return drawn_scores(below, mass, self.family.draws)[None]

    @property
    def is_exact(self) -> bool:
        return bool((self.chances[self.codes, self.cells] > 0.9).all())
