"""Environments as a cause, and the concepts that an experiment holds at one value."""

from dataclasses import replace

import numpy as np
import pandas as pd

from castle_rit.values.blocks import Block, complete_mask, standardise
from castle_rit.values.structure import Structure

# A concept is held if the other environments would give its one value so often with less chance.
BY_CHANCE = 1e-4


def environment_block(structure: Structure) -> Block:
    codes, levels = structure.environments, tuple(range(len(structure.conditions)))
    assert codes is not None
    raw = (codes[:, None] == levels[1:]).astype(np.float32)
    return Block(
        "environment", "categorical", standardise(raw), levels[1:], raw, levels[1:], codes, levels
    )


def with_held_rows(block: Block, environments: np.ndarray) -> Block:
    """Marks the environments in which a number has one value, if it varies in others."""
    if block.kind != "numeric":
        return block
    seen = complete_mask([block])
    cells = pd.Series(block.cells[seen, 0])
    found = cells.groupby(environments[seen]).agg(["min", "max", "size"])
    constant = found[found["min"] == found["max"]]
    rest = cells[~np.isin(environments[seen], constant.index)]
    if constant.empty or rest.empty:
        return block
    shares = (rest.value_counts().reindex(constant["min"], fill_value=0).to_numpy() + 1) / len(rest)
    held = constant.index[shares ** (constant["size"] - 1) < BY_CHANCE]
    return replace(block, held=seen & np.isin(environments, held)) if len(held) else block
