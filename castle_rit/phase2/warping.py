"""Other scales on which the noise may be additive.

Logs suit concentrations and prices, and normal scores a reading that saturates or stretches.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from castle_rit.values.blocks import Block, standardise

# Offsets of the logarithm's origin below the least value, in units of the median's distance.
OFFSETS = np.logspace(-2, 0.5, 6)
# A column is warped if that brings it this many nats a row closer to a normal law.
MIN_GAIN = 0.03


def warped(blocks: Sequence[Block]) -> tuple[list[Block], float]:
    """The blocks with each skewed column on a log scale, and the Jacobian's cost of the change."""
    result, cost = [], 0.0
    for block in blocks:
        if block.is_measured:
            columns, gains = zip(*map(_warp, standardise(block.values).T))
            if any(gains):
                block = replace(block, values=np.column_stack(columns))
                cost -= sum(gains) * len(block.values)
        result.append(block)
    return result, cost


def _warp(column: np.ndarray) -> tuple[np.ndarray, float]:
    """The column on its best scale, and the mean log slope of that map."""
    low, middle, high = np.quantile(column, [0.05, 0.5, 0.95])
    if max(high - middle, middle - low) < 1.2 * min(high - middle, middle - low):
        return column, 0.0
    lifted = column - column.min() if high + low > 2 * middle else column.max() - column
    # Only values above the floor set the unit, so that a heap of zeros is not torn from the rest.
    above = lifted[lifted > 0]
    if len(above) < 0.9 * len(column):
        return column, 0.0
    logs = np.log(lifted + np.median(above) * OFFSETS[:, None])
    gains = -logs.mean(axis=1) - np.log(logs.std(axis=1))
    best = int(np.argmax(gains))
    return (
        (standardise(logs[best]), float(gains[best])) if gains[best] > MIN_GAIN else (column, 0.0)
    )


def normal_scores(blocks: Sequence[Block]) -> list[Block]:
    """The blocks with each measurement replaced by the normal quantile of its rank."""

    def scores(values: np.ndarray) -> np.ndarray:
        return standardise(ndtri((rankdata(values, axis=0) - 0.5) / len(values)))

    return [replace(b, values=scores(b.values)) if b.is_measured else b for b in blocks]
