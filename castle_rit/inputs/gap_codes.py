"""Codes such as -9 and -999, which surveys and loggers write where a number is missing."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs.columns import Column, read_column

GapCodes = Mapping[Hashable, tuple[float, ...]]
NEGATIVE_NINES = 1 - 10.0 ** np.arange(1, 16)


def find_gap_codes(columns: Sequence[Column]) -> GapCodes:
    """By column, with a notice."""
    found = {c.name: codes for c in columns if (codes := _codes_of(c))}
    if found:
        values = sorted({int(code) for codes in found.values() for code in codes})
        warn(
            f"In {listing(found)}, cells of {listing(values)} lie apart from all else, and are "
            "read as gaps. Replace them with NaN to silence this, or declare the column numeric in "
            "column_types to keep them.",
            DataWarning,
        )
    return found


def with_codes_as_gaps(frame: pd.DataFrame, codes: GapCodes) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in codes.keys() & set(frame):
        cells = read_column(frame[name], "numeric").cells
        frame[name] = frame[name].mask(np.isin(cells, codes[name]))
    return frame


def _codes_of(column: Column) -> tuple[float, ...]:
    """Negative nines among numbers that are never negative, or far below the others."""
    if column.kind not in ("numeric", "ordered"):
        return ()
    cells = column.cells[~column.gaps]
    if cells.min(initial=0) not in NEGATIVE_NINES:
        return ()
    is_nines = np.isin(cells, NEGATIVE_NINES)
    nines, others = np.unique(cells[is_nines]), cells[~is_nines]
    if not len(others) or not np.ptp(others):  # two values are a category
        return ()
    return tuple(nines[(others.min() >= 0) | (others.min() - nines > np.ptp(others))].tolist())
