"""A column of times as places on an even grid."""

import numpy as np
import pandas as pd

from castle_rit.inputs.columns import read_column

# A time may be this share of a step off the grid, as a logger's stamps are.
JITTER = 0.25
DAY = 86_400


def grid_places(times: pd.Series, series: np.ndarray) -> np.ndarray:
    """Whole numbers that differ by 1 between successive times. `series` says whose each row is."""
    if isinstance(times.dtype, pd.DatetimeTZDtype) and times.dt.hour.nunique() == 1:
        times = times.dt.tz_localize(None)  # a local day may have 23 hours or 25
    column = read_column(times.rename(None), None, checked=False)
    if column.cells.dtype == object or column.cells.ndim > 1 or column.gaps.any():
        raise ValueError(
            f"time={times.name!r} needs a number or a date in every row. Drop the rows that have "
            "none, and convert other text with pd.to_datetime, giving its format=."
        )
    values = _on_calendar(column.cells) if column.is_date else column.cells
    order = np.lexsort((values, series))
    same, gaps = np.diff(series[order]) == 0, np.diff(values[order])
    if (repeats := same & (gaps == 0)).any():
        raise ValueError(
            f"The time {times.iloc[order[np.argmax(repeats)]]} is in {times.name!r} more than once"
            f"{' for one subject' * bool(series.any())}. Name the column that tells the series "
            "apart in subject=, or average or drop the repeated rows."
        )
    if not same.any():
        return np.zeros(len(values), np.int64)
    for step in np.quantile(gaps[same], [0.4, 0], method="lower"):
        counts = gaps[same] / step
        wholes = counts.round()
        # A long pause is too long for any lag, so it need not fit the grid.
        if ((abs(counts - wholes) < JITTER) & (wholes > 0) | (counts > 50)).all() and (
            wholes == 1
        ).mean() > 0.2:
            places = np.empty(len(values), np.int64)
            places[order] = np.append(0, np.cumsum(np.round(gaps / step).clip(-1e9, 1e9)))
            return places
    raise ValueError(
        f"The times in {times.name!r} are unevenly spaced, so a lag has no one length. Resample "
        "the table to an even step, as with data.resample('D').mean(), or number each subject's "
        "rows and pass that column as time=."
    )


def _on_calendar(seconds: np.ndarray) -> np.ndarray:
    """Months, if the dates are a month or more apart; working days, if there is no weekend."""
    days = (seconds // DAY).astype("datetime64[D]")
    distinct = np.unique(days)
    if len(distinct) < len(np.unique(seconds)) or len(distinct) < 2:
        return seconds
    gaps = np.diff(distinct).astype(int)
    if gaps.min() >= 28 and (gaps != gaps[0]).any() and (gaps % 7).any():
        return days.astype("datetime64[M]").astype(float)
    if gaps.min() == 1 and len(distinct) > 10 and np.is_busday(distinct).all():
        return np.busday_count(distinct[0], days).astype(float)
    return days.astype(float)
