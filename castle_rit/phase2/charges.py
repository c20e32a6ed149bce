"""What a model pays for its complexity, in nats."""

from math import log, sqrt
from typing import NamedTuple

from numba import njit

# Paid once by an edge that is not linear, so that chance curvature seldom breaks a tie.
CURVE = 1.0
# Past this many rows the charges grow with the root of the rows. Real variables are all faintly
# related, and a charge of log(n) would join every pair of a long table; this one still tends to 0
# per row, so any true edge is found in the end.
TRUSTED_ROWS = 1000


class Charges(NamedTuple):
    edge: float
    """For an edge with one coefficient: BIC's log(n)/2, plus log d for its choice among d."""
    parameter: float
    """For each coefficient that shapes a mechanism and adds no edge."""
    caution: float
    """Multiplies what edges pay, in a long table."""

    @classmethod
    def of(cls, rows: int, concepts: int, edge_penalty: float) -> "Charges":
        edge = edge_penalty * (log(rows) / 2 + log(max(concepts, 4)))
        return cls(edge, log(rows) / 4, sqrt(max(1.0, rows / TRUSTED_ROWS)))


@njit(cache=True)
def edge_charge(single: float, coefficients: int) -> float:
    """The charge that a false edge with this many coefficients passes as rarely as one with one.

    It follows the chi-square quantile, a little above it for wide blocks, whose tails are heavier.
    """
    q = max(coefficients, 1)
    return single + 0.6 * (q - 1) + (sqrt(q) - 1) * sqrt(single)
