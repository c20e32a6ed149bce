"""How far a table's beliefs are to be trusted, and which of them the data overrules."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from castle_rit.values.evidence import Conflict
from castle_rit.values.graphs import edges_of

# The chance, before the data is seen, that the beliefs are as good as they say and not mere chance.
SOUND = 0.9


def weight_of(log_odds: np.ndarray, direction: np.ndarray) -> float:
    """The posterior chance that the beliefs are sound, over the prior one, and at most 1.

    Each edge has a belief's `log_odds`, and the data's chance of the same `direction`.
    """
    believed = expit(log_odds)
    evidence = np.log(2 * (believed * direction + (1 - believed) * (1 - direction))).sum()
    return float(min(1, expit(logit(SOUND) + evidence) / SOUND))


def overruled(log_odds: np.ndarray, decided: np.ndarray) -> Iterator[Conflict]:
    """The edges in the mask `decided` that were believed to point the other way, at 2 to 1."""
    for cause, effect in edges_of(decided & (log_odds <= -np.log(2))):
        yield Conflict(cause, effect, "against a belief")
