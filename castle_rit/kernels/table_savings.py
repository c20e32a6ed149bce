"""What each further category would save a table, from one pass over the rows for all of them.

A parent may act only through an interaction, so no margin can screen the candidates.
"""

import numpy as np

from castle_rit.kernels.arrays import BASE_CHARGE, COUNTED_LEVELS, PARAMETER, opened
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import Indices, Vector
from castle_rit.kernels.tables import extend_cells, level_count

# A table with more entries than this gets no further parent but those that least squares offers.
MAX_ENTRIES = 4096
_X_LOG_X = np.arange(2048) * np.log(np.arange(2048).clip(1))


@compiled
def table_savings(handle: int, child: int, parents: Indices, savings: Vector) -> bool:
    """Writes each category's, and says whether the rows are enough for the parents' own table."""
    arrays, levels = opened(handle), level_count(handle, child)
    n, width = arrays.indicators.shape
    cells, size = np.zeros(n, np.uint32), 1
    for k in range(len(parents) + 1):
        size *= extend_cells(handle, parents[k] if k < len(parents) else child, cells)
        if size > min(n, MAX_ENTRIES):
            return False
    counts, totals = np.zeros((size, width), np.uint32), np.zeros(size, np.uint32)
    _count(cells, arrays.indicators, counts, totals)
    before, entropies = np.zeros(1), np.zeros(width)
    _add_entropies(totals.reshape(size, 1), levels, np.empty(1, np.uint32), before)
    _add_entropies(counts, levels, np.empty(width, np.uint32), entropies)
    first, base_charge = 0, arrays.numbers[0, BASE_CHARGE]
    for j in range(len(savings)):
        if arrays.levels[0, j] != arrays.views[0, j] or level_count(handle, j) > COUNTED_LEVELS:
            continue
        count = level_count(handle, j)
        if count * size <= 2 * n:
            effects = (count - 1) * (levels - 1)
            savings[j] = before[0] - edge_charge(base_charge, effects, arrays.surcharges[child, j])
            savings[j] -= arrays.numbers[0, PARAMETER] * effects * (size // levels - 1)
            for entropy in entropies[first : first + count]:
                savings[j] -= entropy
        first += count
    return True


@inner
def _count(
    cells: np.ndarray, indicators: np.ndarray, counts: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(cells)):
        row, own = counts[cells[i]], indicators[i]
        totals[cells[i]] += 1
        for column in range(len(own)):
            row[column] += own[column]


@inner
def _add_entropies(
    counts: np.ndarray, levels: int, sums: np.ndarray, entropies: np.ndarray
) -> None:
    """For each column: of the child's level, which is the last digit of a row's number."""
    for cell in range(len(counts)):
        row, is_first, is_last = counts[cell], cell % levels == 0, (cell + 1) % levels == 0
        for column in range(len(row)):
            sums[column] = row[column] + (0 if is_first else sums[column])
            entropies[column] -= _x_log_x(row[column])
        for column in range(len(row) if is_last else 0):
            entropies[column] += _x_log_x(sums[column])


@inner
def _x_log_x(count: int) -> float:
    return _X_LOG_X[count] if count < len(_X_LOG_X) else count * np.log(1.0 * count)
