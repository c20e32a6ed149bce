"""What a model pays for its complexity, in nats."""

from math import log, sqrt

import numpy as np

from castle_rit._runtime.compiled import compiled

# Paid once by an edge that is not linear, so that chance curvature seldom breaks a tie.
CURVE = 2.0
# Up to this many rows, sampling noise hides what a model that is only nearly right leaves behind.
TRUSTED_ROWS = 1000
# A shorter table misses far more edges than it invents, so its charge falls by this power of its
# rows: to 0.85 at 200. The probabilities discount the weak edges that this lets in.
SHORT = 0.1
# Misfit does not grow with the coefficients, so only this many base charges are surcharged.
SURCHARGED = 5
# What each further coefficient pays: a little over the half nat that it gains by chance.
PER_COEFFICIENT = 0.6


def base_charge_for(rows: int, concepts: int, edge_penalty: float) -> float:
    """For an edge with one coefficient: BIC's log(n)/2, plus log d for its choice among d."""
    discount = min(1.0, rows / TRUSTED_ROWS) ** SHORT
    return edge_penalty * discount * (log(rows) / 2 + log(max(concepts, 4)))


def parameter_charge(rows: int) -> float:
    """For a coefficient that shapes a mechanism and adds no edge: half of BIC's."""
    return log(rows) / 4


def surcharges(rows: int, correlations: np.ndarray) -> np.ndarray:
    """What multiplies each pair's charge in a long table.

    If a mediator is measured with a little error, or its effect is not quite fitted, some of a
    pair's correlation is left, and its gain grows with the rows. So a pair's charge grows with
    their root, as far as it is correlated. An otherwise unrelated pair keeps all its power.
    """
    return 1 + correlations * (sqrt(max(1.0, rows / TRUSTED_ROWS)) - 1)


@compiled
def edge_charge(base_charge: float, coefficients: int, surcharge: float) -> float:
    """The charge that a false edge with this many coefficients passes as rarely as one with one.

    It follows the chi-square quantile, a little above it for wide blocks, whose tails are heavier.
    """
    q = max(coefficients, 1)
    charge = base_charge + PER_COEFFICIENT * (q - 1) + (sqrt(q) - 1) * sqrt(base_charge)
    return charge + (surcharge - 1) * min(charge, SURCHARGED * base_charge)
