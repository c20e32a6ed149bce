"""What an edge pays, in nats."""

import numpy as np

from castle_rit.kernels.compiling import compiled

# Paid once by an edge that is not linear, so that chance curvature seldom breaks a tie.
CURVE = 2.0
# A surcharge covers misfit, which does not grow with the coefficients. So it applies to at most
# this many base charges.
SURCHARGED = 5
# What each further coefficient pays: a little over the half nat that it gains by chance.
PER_COEFFICIENT = 0.6


@compiled
def edge_charge(base_charge: float, coefficients: int, surcharge: float) -> float:
    """A false edge gains this by chance about as rarely, however many coefficients it has.

    It follows the chi-square quantile, a little above it for wide blocks, whose tails are heavier.
    """
    q = max(coefficients, 1)
    charge = base_charge + PER_COEFFICIENT * (q - 1) + (np.sqrt(q) - 1) * np.sqrt(base_charge)
    return charge + (surcharge - 1) * min(charge, SURCHARGED * base_charge)
