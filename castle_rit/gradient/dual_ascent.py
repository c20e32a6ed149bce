"""The augmented Lagrangian: minimise loss + ρ/2·h² + α·h, and raise ρ and α until h is 0."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from castle_rit._runtime.progress import Tick

# Beyond this, ρ·h² hides the loss even in double precision, whatever limit the user gave.
LARGEST_RHO = 1e30


@dataclass(frozen=True)
class Schedule:
    max_rounds: int
    h_tol: float
    rho_max: float
    rho: float = 1.0
    alpha: float = 0.0
    growth: float = 10.0
    """ρ is multiplied by this whenever h fails to shrink to the share `shrinkage`."""
    shrinkage: float = 0.25


def dual_ascent(descend: Callable[[float, float], float], schedule: Schedule, tick: Tick) -> float:
    """`descend(ρ, α)` minimises the Lagrangian from where it last stood, and returns h."""
    rho, alpha, h = schedule.rho, schedule.alpha, inf
    for _ in range(schedule.max_rounds):
        previous = h
        while True:
            h = descend(rho, alpha)
            tick("phase 1")
            if h <= max(schedule.shrinkage * previous, schedule.h_tol):
                break
            if schedule.growth == 1:  # only α can then tighten the constraint
                break
            rho *= schedule.growth
            if rho >= min(schedule.rho_max, LARGEST_RHO):
                return h
        if h <= schedule.h_tol:
            break
        alpha += rho * h
    return h
