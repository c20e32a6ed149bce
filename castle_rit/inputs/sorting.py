"""What sorting a table does: which columns are its keys, and what they explain of the others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from castle_rit.values.blocks import Block, EncodedTable, by_contents, mid_ranks
from castle_rit.values.series import group_means, left_by
from castle_rit.values.sizes import FEW_ROWS

# A column of which its own sorted values leave this share unexplained is no key at all.
NO_KEY = 0.1


def in_fixed_order(table: EncodedTable) -> EncodedTable:
    """Rows with no subjects or times are ordered by their contents, so that no fit depends on
    the order that they came in."""
    structure, rng = table.structure, np.random.default_rng(0)
    if structure.steps is not None or structure.subjects is not None or not table.blocks:
        return table
    table = table.take(rng.permutation(by_contents(map(_marked_values, table.blocks))))
    return replace(table, blocks=tuple(_with_dealt_stand_ins(b, rng) for b in table.blocks))


def _marked_values(block: Block) -> np.ndarray:
    """With one value in all the gaps, whose stand-ins came in the old order."""
    return block.values if block.gaps is None else np.where(block.gaps, np.e, block.values)


def _with_dealt_stand_ins(block: Block, rng: np.random.Generator) -> Block:
    """A first draw starts from the stand-ins, so the old order must not decide who has which."""
    if block.gaps is None:
        return block
    rows, empty = np.arange(len(block.values)), np.flatnonzero(block.gaps.all(axis=1))
    rows[empty] = rng.permutation(empty[np.argsort(block.cells[empty, 0], kind="stable")])
    return block.take(rows)


def rank_shares(column: np.ndarray) -> np.ndarray:
    """The share of the rows below each row, counting half of its ties."""
    _, index, counts = np.unique(column, return_inverse=True, return_counts=True)
    return mid_ranks(counts)[index]


def curves_in(key: np.ndarray) -> np.ndarray:
    """(rows, curves): smooth functions of a key's ranks."""
    centred = (shares := rank_shares(key)) - 0.5
    return np.column_stack([ndtri(shares), centred, centred**2, centred**2 * centred])


def left_by_keys(columns: np.ndarray, keys: Mapping[int, np.ndarray | None]) -> np.ndarray:
    """`columns`, less the keys' curves and their mean in each cell of the keys that have none."""
    both = np.hstack([columns, *(curves for curves in keys.values() if curves is not None)])
    cells = np.zeros(len(columns), int)
    for key, curves in keys.items():
        cells = _split(cells, columns[:, key]) if curves is None else cells
    if cells.any():
        both -= group_means(both, cells)[cells]
    left, curves = np.split(both, [columns.shape[1]], axis=1)
    return left_by(curves, left)


def disorders(columns: np.ndarray, is_label: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """0 for each key of an exact sort within `groups`, rising to 1 for a column that is none.

    A key is sorted among the rows that agree in the keys before it, and is no surer than they are.
    With few rows beside the first of each group, a column may rise throughout by chance.
    """
    found, waiting, least = np.ones(columns.shape[1]), set(range(columns.shape[1])), 0.0
    while waiting and least < NO_KEY and len(groups) - groups.max() > FEW_ROWS:
        disorder, key = min((_disorder(columns[:, j], is_label[j], groups), j) for j in waiting)
        found[key] = least = max(least, disorder)
        groups, waiting = _split(groups, columns[:, key]), waiting - {key}
    return np.minimum(found / NO_KEY, 1)


def _split(groups: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Finer groups, whose rows also agree in `column`."""
    levels = np.unique(column, return_inverse=True)[1]
    return np.unique(groups * (levels.max() + 1) + levels, return_inverse=True)[1]


def _disorder(column: np.ndarray, is_label: bool, groups: np.ndarray) -> float:
    """The share of its variance within groups that its own sorted values do not explain."""
    if is_label:  # labels may have been sorted in any order
        places = np.arange(len(column))[:, None]
        levels = np.unique(column, return_inverse=True)[1]
        column = group_means(places - group_means(places, groups)[groups], levels)[levels, 0]
    column = (column - group_means(column[:, None], groups)[groups, 0]).round(9)
    given = column[np.argsort(groups, kind="stable")]
    fit = max(given @ column[np.lexsort((way * column, groups))] for way in (1, -1))
    return float(1 - (fit / (column @ column + 1e-30)) ** 2)
