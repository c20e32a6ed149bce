"""Rows that are equal: whether they were copied, and whether a sort has put them together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from castle_rit.values.blocks import Block

# A few kinds of row may recur by their nature, as one of all zeros does. So the counts are cut at
# this quantile, after this many rows that stand alone have been added to them.
USUAL, PRIOR_ROWS = 0.95, 100


def row_keys(blocks: Sequence[Block]) -> list[np.ndarray]:
    """For each block, a number that two rows share only if their cells are equal."""
    rng = np.random.default_rng(0)
    cells = (block.marked_cells for block in blocks)
    return [np.sin(1 + own @ rng.uniform(50, 100, own.shape[1])) for own in cells]


def copies_per_row(keys: Sequence[np.ndarray], kinds: np.ndarray) -> float:
    """How often the usual row was entered. `kinds` numbers the distinct rows.

    Rows that agree by chance in every column come with others that agree in only half of them. So
    only those rows are counted that no different row matches in either half of the columns.
    """
    counts, firsts = np.bincount(kinds), np.unique(kinds, return_index=True)[1]
    if len(counts) == len(kinds):
        return 1.0
    keys = sorted((key[firsts] for key in keys), key=lambda key: -len(pd.unique(key)))
    # A column with ties that recodes another would put the same information into both halves.
    keys = list({_pattern(key) or j: key for j, key in enumerate(keys)}.values())
    matched = [pd.Series(sum(keys[start::2])).duplicated(keep=False) for start in (0, 1)]
    counts = np.append(counts[~np.any(matched, axis=0)], np.ones(PRIOR_ROWS))
    counts = np.minimum(counts, np.quantile(counts, USUAL))
    return float(counts @ counts / counts.sum())


def _pattern(key: np.ndarray) -> bytes:
    """Which rows are tied; nothing if none are."""
    codes, distinct = pd.factorize(key)
    return codes.tobytes() * (len(distinct) < len(key))


def without_gathered_rows(kinds: np.ndarray) -> np.ndarray:
    """A mask that keeps one row of the longest run of each kind.

    A table that was expanded from counts has one run of each, whose length says nothing of how its
    rows are related.
    """
    starts = np.diff(kinds, prepend=-1) != 0
    runs = np.cumsum(starts) - 1
    by_length = np.argsort(-np.bincount(runs), kind="stable")
    longest = by_length[np.unique(kinds[starts][by_length], return_index=True)[1]]
    return starts | ~np.isin(runs, longest)
