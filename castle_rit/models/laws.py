"""`Law`: the distribution of a noise, of any shape."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from castle_rit.kernels.entropy import density
from castle_rit.values.sizes import FAR


@dataclass(frozen=True, eq=False)
class Law:
    """A density and its normal scores on a grid. Beyond it, both go on with normal tails."""

    points: np.ndarray
    log_densities: np.ndarray
    scores: np.ndarray
    deviation: float

    @classmethod
    def of(cls, noise: np.ndarray, step: float, copies: float) -> Law:
        """The normal law or the kernel density that the search scored this noise under."""
        points, densities, deviation = density(np.ascontiguousarray(noise), step, copies)
        if not len(points):
            scores = np.linspace(-FAR, FAR, 101)
            logs = -(scores**2) / 2 - np.log(deviation * np.sqrt(2 * np.pi))
            return cls(noise.mean() + deviation * scores, logs, scores, deviation)
        masses = densities * np.gradient(points)
        scores = ndtri((np.cumsum(masses) - masses / 2) / masses.sum())
        return cls(points, np.log(densities / masses.sum()), scores, deviation)

    def log_prob(self, noise: np.ndarray) -> np.ndarray:
        inside = np.interp(noise, self.points, self.scores)
        logs = np.interp(noise, self.points, self.log_densities)
        return logs + (inside**2 - self.to_scores(noise) ** 2) / 2

    def to_scores(self, noise: np.ndarray) -> np.ndarray:
        beyond = noise - noise.clip(self.points[0], self.points[-1])
        return np.interp(noise, self.points, self.scores) + beyond / self.deviation

    def from_scores(self, scores: np.ndarray) -> np.ndarray:
        beyond = scores - scores.clip(self.scores[0], self.scores[-1])
        return np.interp(scores, self.scores, self.points) + beyond * self.deviation


def drawn_scores(below: np.ndarray, mass: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """From uniform `draws`, a normal score in each row's slice (Dunn and Smyth, 1996)."""
    return ndtri((below + draws * mass).clip(1e-12, 1 - 1e-12))
