"""Signs that `read_csv` split or headed a file wrongly, and the columns it left behind."""

import re
from collections.abc import Collection, Hashable
from itertools import islice

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_float_dtype, is_integer_dtype

from castle_rit._runtime.notices import DataWarning, listing, warn
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.inputs.text import PLAIN_NUMBER
from castle_rit.values.sizes import WIDE

UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?|")
INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|index|level_0|")
SEPARATORS = (";", "\t", "|", ",", " ")


def check_header(frame: pd.DataFrame, trusted: Collection[Hashable], alone: bool) -> None:
    """Refuse a table that `read_csv` split or headed wrongly. `trusted` columns are not judged.

    `alone` says that it came with one column.
    """
    columns = {n: c for n, c in frame.head(200).items() if isinstance(n, str) and n not in trusted}
    for name, column in columns.items():
        _check_separator(name, column, alone)
    _check_shape(frame, alone)
    _check_total(frame)
    filled = [name for name, column in columns.items() if not column.array.isna().all()]
    unnamed = [name for name in filled if UNNAMED.fullmatch(name) and name != frame.columns[0]]
    if unnamed and 2 * len(unnamed) >= len(filled) - 1:
        raise ValueError(
            f"Columns {listing(unnamed)} have no name, so the header row is probably further down, "
            "under a title. Read the file with skiprows= or header=."
        )
    numbered = filled in ([str(i + first) for i in range(len(filled))] for first in (0, 1))
    cells = [name for name in filled if _could_be_cell(name, columns[name])]
    if not numbered and len(cells) > 0.75 * frame.shape[1]:
        raise ValueError(
            f"The column names {listing(cells)} look like cells, so the file has no header row or "
            "repeats it. Read it with header=None and names=, or remove the repeated header."
        )


def _check_shape(frame: pd.DataFrame, alone: bool) -> None:
    """Rows longer than the header leave their first cells in an index with no name."""
    if alone:
        raise ValueError(
            f"The only column is {frame.columns[0]!r}, and a graph needs two. If that is a title "
            "above the header row, read the file with skiprows= or header=."
        )
    index = frame.index
    if any(index.names) or isinstance(index, pd.RangeIndex | pd.DatetimeIndex | pd.PeriodIndex):
        return
    if is_integer_dtype(index):  # filtering, shuffling and stacking leave such an index too
        stacked = 2 * np.isin(np.diff(index.to_numpy(dtype=float)), (0, 1)).sum() > len(index)
        cells = not stacked and index.nunique() < len(index) / 2
    else:
        cells = is_float_dtype(index) or not index.is_unique
    cause = (
        "The index seems to hold cells, so the rows have more fields than the header and the "
        "columns are shifted. Read the file with index_col=False if its rows end in a separator, "
        "and look for unquoted decimal commas. If the index is meant, give it a name."
    )
    if cells and frame.iloc[:, -1].isna().all():
        raise ValueError(cause)
    if cells:
        warn(cause, DataWarning)


def _check_total(frame: pd.DataFrame) -> None:
    """A spreadsheet's last row may add up the others."""
    if len(frame) < MIN_ROWS:
        return
    numbers = (item for item in islice(frame.items(), WIDE) if item[1].dtype.kind in "fiu")
    summed = [
        name
        for name, column in numbers
        if 0 < (cells := column.to_numpy(float, na_value=np.nan))[-1] < np.inf
        and abs(np.nansum(cells[:-1]) / cells[-1] - 1) < 1e-4
        and (cells[:-1] > 0).sum() > 2
    ]
    if len(summed) > 1:
        raise ValueError(
            f"The last row is the total of {listing(summed)}, and no observation. Drop it, as with "
            "data.iloc[:-1]."
        )


def _check_separator(name: str, cells: pd.Series, alone: bool) -> None:
    for separator in SEPARATORS if alone else SEPARATORS[:2]:
        if separator in name and (
            (alone and separator != " ")
            or cells.astype(str).str.contains(separator, regex=False).mean() > 0.5
        ):
            raise ValueError(
                f"Column {name!r} looks like several columns: the file was read with the wrong "
                f"separator. Read it with sep={separator!r}, and decimal=',' if it has those."
            )


def _could_be_cell(name: str, cells: pd.Series) -> bool:
    # pandas appends .1, .2 and so on to a name that repeats.
    spellings = [name, re.sub(r"\.\d+$", "", name)]
    if not is_any_real_numeric_dtype(cells):
        return any(str(cell).strip() in spellings for cell in cells.tolist())
    if not (numbers := [float(text) for text in spellings if PLAIN_NUMBER.fullmatch(text.strip())]):
        return False
    low, high = float(cells.min()), float(cells.max())
    return 2 * low - high <= numbers[0] <= 2 * high - low


def without_file_debris(frame: pd.DataFrame, trusted: Collection[Hashable]) -> pd.DataFrame:
    """The table without a saved row index, or the nameless empty columns of trailing commas."""
    debris = []
    for name in frame:
        if not isinstance(name, str) or name in trusted or not INDEX_NAME.fullmatch(name):
            continue
        cells = frame[name].dropna()
        whole = is_any_real_numeric_dtype(cells) and bool((cells % 1 == 0).all())
        if cells.empty and UNNAMED.fullmatch(name):
            debris.append(name)
        elif len(cells) and whole and (cells.is_unique or name == "Unnamed: 0"):
            warn(
                f"Column {name!r} looks like a saved row index and is left out. Read the file with "
                "index_col=0, or name the column in column_types to keep it.",
                DataWarning,
            )
            debris.append(name)
    return frame.drop(columns=debris) if debris else frame
