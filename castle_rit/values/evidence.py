"""Plain records of what phase 2 found. Nodes are positions among the blocks."""

from dataclasses import dataclass
from math import nan
from typing import Literal, NamedTuple

import numpy as np

Direction = Literal["decided", "undecided", "known"]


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
class ResidualView:
    """One direction of an edge on a sample of rows: the supposed cause, and what it leaves."""

    cause: np.ndarray
    residual: np.ndarray
    cause_scale: str = ""
    effect_scale: str = ""


class Computation(NamedTuple):
    """A concept that its parents determine."""

    child: int
    parents: tuple[int, ...]
    formula: str
    """"copy", "sum", "product" or "function"."""


@dataclass(frozen=True, eq=False)
class Findings:
    """A DAG with the evidence for each of its edges."""

    dag: np.ndarray
    edges: tuple[EdgeEvidence, ...]
    views: dict[tuple[int, int], ResidualView]
    """By (supposed cause, supposed effect); each edge has both directions."""
    slopes: np.ndarray
    """(cause, effect), in the data's units."""
    scales: tuple[str, ...]
    """Each concept's transformation as an effect, in words."""
    computed: tuple[Computation, ...] = ()
    probability: np.ndarray | None = None
    """(cause, effect): the chance of an edge that points this way. Only the search gives it."""
    confounded: tuple[tuple[int, int, float], ...] = ()
    """Pairs that a hidden cause explains best, and the chance of that."""
