"""A column of times as places on an even grid."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from castle_rit.inputs.columns import read_column

# A time may be this share of a step off the grid, as a logger's stamps are.
JITTER = 0.25
DAY = 86_400
# The calendar's cycles, in each unit that dates are counted in.
IN_SECONDS = {"day": DAY, "week": 7 * DAY, "year": 365.25 * DAY}
IN_DAYS = {"week": 7, "year": 365.25}
IN_WORKING_DAYS = {"week": 5, "year": 365.25 * 5 / 7}
IN_MONTHS = {"year": 12}

Calendar = Mapping[str, float]


def grid_places(times: pd.Series, series: np.ndarray) -> tuple[np.ndarray, Calendar]:
    """Whole numbers that differ by 1 between successive times, and the calendar's cycles in such
    steps. `series` says whose each row is."""
    if isinstance(times.dtype, pd.DatetimeTZDtype) and times.dt.hour.nunique() == 1:
        times = times.dt.tz_localize(None)  # a local day may have 23 hours or 25
    column = read_column(times.rename(None), None, checked=False)
    if column.cells.dtype == object or column.cells.ndim > 1 or column.gaps.any():
        raise ValueError(
            f"time={times.name!r} needs a number or a date in every row. Drop the rows that have "
            "none, and convert other text with pd.to_datetime, giving its format=."
        )
    values, cycles = _on_calendar(column.cells) if column.is_date else (column.cells, {})
    order = np.lexsort((values, series))
    same, gaps = np.diff(series[order]) == 0, np.diff(values[order])
    if (repeats := same & (gaps == 0)).any():
        raise ValueError(
            f"The time {times.iloc[order[np.argmax(repeats)]]} is in {times.name!r} more than once"
            f"{' for one subject' * bool(series.any())}. Name the column that tells the series "
            "apart in subject=, or average or drop the repeated rows."
        )
    if not same.any():
        return np.zeros(len(values), np.int64), {}
    for step in np.quantile(gaps[same], [0.4, 0], method="lower"):
        counts = gaps[same] / step
        wholes = counts.round()
        # A long pause is too long for any lag, so it need not fit the grid.
        if ((abs(counts - wholes) < JITTER) & (wholes > 0) | (counts > 50)).all() and (
            wholes == 1
        ).mean() > 0.2:
            places = np.empty(len(values), np.int64)
            places[order] = np.append(0, np.cumsum(np.round(gaps / step).clip(-1e9, 1e9)))
            step = gaps[same][wholes == 1].mean()
            if not column.is_date and np.isclose(1 / step, [4, 12], rtol=0.01).any():
                cycles = {"year": step * round(1 / step)}  # as in 1969.25
            return places, {name: round(length / step, 2) for name, length in cycles.items()}
    raise ValueError(
        f"The times in {times.name!r} are unevenly spaced, so a lag has no one length. Resample "
        "the table to an even step, as with data.resample('D').mean(), or number each subject's "
        "rows and pass that column as time=."
    )


def _on_calendar(seconds: np.ndarray) -> tuple[np.ndarray, Calendar]:
    """Months, if the dates are a month or more apart; working days, if there is no weekend."""
    days = (seconds // DAY).astype("datetime64[D]")
    distinct = np.unique(days)
    if len(distinct) < len(np.unique(seconds)) or len(distinct) < 2:
        return seconds, IN_SECONDS
    gaps = np.diff(distinct).astype(int)
    if gaps.min() >= 28 and (gaps != gaps[0]).any() and (gaps % 7).any():
        return days.astype("datetime64[M]").astype(float), IN_MONTHS
    if gaps.min() == 1 and len(distinct) > 10 and np.is_busday(distinct).all():
        return np.busday_count(distinct[0], days).astype(float), IN_WORKING_DAYS
    return days.astype(float), IN_DAYS
