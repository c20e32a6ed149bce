"""Each level's effect, where a result's tables hold only the norm of a block of slopes."""

from collections.abc import Hashable

import numpy as np
from scipy.optimize import linear_sum_assignment

from castle_rit.values.graphs import parents_of
from castle_rit.values.summaries import Summaries

# Bins blur a covariance by less than this. A worse match of names to levels is not trusted.
MISMATCH = 0.1


def level_effects(
    kept: Summaries, cause: Hashable, effect: Hashable
) -> list[tuple[str, float, float]]:
    """(level, least-squares effect against the first, its error), given the effect's other parents.

    Empty unless the cause is a category whose levels are all named, and the effect is one column.
    """
    i, j = kept.names.index(cause), kept.names.index(effect)
    own, targets = (np.flatnonzero(kept.owners == k) for k in (i, j))
    levels, others = kept.bins[i].levels, [k for k in parents_of(kept.dag, j) if k != i]
    if len(targets) > 1 or len(levels) != len(own) + 1:
        return []
    if (codes := _codes(kept, i, [j, *others])) is None:
        return []
    inputs, target = np.append(own, np.flatnonzero(np.isin(kept.owners, others))), targets[0]
    inverse = np.linalg.pinv(kept.covariance[np.ix_(inputs, inputs)], hermitian=True)
    slopes = inverse @ (cross := kept.covariance[inputs, target])
    left = max(kept.covariance[target, target] - cross @ slopes, 0)
    noise, unit = left / max(kept.worth[i, j] - len(inputs) - 1, 1), kept.units[target]
    # The commonest level has code 0 and no indicator.
    indicators = np.eye(len(levels), len(inputs), -1)[codes]
    contrasts = indicators - indicators[0]
    errors = np.sqrt(noise * ((contrasts @ inverse) * contrasts).sum(axis=1).clip(0))
    return list(zip(levels, contrasts @ slopes * unit, errors * abs(unit)))


def _codes(kept: Summaries, category: int, others: list[int]) -> np.ndarray | None:
    """Each named level's code. The covariances know levels by code, and the counts by name.

    Both give a level's share and its covariance with `others`, so those match them up. Levels that
    agree in all of that also have the same effect.
    """
    own = np.flatnonzero(kept.owners == category)
    shares = 0.5 - np.sqrt((1 / 4 - kept.covariance[own, own]).clip(0))
    by_code, by_name = [np.append(1 - shares.sum(), shares)], list[np.ndarray]()
    for other in others:
        columns = np.flatnonzero(kept.owners == other)
        counts = kept.table(category, other) if len(columns) == 1 else None
        if counts is None or not counts.any():
            continue
        counts, bins, column = counts / counts.sum(), kept.bins[other], columns[0]
        values = np.convolve(bins.edges or range(len(bins) + 1), [0.5, 0.5], "valid")
        values = (values - counts.sum(axis=0) @ values) / (np.ptp(values) or 1)
        values /= np.sqrt(counts.sum(axis=0) @ values**2) or 1
        spread = np.copysign(np.sqrt(kept.covariance[column, column]) or 1, kept.units[column])
        covariances = kept.covariance[own, column] / spread
        by_code.append(np.append(-covariances.sum(), covariances))
        by_name = [*(by_name or [counts.sum(axis=1)]), counts @ values]
    if not by_name:
        return None
    gaps = np.array(by_name)[:, :, None] - np.array(by_code)[:, None]
    names, codes = linear_sum_assignment((gaps**2).sum(axis=0))
    return codes if abs(gaps[:, names, codes]).max() < MISMATCH else None
