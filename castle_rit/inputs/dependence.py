"""What the rows are worth, in a table that came with no word on how they are related.

This is a guess, so it may only weaken a claim: it drops no row, and adjusts for nothing.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.inputs.order import order_inflation
from castle_rit.inputs.repeats import copies_per_row, row_keys, without_gathered_rows
from castle_rit.inputs.sorting import rank_shares
from castle_rit.values.blocks import EncodedTable, standardise
from castle_rit.values.series import autocorrelations, follows_order, group_means

# The user is told if this many rows are worth only one independent row.
NOTICED = 1.25


def with_inflation(table: EncodedTable) -> EncodedTable:
    """With `structure.inflation`, if rows are copies or follow their order."""
    structure, found = table.structure, []
    if structure.subjects is not None or structure.steps is not None or len(table.blocks) < 2:
        return table
    keys = row_keys(table.blocks)
    kinds = pd.factorize(sum(keys))[0]
    copies = copies_per_row(keys, kinds)
    by_order = _by_order(table, np.flatnonzero(without_gathered_rows(kinds)))
    if copies > NOTICED:
        found.append(
            f"Rows repeat exactly, about {copies:.2g} times each, so every edge needs more "
            "evidence. If they are copies, drop them. If they are one subject's, name its column "
            "in subject=."
        )
    if len(alike := table.positions[by_order.max(axis=0) > NOTICED]):
        found.append(
            f"Neighbours are alike in {listing((table.names[j] for j in sorted(alike)), 4)}, so "
            "the edges among those need more evidence. If the rows have an order or come in "
            "groups, name its column in time=, subject= or environment= to use that."
        )
    if found:
        warn(f"The rows are not independent. {' '.join(found)}", DataWarning)
    if (inflation := copies * by_order).max() == 1:
        return table
    return replace(table, structure=replace(structure, inflation=inflation))


def _by_order(table: EncodedTable, rows: np.ndarray) -> np.ndarray:
    """From each concept's first column, centred in each environment."""
    columns = np.column_stack([block.cells_of(rows)[:, 0] for block in table.blocks])
    bounded = np.column_stack([np.tanh(block.values[rows, 0]) for block in table.blocks])
    if len(rows) < MIN_ROWS or np.count_nonzero(follows_order(autocorrelations(bounded))) < 2:
        return np.ones((len(table.blocks),) * 2)
    # Ranks tame skew and gross errors, but alone they would make all rising series alike.
    ranks = np.transpose([rank_shares(column) for column in columns.T])
    columns = standardise(ranks) + standardise(np.tanh(standardise(columns) / 2))
    groups = table.structure.take(rows).environments
    is_label = np.array([block.kind == "categorical" for block in table.blocks])
    if groups is not None:
        columns -= group_means(columns, groups)[groups]
    for column, block in zip(columns.T, table.blocks):
        if block.gaps is not None:
            column[block.gaps[rows, 0]] = 0
    return order_inflation(columns, is_label, groups)
