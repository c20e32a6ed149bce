"""`Conditional`: what can be asked of a fitted mechanism, once its table is gone."""

from abc import ABC, abstractmethod

import numpy as np

from castle_rit.features.encoders import Inputs


class Conditional(ABC):
    """The law of one concept given its parents. A root's takes no inputs.

    Inputs and cells are (rows, columns), as in `Block.cells`. Noise is (rows, `noise_width`), and
    is standard normal under the model. Beyond the parents' range, lines and products go on, and
    curves and surfaces stay level. On a scale of ranks, everything stays level.
    """

    @property
    @abstractmethod
    def noise_width(self) -> int: ...

    @abstractmethod
    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        """Each row's log density or, for a level or a shared value, its log chance."""

    @abstractmethod
    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The noise that gives these cells. Where many would, one is drawn."""

    @abstractmethod
    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        """(rows, columns); for a category, the chance of each level."""

    def dense_columns(self, cells: np.ndarray) -> np.ndarray:
        """The mask of the cells for which `log_prob` is a density, and so depends on their unit."""
        return np.ones(cells.shape, bool)

    def sample(self, inputs: Inputs, rows: int, rng: np.random.Generator) -> np.ndarray:
        return self.from_noise(inputs, rng.standard_normal((rows, self.noise_width)))
