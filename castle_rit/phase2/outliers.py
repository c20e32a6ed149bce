"""Sets aside the rows with a gross outlier, which would otherwise decide every regression.

Dropping a row keeps the relations among the others exact, as clipping a cell would not.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from castle_rit.values.blocks import Block

# A value is gross beyond this many times the distance from the median to the 5% or 95% point on
# its side: 4.5 deviations for a normal column, and further out on a skewed one's long side.
FENCE = 2.75
MAX_SHARE = 0.15
MIN_GROUP = 3


def without_outliers(blocks: Sequence[Block]) -> Sequence[Block]:
    n = len(blocks[0].values)
    worst = np.zeros(n)
    for block in blocks:
        if block.is_measured:
            low, middle, high = np.quantile(block.values, [0.05, 0.5, 0.95], axis=0)
            reach = np.where(block.values > middle, high - middle, middle - low)
            # A side with next to no spread is a floor or a spike, and says nothing about scale.
            reach = np.maximum(reach, 0.2 * (high - low))
            distance = np.abs(block.values - middle) / np.where(reach > 0, reach, np.inf)
            worst = np.maximum(worst, distance.max(axis=1))
    kept = worst <= max(FENCE, np.quantile(worst, 1 - MAX_SHARE))
    if not kept.all():
        for groups in _groupings(blocks):
            sizes = np.bincount(groups)
            # Extreme values that come with one rare level are its effect, and no accident.
            emptied = (2 * np.bincount(groups, ~kept) > sizes) & (sizes >= MIN_GROUP)
            kept |= emptied[groups]
    return blocks if kept.all() else [block.take(np.flatnonzero(kept)) for block in blocks]


def _groupings(blocks: Sequence[Block]) -> Iterator[np.ndarray]:
    """The levels of each category; and for a column that is mostly one value, whether it is."""
    for block in blocks:
        if block.codes is not None:
            yield block.codes
        else:
            for unusual in (block.values != np.median(block.values, axis=0)).T:
                if unusual.mean() < 0.5:
                    yield unusual.astype(int)
