"""`Context`: what a model knows of times and subjects, from which it makes a `Setting`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from castle_rit.inputs.structure import RowOptions, split_roles
from castle_rit.inputs.times import as_seconds, read_times
from castle_rit.models.discrete import nearest
from castle_rit.rows.seasons import waves_at
from castle_rit.structural.codings import Columns, Numbers, distinct_keys
from castle_rit.structural.setting import Setting, earlier_rows

# A drawn series starts this many steps early, so that it has forgotten its first values.
BURN_IN = 50


@dataclass(frozen=True, eq=False)
class Clock:
    """Between times and their places on the data's even grid, which starts at 0."""

    coding: Numbers
    unit: str
    origin: float
    step: float
    lead: float
    """How far the data's first time was past the start of its day or month."""

    @classmethod
    def of(cls, times: pd.Series, places: np.ndarray) -> Clock:
        times = times.rename("time")
        (counts, unit), coding = read_times(times), Numbers.of(times)
        origin, first = counts.min(), coding.encode(times.to_frame()).cells.min()
        lead = first - as_seconds(np.array([origin]), unit)[0] if unit != "months" else 0.0
        return cls(coding, unit, origin, np.ptp(counts) / max(np.ptp(places), 1) or 1.0, lead)

    def places(self, times: pd.Series) -> np.ndarray:
        counts, unit = read_times(times, self.unit or None)
        if unit != self.unit:
            raise ValueError(f"{times.name!r} needs {'dates' if self.unit else 'numbers'}.")
        return np.round((counts - self.origin) / self.step).astype(np.int64)

    def times(self, places: np.ndarray) -> pd.Series:
        seconds = as_seconds(self.origin + self.step * places, self.unit) + self.lead
        return pd.Series(self.coding.decode(self.coding.rounded(seconds[:, None]))["time"])

    def phases(self, times: pd.Series) -> np.ndarray:
        """The places by the local clock, since a day's cycle follows summer time."""
        is_zoned = isinstance(times.dtype, pd.DatetimeTZDtype)
        return self.places(times.dt.tz_localize(None) if is_zoned else times)


@dataclass(frozen=True, eq=False)
class OwnLevels:
    """What each subject and each period adds to one concept."""

    by_subject: np.ndarray
    """With a last row of 0, for a new subject."""
    places: np.ndarray
    by_period: np.ndarray
    """A time that the data did not have gets the nearest one's."""

    def at(self, subjects: np.ndarray, places: np.ndarray) -> np.ndarray:
        return self.by_subject[subjects] + self.by_period[nearest(self.places, places)]


@dataclass(frozen=True, eq=False)
class Context:
    """Its parts are keyed by their places among the mechanisms' inputs."""

    roles: RowOptions
    clock: Clock | None = None
    lagged: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """Each one's node and lag."""
    cycles: Mapping[int, np.ndarray] = field(default_factory=dict)
    """Each one's frequencies."""
    trend: int | None = None
    levels: Mapping[int, OwnLevels] = field(default_factory=dict)
    units: Mapping[int, np.ndarray] = field(default_factory=dict)
    subjects: Mapping[tuple, int] = field(default_factory=dict)
    length: int = 0
    """A subject's usual number of rows."""

    def of_rows(self, frame: pd.DataFrame) -> tuple[Setting, int]:
        """Also returns how many of the rows are of subjects that the data did not have."""
        roles, rows = split_roles(frame, self.roles)[1], len(frame)
        series = known = np.zeros(rows, np.int64)
        if "subject" in roles:
            series, keys = distinct_keys(roles["subject"].to_frame())
            known = np.array([self.subjects.get(key, -1) for key in keys])[series]
        places = phases = pd.Series(series).groupby(series).cumcount().to_numpy()
        if self.clock:
            times = roles.get("time", pd.Series(frame.index.array, name="the index"))
            places, phases = self.clock.places(times), self.clock.phases(times)
            if self.lagged and "environment" in roles and _repeats(series, places):
                series = distinct_keys(pd.DataFrame({0: series, 1: roles["environment"]}))[0]
            if self.lagged and _repeats(series, places):
                raise ValueError(f"A time is in {times.name!r} more than once, for one series.")
        new_subjects = int((known < 0).sum()) * bool(self.levels)
        return self._setting(places, phases, series, known), new_subjects

    def drawn(self, rows: int, rng: np.random.Generator) -> tuple[Setting, np.ndarray, Columns]:
        """A setting for new subjects and series; which of its rows to keep; and their labels."""
        length, burn_in = self.length or rows, BURN_IN * bool(self.lagged)
        count = -(-rows // length)
        series, places = np.divmod(np.arange(count * (length + burn_in)), length + burn_in)
        places = phases = places - burn_in
        kept, labels = np.flatnonzero(places >= 0)[:rows], dict[Hashable, object]()
        if self.subjects:
            labels[self.roles.subject] = series[kept]
        if self.clock:
            times = self.clock.times(places)
            phases, labels[self.roles.time] = self.clock.phases(times), times.array[kept]
        models = rng.integers(max(len(self.subjects), 1), size=count)
        return self._setting(places, phases, series, models[series]), kept, labels

    def _setting(
        self, places: np.ndarray, phases: np.ndarray, series: np.ndarray, subjects: np.ndarray
    ) -> Setting:
        given = {k: waves_at(phases, frequencies) for k, frequencies in self.cycles.items()}
        given |= {k: levels.at(subjects, places) for k, levels in self.levels.items()}
        if self.trend is not None:
            given[self.trend] = 1.0 * places[:, None].clip(0)
        lags = [lag for _, lag in self.lagged.values()]
        return Setting(
            len(places),
            {k: cells / self.units.get(k, 1) for k, cells in given.items()},
            earlier_rows(places, series, lags) if lags else {},
            places,
            series if self.subjects else None,
        )


def _repeats(series: np.ndarray, places: np.ndarray) -> bool:
    return bool(pd.MultiIndex.from_arrays([series, places]).has_duplicates)
