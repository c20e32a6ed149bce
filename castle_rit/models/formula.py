"""The conditional of a number that is computed from its parents."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from castle_rit.features.encoders import Inputs
from castle_rit.models.conditional import Conditional
from castle_rit.values.sizes import EXACT, FAR


@dataclass(frozen=True, eq=False)
class Formula(Conditional):
    """A weighted sum of the parents or of their logarithms, or e to the power of that.

    Its noise is only rounding, so a draw has none. A far one is a fault, and is kept.
    """

    parents: tuple[int, ...]
    weights: np.ndarray
    """With the intercept last."""
    takes_logs: bool
    gives_log: bool
    deviation: float = 0.0

    noise_width = 1

    @property
    def is_exact(self) -> bool:
        """Whether the data's values were not even rounded."""
        return self.deviation <= EXACT

    def mean(self, inputs: Inputs, rows: int) -> np.ndarray:
        cells, (*weights, intercept) = np.hstack([inputs[j] for j in self.parents]), self.weights
        with np.errstate(all="ignore"):
            if self.takes_logs and self.gives_log:  # so that a factor may be 0, or negative
                return np.exp(intercept) * np.prod(cells**weights, axis=1, keepdims=True)
            total = (np.log(cells) if self.takes_logs else cells) @ weights + intercept
            return (np.exp(total) if self.gives_log else total)[:, None]

    def log_prob(self, inputs: Inputs, cells: np.ndarray) -> np.ndarray:
        return norm.logpdf((cells - self.mean(inputs, len(cells)))[:, 0], scale=self.deviation)

    def to_noise(self, inputs: Inputs, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (cells - self.mean(inputs, len(cells))) / self.deviation

    def from_noise(self, inputs: Inputs, noise: np.ndarray) -> np.ndarray:
        return self.mean(inputs, len(noise)) + self.deviation * noise * (abs(noise) > 2 * FAR)
