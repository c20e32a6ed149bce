"""What a model pays for its complexity, in nats."""

from math import log, sqrt

import numpy as np
from scipy.special import chdtrc, chdtri

# Up to this many rows, sampling noise hides what a model that is only nearly right leaves behind.
TRUSTED_ROWS = 1000
# A shorter table misses far more edges than it invents, so its charge falls by this power of its
# rows: to 0.85 at 200. The probabilities discount the weak edges that this lets in.
SHORT = 0.1
# The share of the pairs taken to be related that may be so by chance.
FALSE_DISCOVERIES = 0.05


def base_charge_for(rows: int, concepts: int, edge_penalty: float) -> float:
    """For an edge with one coefficient: BIC's log(n)/2, plus log d for its choice among d."""
    discount = min(1.0, rows / TRUSTED_ROWS) ** SHORT
    return edge_penalty * discount * (log(rows) / 2 + log(max(concepts, 4)))


def sparse_charge(rows: int, correlations: np.ndarray, widths: np.ndarray) -> float:
    """The least that an edge should pay, given how few pairs are related at all.

    It is Benjamini and Hochberg's threshold, which is Bonferroni's if no pair is related.
    """
    one, other = np.triu_indices(len(widths), 1)
    statistics = -rows * np.log1p(1e-12 - correlations[one, other] ** 2)
    p_values = np.sort(chdtrc(widths[one] * widths[other], statistics))
    levels = FALSE_DISCOVERIES * np.arange(1, len(one) + 1) / max(len(one), 1)
    return float(chdtri(1, levels[p_values <= levels].max(initial=levels.min(initial=1))) / 2)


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
