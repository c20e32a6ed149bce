"""The scales on which a numeric column may enter a mechanism. Each depends on that column alone.

A column's cells are its bulk, its atoms (values that many rows share: a ceiling, a filled-in mean,
a code) and its extremes. A scale is a monotone map of the bulk, and says which cells stand apart.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from castle_rit.values.blocks import mid_ranks

# An atom holds this share of the rows, and this many times more than any of the values near it.
ATOM_SHARE = 0.01
ATOM_HEIGHT = 3
MAX_ATOMS = 3
LOW, HIGH = MAX_ATOMS + 1, MAX_ATOMS + 2
# A value is extreme beyond this many times the distance from the median to the start of its tail:
# 4.5 deviations for a normal column, and further out on a skewed one's long side.
TAIL = 0.05
FENCE = 2.75
# A logarithm is worth trying if it brings a column this many nats a row closer to a normal law.
SKEW_GAIN = 0.03


@dataclass(frozen=True, eq=False)
class Identity:
    name: ClassVar[str] = ""

    def forward(self, column: np.ndarray) -> np.ndarray:
        return column

    def inverse(self, mapped: np.ndarray) -> np.ndarray:
        return mapped

    def slopes(self, column: np.ndarray) -> np.ndarray:
        return np.ones(len(column))


@dataclass(frozen=True, eq=False)
class Logarithm:
    """side · log(side · x - floor + offset). Below the floor it goes on as a line."""

    name: ClassVar[str] = "log"
    side: float
    floor: float
    offset: float

    def forward(self, column: np.ndarray) -> np.ndarray:
        lifted = self.side * column - self.floor
        return self.side * (
            np.log(lifted.clip(0) + self.offset) + lifted.clip(None, 0) / self.offset
        )

    def inverse(self, mapped: np.ndarray) -> np.ndarray:
        logs = self.side * mapped - np.log(self.offset)
        return self.side * (
            self.floor + self.offset * (np.expm1(logs.clip(0, 50)) + logs.clip(None, 0))
        )

    def slopes(self, column: np.ndarray) -> np.ndarray:
        return 1 / ((self.side * column - self.floor).clip(0) + self.offset)


@dataclass(frozen=True, eq=False)
class Ranks:
    """Normal scores, between knots. Beyond them it stays level."""

    name: ClassVar[str] = "ranks"
    values: np.ndarray
    scores: np.ndarray

    def forward(self, column: np.ndarray) -> np.ndarray:
        return np.interp(column, self.values, self.scores)

    def inverse(self, mapped: np.ndarray) -> np.ndarray:
        return np.interp(mapped, self.scores, self.values)

    def slopes(self, column: np.ndarray) -> np.ndarray:
        return (np.diff(self.scores) / np.diff(self.values))[self.values[1:-1].searchsorted(column)]


@dataclass(frozen=True, eq=False)
class Scale:
    transform: Identity | Logarithm | Ranks
    atoms: tuple[float, ...] = ()
    placeholders: tuple[float, ...] = ()
    """The atoms that may stand for no value at all, and so say nothing as a cause."""
    fence: tuple[float, float] = (-np.inf, np.inf)
    held: tuple[float, ...] = ()
    """Values that an experiment set, which are never errors however far out they lie."""

    @property
    def name(self) -> str:
        return self.transform.name

    def states(self, column: np.ndarray) -> np.ndarray:
        """0 in the bulk, 1 and up at the atoms, and `LOW` or `HIGH` beyond the fence."""
        states = np.zeros(len(column), np.int8)
        if self.fence[1] < np.inf:
            states[column < self.fence[0]], states[column > self.fence[1]] = LOW, HIGH
        for value in self.held:
            states[column == value] = 0
        for state, atom in enumerate(self.atoms, 1):
            states[column == atom] = state
        return states

    @cached_property
    def is_void(self) -> np.ndarray:
        """By state: whether a cause's value is disregarded there."""
        void = np.zeros(HIGH + 1, dtype=bool)
        void[[LOW, HIGH, *(1 + self.atoms.index(atom) for atom in self.placeholders)]] = True
        return void


def scales_of(
    values: np.ndarray, counts: np.ndarray, few: bool, held: tuple[float, ...] = ()
) -> list[Scale]:
    """A column's scale in each of `VIEWS`, from its sorted distinct values.

    A view that would change nothing repeats the scale before it. A column with `few` values gets
    no logarithm, and no atoms but detached ones.
    """
    detached = _detached(values, counts)
    spikes = [] if few else [at for at in _spikes(counts) if at not in detached]
    atoms = (detached + spikes)[:MAX_ATOMS]
    if len(values) - len(atoms) < 3:
        atoms = detached = []
    inside = np.delete(np.arange(len(values)), detached)
    placeholders = [at for at in atoms if at not in (inside[0], inside[-1])]
    rest, weights = np.delete(values, atoms), np.delete(counts, atoms)
    given = Scale(Identity(), tuple(values[atoms]), tuple(values[detached]), held=held)
    fence = _fence(rest, weights)
    bulk = given
    if len(placeholders) > len(detached) or not fence[0] <= rest[0] <= rest[-1] <= fence[1]:
        bulk = replace(given, placeholders=tuple(values[placeholders]), fence=fence)
    logs = None if few else _logs(bulk, np.delete(values, placeholders), rest, weights, fence)
    return [given, bulk, logs or bulk, _ranks(values, counts)]


def quantiles(values: np.ndarray, counts: np.ndarray, shares: np.ndarray | list) -> np.ndarray:
    ends = np.cumsum(counts)
    return values[np.searchsorted(ends, np.multiply(shares, ends[-1]))]


def _spikes(counts: np.ndarray) -> list[int]:
    """The values far commoner than the five on each side. Rounding to fives makes none."""
    common = np.flatnonzero(counts >= max(ATOM_SHARE * counts.sum(), 2 * ATOM_HEIGHT))
    spikes = []
    for at in common[np.argsort(-counts[common], kind="stable")][:10].tolist():
        near = np.append(counts[max(at - 5, 0) : at], counts[at + 1 : at + 6])
        if counts[at] > ATOM_HEIGHT * (near.max(initial=0) + 1):
            spikes.append(at)
    return spikes


def _detached(values: np.ndarray, counts: np.ndarray) -> list[int]:
    """Shared values at either end that lie further from the rest than the rest is wide."""
    found = []
    for end, way in (0, 1), (len(values) - 1, -1):
        ordered, weights = values[::way], counts[::way]
        for depth in range(1, min(MAX_ATOMS, len(values) - 2)):
            if weights[depth - 1] < ATOM_HEIGHT:
                break
            near, far = quantiles(ordered[depth:], weights[depth:], [0, 1 - TAIL])
            if abs(near - ordered[depth - 1]) > abs(far - near) > 0:
                found += [end + way * k for k in range(depth)]
                break
    return found


def _fence(values: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    low, middle, high = quantiles(values, counts, [TAIL, 0.5, 1 - TAIL])
    # A side with next to no spread is a floor, and says nothing about scale.
    least = 0.2 * (high - low) or np.inf
    return middle - FENCE * max(middle - low, least), middle + FENCE * max(high - middle, least)


def _logs(
    bulk: Scale,
    values: np.ndarray,
    rest: np.ndarray,
    counts: np.ndarray,
    fence: tuple[float, float],
) -> Scale | None:
    """±log(±(x - origin)), with the origin that makes the bulk most nearly normal."""
    sample = quantiles(rest, counts, mid_ranks(np.ones(200)))
    centred = sample - sample.mean()
    skew = np.mean(centred**3) / (centred.std() ** 3 + 1e-300)
    if skew**2 / 12 < SKEW_GAIN / 3:  # about what a logarithm could gain
        return None
    side = np.sign(skew)
    floor = np.min(
        side * values, where=side * values >= min(side * np.array(fence)), initial=np.inf
    )
    lifted = np.maximum(side * sample - floor, 0)
    if not (middle := np.median(lifted)) > 0:
        return None
    offsets = middle * np.logspace(-2, 0.5, 11)
    logs = np.log(lifted + offsets[:, None])
    gains = np.log(lifted.std() / logs.std(axis=1)) - logs.mean(axis=1)
    if not gains.max() > SKEW_GAIN:
        return None
    logarithm = Logarithm(side, floor, offsets[np.argmax(gains)])
    ends = side * logarithm.inverse(np.array(_fence(logarithm.forward(rest), counts)))
    low, high = sorted(side * np.array([floor, ends.max()]) * 1.0)
    margin = 1e-9 * (high - low)
    return replace(bulk, transform=logarithm, fence=(low - margin, high + margin))


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """Each value's mean, if the column were a normal law cut at its quantiles."""
    heights = np.exp(-0.5 * ndtri(np.append(0, np.cumsum(counts)) / counts.sum()) ** 2)
    return -np.diff(heights) * counts.sum() / counts / np.sqrt(2 * np.pi)


def _ranks(values: np.ndarray, counts: np.ndarray) -> Scale:
    scores = normal_scores(counts)
    # So many knots follow a column closely, and are no copy of it.
    knots = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], 200)))
    return Scale(Ranks(values[knots], scores[knots]))
