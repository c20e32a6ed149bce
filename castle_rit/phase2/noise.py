"""The likelihood of a numeric concept's residual: its size, its shape and a scale that may vary."""

from dataclasses import dataclass

import numpy as np

from castle_rit._runtime.compiled import kernel
from castle_rit.phase2.charges import Charges
from castle_rit.phase2.entropy import shape_gains
from castle_rit.phase2.features import NOISE_FLOOR, Features
from castle_rit.phase2.gram import COLLINEAR
from castle_rit.phase2.rounding import tie_jitter

# The chi-square (2 degrees of freedom) at which a varying scale is worth fitting.
SCALE_TEST = 12.0
# The share of its gain that a varying scale is credited with. Backwards, an additive model can look
# just like one with a varying scale; the simpler account should then win.
SCALE_TRUST = 0.8


@dataclass(frozen=True, eq=False)
class Fit:
    """A mechanism fitted to one concept and its parents."""

    losses: np.ndarray
    """Each row's negative log-likelihood, up to a constant of the concept."""
    charge: float
    residual: np.ndarray
    """(width, n), whitened: what should be independent of the parents."""
    scale: np.ndarray | None = None
    """Where the noise's size varies, what each row of the residual was divided by."""

    @property
    def unscaled(self) -> np.ndarray:
        return self.residual if self.scale is None else self.residual * self.scale

    @property
    def cost(self) -> float:
        return float(self.losses.sum()) + self.charge


class Noise:
    """Scores the residuals of the numeric concepts in `features`."""

    def __init__(self, features: Features, charges: Charges, seed: int) -> None:
        self._features, self._charges = features, charges
        rng = np.random.default_rng(seed)
        self._jitter = [
            np.array([tie_jitter(column, rng) for column in features.own(j)])
            if block.is_measured
            else None
            for j, block in enumerate(features.blocks)
        ]

    def fit(self, child: int, residual: np.ndarray, charge: float) -> Fit:
        """Half the log-determinant of the residual's covariance, less each whitened negentropy."""
        whitener, log_det = whitening(residual)
        white = whitener @ residual if len(residual) > 1 else whitener * residual
        losses = 0.5 * (log_det - len(white) + np.einsum("kn,kn->n", white, white))
        jitter = self._jitter[child]
        if jitter is None or log_det < len(white) * np.log(COLLINEAR):
            return Fit(losses, charge, white)
        untied = white + whitener @ jitter
        gains = shape_gains(untied[0])
        for component in untied[1:]:
            gains += shape_gains(component)
        plain = Fit(losses - gains, charge, white)
        if len(white) > 1 or not charge:
            return plain
        log_scale = _log_scale(untied[0], self._features.own(child)[0] - residual[0])
        if not len(log_scale):
            return plain
        scale = np.exp(log_scale)
        scale *= np.std(untied[0] / scale)
        scaled = untied[0] / scale
        before = untied[0] ** 2 / untied[0].var()
        change = np.log(scale / untied[0].std()) + 0.5 * (scaled**2 - before)
        change += gains - shape_gains(scaled)
        charge += 4 * self._charges.parameter
        varying = Fit(plain.losses + SCALE_TRUST * change, charge, white / scale, scale)
        return varying if varying.cost < plain.cost else plain


def whitening(residual: np.ndarray) -> tuple[np.ndarray, float]:
    """The whitener that keeps each row closest to itself, and the covariance's log-determinant."""
    covariance = residual @ residual.T / residual.shape[1]
    if len(residual) == 1:
        covariance += NOISE_FLOOR
        return covariance**-0.5, float(np.log(covariance[0, 0]))
    covariance += NOISE_FLOOR * np.eye(len(residual))
    deviations = np.sqrt(np.diag(covariance))
    spectrum, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    whitener = (vectors / np.sqrt(spectrum)) @ vectors.T / deviations
    return whitener, float(np.log(spectrum).sum() + 2 * np.log(deviations).sum())


@kernel
def _log_scale(residual: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """log σ as a quadratic in the bounded fitted value; empty if σ looks constant."""
    n = len(residual)
    spread = 1e-12
    for value in fitted:
        spread += value**2 / n
    first, second, log_scale = np.empty(n), np.empty(n), np.zeros(n)
    for i in range(n):
        first[i] = fitted[i] / np.sqrt(4 * spread + fitted[i] ** 2)
    _normalise(first)
    for i in range(n):
        second[i] = first[i] ** 2
    overlap = 0.0
    for i in range(n):
        overlap += first[i] * second[i] / n
    for i in range(n):
        second[i] -= overlap * first[i]
    _normalise(second)
    for turn in range(5):  # Fisher scoring for a gamma regression of |residual|
        mean = square = a = b = 0.0
        for i in range(n):
            size = abs(residual[i]) * (np.exp(-log_scale[i]) if turn else 1.0)
            mean, square = mean + size, square + size**2
            a, b = a + size * first[i], b + size * second[i]
        if not turn and a * a + b * b <= SCALE_TEST * (square - mean**2 / n):
            return log_scale[:0]
        for i in range(n):
            step = (a * first[i] + b * second[i]) / mean
            log_scale[i] = min(5.0, max(-5.0, log_scale[i] + step))
    return log_scale


@kernel
def _normalise(row: np.ndarray) -> None:
    mean, variance = row.sum() / len(row), 1e-12
    for value in row:
        variance += (value - mean) ** 2 / len(row)
    for i in range(len(row)):
        row[i] = (row[i] - mean) / np.sqrt(variance)
