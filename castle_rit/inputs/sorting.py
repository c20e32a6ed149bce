"""Takes out of a table what sorting it put in: its order, and likeness between near rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from castle_rit.values.blocks import Block, EncodedTable, by_contents
from castle_rit.values.series import group_means

# A numeric key's effect is taken for a line over this many of its values.
STRETCH = 15
# Rows are grouped by a key only while a group has this many on average.
GROUP_ROWS = 4
# With fewer steps than this inside the groups, a column may rise throughout by chance.
KEY_STEPS = 15


def in_fixed_order(table: EncodedTable) -> EncodedTable:
    """Gaps are filled row by row, so independent rows with gaps are ordered by their contents."""
    structure, rng = table.structure, np.random.default_rng(0)
    if not table.cells_missing or structure.steps is not None or structure.subjects is not None:
        return table
    table = table.take(rng.permutation(by_contents(b.marked_cells for b in table.blocks)))
    return replace(table, blocks=tuple(_with_dealt_stand_ins(b, rng) for b in table.blocks))


def _with_dealt_stand_ins(block: Block, rng: np.random.Generator) -> Block:
    """A first draw starts from the stand-ins, so the old order must not decide who has which."""
    if block.gaps is None:
        return block
    rows, empty = np.arange(len(block.values)), np.flatnonzero(block.gaps.all(axis=1))
    rows[empty] = rng.permutation(empty[np.argsort(block.cells[empty, 0], kind="stable")])
    return block.take(rows)


def unsorted(blocks: Sequence[Block], columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """`columns`, one for each block, less what the keys that the rows are sorted by explain.

    `groups` numbers runs of rows that are known to differ. A key's own column becomes 0.
    """
    columns, fine, n = columns.copy(), groups, len(groups)
    waiting, slopes = dict(enumerate(blocks)), list[np.ndarray]()
    while (key := next((j for j, b in waiting.items() if _is_key(b, fine)), None)) is not None:
        block, columns[:, key] = waiting.pop(key), 0.0
        cells = block.cells[:n, 0]
        runs = _runs(fine, cells)
        if not slopes and block.levels and runs[-1] < n / GROUP_ROWS:
            groups = runs
        elif block.kind != "categorical":
            groups = groups if slopes else _runs(groups, runs // STRETCH)
            slopes.append(cells)
        fine = runs
    columns -= group_means(columns, groups)[groups]
    basis = list[np.ndarray]()
    for cells in slopes:
        line = cells[:, None] - group_means(cells[:, None], groups)[groups]
        for earlier in basis:
            line -= earlier * group_means(earlier * line, groups)[groups]
        basis.append(line := line / np.sqrt(group_means(line**2, groups)[groups] + 1e-30))
        columns -= line * group_means(line * columns, groups)[groups]
    return columns


def _runs(groups: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum((np.diff(groups) != 0) | (np.diff(cells) != 0)))


def _is_key(block: Block, groups: np.ndarray) -> bool:
    """Whether it only rises or only falls within the groups, or keeps its labels together."""
    cells, inside = block.cells[: len(groups), 0], np.diff(groups) == 0
    if block.gaps is not None:  # sorting puts the gaps together
        cells = np.where(block.gaps[: len(groups), 0], np.nan, cells)
    changes = np.nan_to_num(np.diff(cells)[inside])
    if not changes.any() or inside.sum() < KEY_STEPS or block.kind in ("vector", "flags"):
        return False
    if block.kind == "categorical":
        seen = ~np.isnan(cells)
        groups, cells = groups[seen], cells[seen]
        return _runs(groups, cells)[-1] + 1 == len(np.unique(groups * len(block.levels) + cells))
    return bool((changes >= 0).all() or (changes <= 0).all())
