"""Plain records of what phase 2 found. Nodes are positions among the blocks."""

from dataclasses import dataclass, field
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from castle_rit.values.stored import State, Stored
from castle_rit.values.summaries import Summaries

Direction = Literal["decided", "believed", "undecided", "known"]
Change = Literal["level", "spread", "causes"]

# A view has this many bins each way, which reach this many deviations from the mean.
VIEW_BINS, VIEW_REACH = 20, 3.2


@dataclass(frozen=True)
class Dependence:
    """An HSIC test of independence; the default stands for a test that is undefined."""

    hsic: float = nan
    p_value: float = nan
    size: float = nan
    """HSIC scaled to lie between 0 and 1, like a squared correlation."""


@dataclass(frozen=True)
class EdgeEvidence:
    cause: int
    effect: int
    strength: float
    direction: Direction
    forward: Dependence = Dependence()
    backward: Dependence = Dependence()
    poor_fit: bool = False


@dataclass(frozen=True, eq=False)
class ResidualView(Stored):
    """One direction of an edge: how many rows have each standardised cause and residual."""

    counts: np.ndarray
    cause_scale: str = ""
    effect_scale: str = ""

    @staticmethod
    def binned(cause: np.ndarray, residual: np.ndarray) -> np.ndarray:
        both = np.array([cause, residual], dtype=float)
        both -= both.sum(axis=1, keepdims=True) / max(len(cause), 1)
        # The mean size, unlike the deviation, lets no few rows squeeze the rest into one bin.
        both /= (
            1.25 * VIEW_REACH * abs(both).sum(axis=1, keepdims=True) / max(len(cause), 1) + 1e-30
        )
        x, y = ((both + 1) * (VIEW_BINS / 2)).clip(0, VIEW_BINS - 1).astype(int)
        return (
            np.bincount(x * VIEW_BINS + y, minlength=VIEW_BINS**2)
            .reshape(VIEW_BINS, -1)
            .astype(np.uint16)
        )

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target == 2:  # format 1 held the rows themselves
            return vars(cls(cls.binned(state["cause"], state["residual"])))
        return state


class Computation(NamedTuple):
    """A concept that its parents determine."""

    child: int
    parents: tuple[int, ...]
    formula: Literal["copy", "sum", "product", "function"]


class Shift(NamedTuple):
    """A concept whose mechanism differs in one environment."""

    environment: int
    concept: int
    change: Change
    evidence: float
    """In nats."""


class Conflict(NamedTuple):
    """A piece of knowledge that the data argues against, and what the data shows of that pair."""

    cause: int
    effect: int
    finding: Literal["this direction", "an edge", "no edge", "against a belief"]


@dataclass(frozen=True, eq=False)
class Findings:
    """A DAG over the concepts and their context, with the evidence for each of its edges."""

    dag: np.ndarray
    edges: tuple[EdgeEvidence, ...] = ()
    views: dict[tuple[int, int], ResidualView] = field(default_factory=dict)
    """By (supposed cause, supposed effect); each edge has both directions."""
    probability: np.ndarray | None = None
    """(cause, effect): the chance of an edge that points this way. Only the search gives it."""
    confounded: tuple[tuple[int, int, float], ...] = ()
    """Pairs that a hidden cause explains best, and the chance of that."""
    conflicts: tuple[Conflict, ...] = ()
    holds: float = 0.0
    """The chance that the search's model holds in this table."""
    belief_weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Description:
    """What the mechanisms of a graph say."""

    slopes: np.ndarray
    """(cause, effect), in the data's units."""
    totals: np.ndarray
    """The same along all paths together, among the concepts."""
    scales: tuple[str, ...]
    """Each concept's transformation as an effect, in words."""
    determined: tuple[Computation, ...] = ()
    shifts: tuple[Shift, ...] = ()
    summaries: Summaries | None = None
