"""Notices rows that are not independent, in a table that came with no word on its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs.repeats import distinct_rows
from castle_rit.inputs.runs import runs_in
from castle_rit.inputs.sorting import unsorted
from castle_rit.values.blocks import Block, EncodedTable
from castle_rit.values.series import autocorrelations, group_means, serial_inflation

# The first rows of a long table show how its rows are related.
ROWS = 20_000
# Dependence is allowed for if it makes some pair's correlation this many times as variable.
MATERIAL = 1.25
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
    if alike := _alike(table, min(table.rows, ROWS)):
        names = listing(
            (table.blocks[j].name for j in sorted(alike, key=table.positions.__getitem__)), 4
        )
        columns = _columns([table.blocks[j] for j in alike], table, table.rows)
        runs, structure = runs_in(columns), replace(table.structure, noticed=True)
        if runs is None:
            found.append(
                f"Neighbouring rows are alike in {names}, as in a time series or a trend. Earlier "
                "rows are allowed for. Name the column that orders the rows in time= to get the "
                "lagged edges too."
            )
            structure = structure.timed(np.arange(table.rows), None)
        else:
            found.append(
                f"The rows come in about {runs[-1] + 1:,} runs that are alike in {names}, as one "
                "subject's would be. Each run's own level is allowed for. Name the column that says "
                "whose row it is in subject=, or its batch in environment=, to make that exact."
            )
            structure = replace(structure, subjects=runs)
            if len(_dependent(columns - group_means(columns, runs)[runs])):
                structure = structure.timed(
                    np.arange(table.rows) - np.searchsorted(runs, runs), runs
                )
        table = replace(table, structure=structure)
    if found:
        warn(f"The rows are not independent. {' '.join(found)}", DataWarning)
    return table


def _alike(table: EncodedTable, rows: int) -> list[int]:
    """The concepts in which rows depend on each other, for another reason than a sort."""
    columns, environments = _columns(table.blocks, table, rows), table.structure.environments
    if not len(_dependent(columns)):
        return []
    changes = np.zeros(rows - 1) if environments is None else np.diff(environments[:rows]) != 0
    groups = np.append(0, np.cumsum(changes * (changes.mean() < 0.1))).astype(int)
    values = np.column_stack([block.values[:rows, 0] for block in table.blocks])
    # Ranks bend a line, and values let a few rows count for all, so a sort must fail on both.
    left = [
        unsorted(table.blocks, form, groups) for form in (columns, values * columns.any(axis=0))
    ]
    return np.intersect1d(*(_dependent(_ranks(form.round(6))) for form in left)).tolist()


def _dependent(columns: np.ndarray) -> np.ndarray:
    correlations = autocorrelations(columns)
    clear = (correlations[0] > max(0.1, 4 / np.sqrt(len(columns)))) | (
        correlations.max(axis=0) > max(0.3, 6 / np.sqrt(len(columns)))
    )
    inflation = serial_inflation(correlations * clear)
    np.fill_diagonal(inflation, 1)
    return np.flatnonzero(inflation.max(axis=0) > MATERIAL)


def _columns(blocks: Sequence[Block], table: EncodedTable, rows: int) -> np.ndarray:
    """Each concept's first column as ranks, centred in each environment, and 0 in its gaps."""
    columns = _ranks(np.column_stack([block.values[:rows, 0] for block in blocks]))
    if (environments := table.structure.environments) is not None:
        columns -= group_means(columns, environments[:rows])[environments[:rows]]
    for column, block in zip(columns.T, blocks):
        if block.gaps is not None:
            column[block.gaps[:rows, 0]] = 0
    return columns


def _ranks(columns: np.ndarray) -> np.ndarray:
    ranks = np.zeros(columns.shape)
    for rank, column in zip(ranks.T, columns.T):
        _, index, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(column) - counts.max() >= VARIED_ROWS:
            rank[:] = ((np.cumsum(counts) - counts / 2) / len(column) - 0.5)[index]
            rank /= rank.std()
    return ranks
