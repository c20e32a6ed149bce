"""What a model pays for its complexity, in nats."""

from math import log, sqrt
from typing import NamedTuple

from numba import njit

# Paid once by an edge that is not linear, so that chance curvature seldom breaks a tie.
CURVE = 1.0


class Charges(NamedTuple):
    edge: float
    """For an edge with one coefficient: BIC's log(n)/2, plus log d for its choice among d."""
    parameter: float
    """For each coefficient that shapes a mechanism and adds no edge."""

    @classmethod
    def of(cls, rows: int, concepts: int, edge_penalty: float) -> "Charges":
        return cls(edge_penalty * (log(rows) / 2 + log(max(concepts, 4))), log(rows) / 4)


@njit(cache=True)
def edge_charge(single: float, coefficients: int) -> float:
    """The charge that a false edge with this many coefficients passes as rarely as one with one.

    It follows the chi-square quantile, a little above it for wide blocks, whose tails are heavier.
    """
    q = max(coefficients, 1)
    return single + 0.6 * (q - 1) + (sqrt(q) - 1) * sqrt(single)
