"""One concept's block, as the columns or the subgroups that an estimate takes."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from castle_rit.effects.question import figure
from castle_rit.effects.study import ROWS_PER_COLUMN
from castle_rit.effects.treatment import labels_of, ordered_codes
from castle_rit.features.scales import scales_of
from castle_rit.kernels.arrays import GIVEN
from castle_rit.rows.levels import as_numbers, seen_cells
from castle_rit.rows.periods import periods_of
from castle_rit.values.blocks import Block, standardise
from castle_rit.values.series import two_way_levels
from castle_rit.values.structure import Structure

# The indicators of one category have at most this many cells. Its rarest levels go together.
CELLS = 30_000_000
# A number with more values than this makes four subgroups, at its quartiles.
SUBGROUP_VALUES = 10


def covariate_columns(block: Block, rows: np.ndarray) -> np.ndarray:
    """Standardised, and without constant ones. A code such as 999 gets an indicator."""
    if block.kind == "categorical" and block.codes is not None:
        most = min(len(block.levels), CELLS // len(rows), len(rows) // ROWS_PER_COLUMN // 2)
        columns = 1.0 * (block.codes[rows, None].clip(0, most) == np.arange(1, most + 1))
    else:
        columns = block.cells_of(rows)
    for code in values_apart(block):
        is_coded = block.raw[rows] == code
        columns = np.hstack([columns * ~is_coded, is_coded])
    columns = standardise(columns)
    return columns[:, columns.any(axis=0)]


def values_apart(block: Block) -> tuple[float, ...]:
    """Values that several rows share, and that lie far from all the others."""
    if not block.is_scalar:
        return ()
    values, counts = np.unique(block.raw, return_counts=True)
    return scales_of(values, counts, block.kind == "ordered")[GIVEN].placeholders


def restored(recorded: Block, filled: Block, structure: Structure) -> Block:
    """`recorded`, with the gaps of `filled`, which has lost the levels of subjects and periods."""
    if recorded.gaps is None:
        return recorded
    if structure.subjects is None or filled.kind == "categorical":
        return filled
    block, periods = as_numbers(recorded), periods_of(structure)
    groups = structure.subjects, np.zeros_like(structure.subjects) if periods is None else periods
    seen, centred = seen_cells(block), filled.raw / block.units
    levels, shocks = two_way_levels(block.cells - centred, seen & seen_cells(filled), *groups)
    return block.with_cells(
        np.where(seen, block.cells, centred + levels[groups[0]] + shocks[groups[1]])
    )


def subgroups_of(
    recorded: Block, filled: Block, categories: Sequence
) -> tuple[np.ndarray, list[Hashable]]:
    """Each row's subgroup, and their labels."""
    if recorded.kind == "categorical" or 0 < len(recorded.levels) <= SUBGROUP_VALUES:
        codes, order = (
            recorded.codes if filled.codes is None else filled.codes,
            ordered_codes(recorded, categories),
        )
        levels = [*map(_date, recorded.levels)] if recorded.is_date else labels_of(recorded)
        return np.argsort(order)[codes], [levels[code] for code in order]
    seen = recorded.raw[seen_cells(recorded)]
    cuts = np.unique(np.quantile(seen, [0.25, 0.5, 0.75], method="lower"))
    ends = [*map(_date if recorded.is_date else figure, cuts)]
    last = f"{'after' if recorded.is_date else 'over'} {ends[-1]}"
    labels: list[Hashable] = [f"up to {ends[0]}", *(f"{a} to {b}" for a, b in pairwise(ends)), last]
    return np.searchsorted(cuts, filled.raw[:, 0]), labels


def _date(seconds: Any) -> str:
    return str(np.datetime64(round(seconds), "s")).removesuffix("T00:00:00")
