"""Notices rows that are not independent, in a table that came with no word on its rows."""

from dataclasses import replace

import numpy as np

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs.repeats import distinct_rows
from castle_rit.inputs.runs import runs_in
from castle_rit.inputs.sorting import unsorted
from castle_rit.values.blocks import EncodedTable, mid_ranks
from castle_rit.values.series import (
    autocorrelations,
    group_means,
    left_by,
    left_by_others,
    serial_inflation,
)
from castle_rit.values.structure import Structure

# The first rows of a long table show how its rows are related.
ROWS = 20_000
# Dependence is allowed for if it makes some pair's correlation this many times as variable.
MATERIAL = 1.25
# The median column's likeness to its neighbour, at which runs of one length are sought; and at
# which runs of any length, or else earlier rows, are allowed for.
SLIGHT, STRONG = 0.12, 0.3
# Columns that share a past explain much of each other's likeness, so this much of it shows a series
# even where they leave only a slight one.
SHARED = 0.45
# A column has a trend if a cubic in the row's number explains this share of it, beyond chance.
TREND = 0.1
# A column this like its neighbour is likelier a rough key of a sort than one more trend.
ROUGH_KEY = 0.9
# A likeness is clear beyond this size and this many standard errors: at lag 1, and at any lag.
NEAR, FAR = (0.1, 4), (0.3, 6)
# A column shows nothing unless this many of its rows differ from the commonest value.
VARIED_ROWS = 10


def allowed_for(table: EncodedTable) -> EncodedTable:
    """The table without copied rows, and with the runs or the drift that its order shows."""
    structure, found = table.structure, []
    if structure.subjects is not None or structure.steps is not None or len(table.blocks) < 2:
        return table
    if (distinct := distinct_rows(table.blocks)) is not None:
        found.append(
            f"{table.rows - len(distinct):,} rows repeat others exactly, and each is counted once. "
            "If they are one subject's, name its column in subject=."
        )
        table = table.take(distinct)
    columns = _columns(table, ROWS)
    forms = _unsorted_forms(table, columns) if _dependent(columns) else []
    if forms and (alike := sorted(set.intersection(*map(_dependent, forms)))):
        in_order = sorted(alike, key=table.positions.__getitem__)
        structure, finding = _structure(table, alike, forms[0])
        found.append(finding.format(listing((table.blocks[j].name for j in in_order), 4)))
        table = replace(table, structure=structure)
    if found:
        warn(f"The rows are not independent. {' '.join(found)}", DataWarning)
    return table


def _structure(table: EncodedTable, alike: list[int], first: np.ndarray) -> tuple[Structure, str]:
    """The table is changed only where its dependence is clear. Otherwise its rows count for less.

    `first` holds its first rows, less what a sort explains.
    """
    columns, rows = _columns(table, table.rows), np.arange(table.rows)
    usual = _likeness(left_by_others(columns[:ROWS]))
    structure = replace(table.structure, noticed=True)
    if usual > SLIGHT and (runs := runs_in(columns[:, alike])) is not None:
        drifts = _likeness((columns - group_means(columns, runs)[runs])[:ROWS]) > SLIGHT
        if np.ptp(np.bincount(runs)) == 0 or (usual > STRONG and not drifts):
            structure = replace(structure, subjects=runs)
            if drifts:
                structure = structure.timed(rows - np.searchsorted(runs, runs), runs)
            return structure, (
                f"They come in about {runs[-1] + 1:,} runs that are alike in {{}}, as one "
                "subject's would be. Each run's own level is allowed for. To make that exact, name "
                "the column that says whose row it is in subject=, or its batch in environment=."
            )
    is_series = usual > STRONG or (usual > SLIGHT and _likeness(first) > SHARED)
    trending, has_key = _trending(first), autocorrelations(first)[0].max() > ROUGH_KEY
    if is_series or trending.mean() > 0.5 or (trending.sum() > 1 and not has_key):
        return replace(structure.timed(rows, None), lags=structure.lags if is_series else 0), (
            "Neighbours are alike in {}, and that is allowed for. If the rows are in order of "
            "time, name its column in time= to get the lagged edges too. If they are sorted by "
            "something that the table lacks, add it, since it may be a common cause."
        )
    return replace(structure, steps=rows, lags=0), (
        "Neighbours are alike in {}, so the edges among those need more evidence. If the rows have "
        "an order or come in groups, name its column in time=, subject= or environment=."
    )


def _likeness(columns: np.ndarray) -> float:
    return float(np.median(autocorrelations(columns)[0]))


def _unsorted_forms(table: EncodedTable, columns: np.ndarray) -> list[np.ndarray]:
    """The first rows, which `columns` holds, less what their sort explains.

    Ranks bend a line, and values let a few rows count for all, so a sort must fail on both.
    """
    rows, environments = len(columns), table.structure.environments
    changes = np.zeros(rows - 1) if environments is None else np.diff(environments[:rows]) != 0
    groups = np.append(0, np.cumsum(changes * (changes.mean() < 0.1))).astype(int)
    values = np.column_stack([block.values[:rows, 0] for block in table.blocks])
    return [
        _ranks(unsorted(table.blocks, form, groups).round(6))
        for form in (columns, values * columns.any(axis=0))
    ]


def _dependent(columns: np.ndarray) -> set[int]:
    """The columns whose rows depend on each other enough to mislead the test of some edge."""
    correlations = autocorrelations(left_by_others(columns))
    near, far = (max(size, errors / np.sqrt(len(columns))) for size, errors in (NEAR, FAR))
    clear = (correlations[0] > near) | (correlations.max(axis=0) > far)
    inflation = serial_inflation(correlations * clear)
    np.fill_diagonal(inflation, 1)
    found, trending = inflation.max(axis=0) > MATERIAL, _trending(columns)
    if np.median(correlations[0]) > SLIGHT and _likeness(columns) > SHARED:
        found |= clear
    return set(np.flatnonzero(found | trending & (trending.sum() > 1)).tolist())


def _trending(columns: np.ndarray) -> np.ndarray:
    left = left_by(np.vander(np.linspace(-1, 1, len(columns)), 4)[:, :3], columns)
    return left.var(axis=0) < columns.var(axis=0) * (1 - max(TREND, 20 / len(columns)))


def _columns(table: EncodedTable, rows: int) -> np.ndarray:
    """Each concept's first column as ranks, centred in each environment, and 0 in its gaps."""
    columns = _ranks(np.column_stack([block.values[:rows, 0] for block in table.blocks]))
    if (environments := table.structure.environments) is not None:
        columns -= group_means(columns, environments[:rows])[environments[:rows]]
    for column, block in zip(columns.T, table.blocks):
        if block.gaps is not None:
            column[block.gaps[:rows, 0]] = 0
    return columns


def _ranks(columns: np.ndarray) -> np.ndarray:
    ranks = np.zeros(columns.shape)
    for rank, column in zip(ranks.T, columns.T):
        _, index, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(column) - counts.max() >= VARIED_ROWS:
            rank[:] = (mid_ranks(counts) - 0.5)[index]
            rank /= rank.std()
    return ranks
