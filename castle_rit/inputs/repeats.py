"""Tells rows that were copied from rows that agree by chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.values.blocks import Block

# Fewer repeated rows than this share of the distinct ones change no test.
MATERIAL = 0.03


def distinct_rows(blocks: Sequence[Block]) -> np.ndarray | None:
    """The first of each set of copies, or None if equal rows are few or could be chance.

    Rows that agree by chance in every column come with many more that agree in only half of them.
    """
    rng = np.random.default_rng(0)

    def hashed(block: Block) -> np.ndarray:
        cells = block.marked_cells
        return np.sin(1 + cells @ rng.uniform(50, 100, cells.shape[1]))

    keys = [hashed(block) for block in blocks]
    codes, distinct = pd.factorize(sum(keys))
    repeated = int((np.bincount(codes) > 1).sum())
    if repeated < MATERIAL * len(distinct) or len(distinct) < MIN_ROWS:
        return None
    firsts = np.unique(codes, return_index=True)[1]
    # A column that recodes another would put the same information into both halves.
    keys = list({pd.factorize(key[firsts])[0].tobytes(): key[firsts] for key in keys}.values())
    keys.sort(key=lambda key: -len(pd.unique(key)))
    halves = [sum(keys[start::2]) for start in (0, 1)] if len(keys) > 1 else keys
    collisions = len(firsts) - max(len(pd.unique(half)) for half in halves)
    return np.sort(firsts) if collisions < repeated / 4 else None
