"""Each level's effect, where a result's tables hold only the norm of a block of slopes."""

from collections.abc import Hashable

import numpy as np

from castle_rit.values.graphs import parents_of
from castle_rit.values.summaries import Summaries


def level_effects(
    kept: Summaries, cause: Hashable, effect: Hashable
) -> list[tuple[str, float, float]]:
    """(level, least-squares effect against the first, its error), given the effect's other parents.

    Empty unless the cause is a category, and the effect is one column.
    """
    i, j = kept.names.index(cause), kept.names.index(effect)
    own, targets = (np.flatnonzero(kept.owners == k) for k in (i, j))
    levels, others = kept.bins[i].levels, [k for k in parents_of(kept.dag, j) if k != i]
    if len(targets) > 1 or not (codes := [*kept.bins[i].codes]) or max(codes) > len(own):
        return []
    inputs, target = np.append(own, np.flatnonzero(np.isin(kept.owners, others))), targets[0]
    inverse = np.linalg.pinv(kept.covariance[np.ix_(inputs, inputs)], hermitian=True)
    slopes = inverse @ (cross := kept.covariance[inputs, target])
    left = max(kept.covariance[target, target] - cross @ slopes, 0)
    noise, unit = left / max(kept.worth[i, j] - len(inputs) - 1, 1), kept.units[target]
    # The commonest level has code 0 and no indicator.
    indicators = np.eye(len(own) + 1, len(inputs), -1)[codes]
    contrasts = indicators - indicators[0]
    errors = np.sqrt(noise * ((contrasts @ inverse) * contrasts).sum(axis=1).clip(0))
    return list(zip(levels, contrasts @ slopes * unit, errors * abs(unit)))
