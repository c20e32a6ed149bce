"""A column of times as places on an even grid."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from castle_rit.inputs.columns import read_column

# A time may be this share of a step off the grid, as a logger's stamps are.
JITTER = 0.25
# At least this share of the gaps between successive times are one step long.
SINGLE_STEPS = 0.2
DAY = 86_400
# The calendar's cycles, in each unit that dates are counted in.
CALENDARS: dict[str, dict[str, float]] = {
    "": {},
    "seconds": {"day": DAY, "week": 7 * DAY, "year": 365.25 * DAY},
    "days": {"week": 7, "year": 365.25},
    "working days": {"week": 5, "year": 365.25 * 5 / 7},
    "months": {"year": 12},
}
EPOCH = np.datetime64(0, "D")

Calendar = Mapping[str, float]


def grid_places(times: pd.Series, series: np.ndarray) -> tuple[np.ndarray, Calendar]:
    """Whole numbers that differ by 1 between successive times, and the calendar's cycles in such
    steps. `series` says whose each row is."""
    values, unit = read_times(times)
    cycles = CALENDARS[unit]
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
    rough = np.quantile(gaps[same], SINGLE_STEPS, method="lower")
    step = gaps[same & ((gaps / rough).round() == 1)].mean()
    counts = gaps[same] / step
    wholes = counts.round()
    # A long pause is too long for any lag, so it need not fit the grid.
    if not ((abs(counts - wholes) < JITTER) & (wholes > 0) | (counts > 50)).all():
        raise ValueError(
            f"The times in {times.name!r} are unevenly spaced, so a lag has no one length. "
            "Resample the table to an even step, as with data.resample('D').mean(), or number each "
            "subject's rows and pass that column as time=."
        )
    places = np.empty(len(values), np.int64)
    places[order] = np.append(0, np.cumsum(np.round(gaps / step).clip(-(2**30), 2**30)))
    if not unit and np.isclose(1 / step, [4, 12], rtol=0.01).any():
        cycles = {"year": step * round(1 / step)}  # as in 1969.25
    return places, {name: round(length / step, 2) for name, length in cycles.items()}


def read_times(times: pd.Series, unit: str | None = None) -> tuple[np.ndarray, str]:
    """As numbers, with the unit of `CALENDARS` that dates are counted in."""
    if isinstance(times.dtype, pd.DatetimeTZDtype) and (
        unit != "seconds" if unit else times.dt.hour.nunique() == 1
    ):
        times = times.dt.tz_localize(None)  # a local day may have 23 hours or 25
    column = read_column(times.rename(None), None, checked=False)
    if column.cells.dtype == object or column.cells.ndim > 1 or column.gaps.any():
        raise ValueError(
            f"time={times.name!r} needs a number or a date in every row. Drop the rows that have "
            "none, and convert other text with pd.to_datetime, giving its format=."
        )
    if not column.is_date:
        return column.cells, ""
    days = (column.cells // DAY).astype("datetime64[D]")
    match unit or _unit_of(column.cells, np.unique(days)):
        case "months":
            return days.astype("datetime64[M]").astype(float), "months"
        case "working days":
            return np.busday_count(EPOCH, days).astype(float), "working days"
        case "days":
            return days.astype(float), "days"
    return column.cells, "seconds"


def as_seconds(counts: np.ndarray, unit: str) -> np.ndarray:
    """The inverse of `read_times`: a date is the start of its day or month."""
    if unit in ("", "seconds"):
        return counts
    whole = counts.round().astype(np.int64)
    if unit == "working days":
        return DAY * np.busday_offset(EPOCH, whole).astype(float)
    dates = whole.astype("datetime64[M]" if unit == "months" else "datetime64[D]")
    return dates.astype("datetime64[s]").astype(float)


def _unit_of(seconds: np.ndarray, days: np.ndarray) -> str:
    """Months, if the dates are a month or more apart; working days, if there is no weekend."""
    if len(days) < len(np.unique(seconds)) or len(days) < 2:
        return "seconds"
    gaps = np.diff(days).astype(int)
    if gaps.min() >= 28 and (gaps != gaps[0]).any() and (gaps % 7).any():
        return "months"
    return (
        "working days"
        if gaps.min() == 1 and len(days) > 10 and np.is_busday(days).all()
        else "days"
    )
