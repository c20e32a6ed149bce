"""One numeric column on one scale: its standardised values, its bins, and curves over the bins."""

from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np

from castle_rit.features.scales import HIGH, Scale

# Curves are tables over this many bins, so that summing a column's curves costs one look-up a row.
BINS = 256
# The bulk takes these bins, and each state that stands apart one of the others.
BULK_BINS = BINS - HIGH
# The kernel whose leading eigenfunctions are the curves, in robust deviations, and its knots.
LENGTH_SCALE = 1.5
KNOTS = 16


class Axis:
    """`curves` is (count, BINS), smoothest first: uncorrelated with each other and the values.

    With `levels`, each value has a bin of its own, and the curves can write any function.
    """

    def __init__(
        self, scale: Scale, values: np.ndarray, counts: np.ndarray, curves: int, levels: bool
    ) -> None:
        self.scale, self._levels = scale, values if levels else None
        states, mapped = scale.states(values), scale.transform.forward(values)
        known, bulk = counts * ~scale.is_void[states], counts * (states == 0)
        self._mean = known @ mapped / known.sum()
        self._deviation = np.sqrt(known @ (mapped - self._mean) ** 2 / counts.sum()) or 1.0
        standard = (mapped - self._mean) / self._deviation
        ends = np.cumsum(bulk)
        low, middle, high = np.searchsorted(
            ends, np.array([0.5, BINS / 2, BINS - 0.5]) * ends[-1] / BINS
        )
        self._middle = standard[middle]
        self._spread = 3 * bulk @ np.abs(standard - self._middle) / ends[-1] + 1e-12
        softened = self._softened(standard)
        self._low, self._width = softened[low], max(softened[high] - softened[low], 1e-9)

        pairs = bulk * (bulk - 1.0)
        gaps = np.diff(standard)
        nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
        self.step = float(pairs @ nearest / pairs.sum()) if len(gaps) and pairs.any() else 0.0
        """The usual distance between neighbouring values, among the tied ones."""
        self.ties = float(pairs.sum() / ends[-1] ** 2)
        """The chance that two rows of the bulk share a value."""

        self.curves = np.zeros((0, BINS))
        if curves:
            bins = np.arange(len(values)) if levels else self._bins(softened, states)
            standard[scale.is_void[states]] = 0
            if levels:
                rough = np.zeros((len(values) - 1, BINS))
                positions = (np.arange(len(values)) + 0.5) / len(values)
                rough[:, bins] = np.cos(np.pi * np.arange(2, len(values) + 1)[:, None] * positions)
            else:
                centred = softened - bulk @ softened / ends[-1]
                rough = _bumps(
                    round(self._width / (np.sqrt(bulk @ centred**2 / ends[-1]) + 1e-6), 1)
                )
            shares, sums = (
                np.bincount(bins, w / counts.sum(), BINS) for w in (counts, counts * standard)
            )
            self.curves = _orthonormal(rough, shares, sums, 0 if levels else curves)

    def encode(self, column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The standardised values, which are 0 where they are void; the bins; and the states."""
        standard, states = self.standardised(column)
        if self._levels is not None:
            bins = np.searchsorted(self._levels[:-1] / 2 + self._levels[1:] / 2, column)
            return standard, bins, states
        return standard, self._bins(self._softened(standard), states), states

    def _bins(self, softened: np.ndarray, states: np.ndarray) -> np.ndarray:
        share = (softened - self._low) / self._width
        bins = (share * BULK_BINS).clip(0, BULK_BINS - 1).astype(np.uint16)
        if (apart := states.nonzero()[0]).size:
            bins[apart] = BULK_BINS - 1 + states[apart].astype(np.uint16)
        return bins

    def standardised(self, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`encode` without the bins."""
        states = self.scale.states(column)
        standard = (self.scale.transform.forward(column) - self._mean) / self._deviation
        if (apart := states.nonzero()[0]).size:
            standard[apart[self.scale.is_void[states[apart]]]] = 0
        return standard, states

    @property
    def deviation(self) -> float:
        """The length of one standardised unit, on the scale."""
        return self._deviation

    def log_slopes(self, column: np.ndarray) -> np.ndarray:
        """Of the standardised values in the cells."""
        return np.log(self.scale.transform.slopes(column) / self._deviation)

    def unfenced(self, with_codes: bool) -> Axis:
        """For new rows, in which a far value is meant. A code stays void only `with_codes`."""
        axis, placeholders = copy(self), self.scale.placeholders * with_codes
        axis.scale = replace(self.scale, fence=(-np.inf, np.inf), placeholders=placeholders)
        axis.curves = axis.curves[:0].copy()
        return axis

    def decode(self, standard: np.ndarray) -> np.ndarray:
        return self.scale.transform.inverse(self._mean + self._deviation * standard)

    def _softened(self, standard: np.ndarray) -> np.ndarray:
        """About linear in the bulk and logarithmic in the tails."""
        x = (standard - self._middle) / self._spread
        return np.copysign(np.log(abs(x) + np.sqrt(x * x + 1)), x)  # a faster arcsinh


@lru_cache(200)
def _bumps(width: float) -> np.ndarray:
    """A root of the Gaussian kernel over the bulk's bins, which span `width` deviations."""
    knots, points = np.linspace(0, width, KNOTS), (np.arange(BULK_BINS) + 0.5) * width / BULK_BINS
    kernel = np.exp(-0.5 * ((knots[:, None] - np.append(knots, points)) / LENGTH_SCALE) ** 2)
    spectrum, vectors = np.linalg.eigh(kernel[:, :KNOTS])
    kept = spectrum > 1e-12
    bumps = np.zeros((kept.sum(), BINS))
    bumps[:, :BULK_BINS] = (vectors[:, kept] / np.sqrt(spectrum[kept])).T @ kernel[:, KNOTS:]
    return bumps


def _orthonormal(
    rough: np.ndarray, shares: np.ndarray, sums: np.ndarray, leading: int
) -> np.ndarray:
    """The atoms' indicators, then `rough` (or its `leading` components), beyond a line.

    `shares` holds each bin's share of the rows, and `sums` that times its mean value.
    """
    root = np.sqrt(shares)
    safe = np.where(root > 0, root, np.inf)
    atoms = BULK_BINS + shares[BULK_BINS : BINS - 2].nonzero()[0]
    basis, rough = [root], rough * root

    def add(vectors: np.ndarray) -> None:
        for vector in vectors:
            known = np.array(basis)
            vector = vector - (known @ vector) @ known
            if (norm := np.sqrt(vector @ vector)) > 1e-6:
                basis.append(vector / norm)

    add(np.array([sums / safe]))
    straight = len(basis)
    add(np.arange(BINS) == atoms[:, None])
    if leading:
        known = np.array(basis)
        rough -= rough @ known.T @ known
        variances, vectors = np.linalg.eigh(rough @ rough.T)
        usable = np.flatnonzero(variances > 1e-11)[::-1][:leading]
        basis.extend((vectors[:, usable] / np.sqrt(variances[usable])).T @ rough)
    else:
        add(rough)
    return np.array(basis)[straight:] / safe
