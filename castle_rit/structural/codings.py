"""Between a concept's columns, as the user has them, and the cells that its mechanism sees."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from castle_rit.inputs import text
from castle_rit.inputs.columns import read_column
from castle_rit.inputs.times import DAY
from castle_rit.models.discrete import nearest

Columns = dict[Hashable, Any]
# A number is taken to be rounded if it has at most this many decimals.
DECIMALS = 6


class Encoded(NamedTuple):
    cells: np.ndarray
    """(rows, columns), as in `Block.cells`. They are 0 where they are not `seen`."""
    seen: np.ndarray
    """The same shape."""
    novel: np.ndarray
    """The rows with a level that the data did not have. They count as not seen."""


class Coding(Protocol):
    @property
    def columns(self) -> tuple[Hashable, ...]: ...

    def encode(self, frame: pd.DataFrame) -> Encoded: ...

    def decode(self, cells: np.ndarray) -> Columns: ...

    def rounded(self, cells: np.ndarray) -> np.ndarray:
        """To the precision of the data."""

    @property
    def grain(self) -> float | np.ndarray:
        """The step between rounded cells, or 0."""


def encoded_numbers(values: np.ndarray) -> Encoded:
    """From (rows, columns), with NaN in the gaps."""
    seen = ~np.isnan(values)
    return Encoded(np.where(seen, values, 0), seen, np.zeros(len(values), bool))


@dataclass(frozen=True, eq=False)
class Numbers:
    """One column of numbers, dates or durations."""

    columns: tuple[Hashable, ...]
    unit: float
    dtype: Any
    is_date: bool
    per_unit: float
    """How many rounding steps make 1 in the data's units; 0 if it is not rounded."""

    @classmethod
    def of(cls, column: pd.Series, unit: float = 1.0) -> Numbers:
        read = read_column(column, "numeric")
        values = read.cells[~read.gaps]
        finest = [1 / DAY] * read.is_date + [10**k for k in range(DECIMALS + 1)]
        # Values far below a step would all pass for its multiples, and so would huge ones.
        fitting = (
            per
            for per in finest
            if abs(multiples := values * per).max() < 2**40
            and (abs(multiples - multiples.round()) <= 1e-7 * abs(multiples).clip(0, 1000)).all()
        )
        return cls((column.name,), unit, column.dtype, read.is_date, next(fitting, 0))

    @property
    def grain(self) -> float:
        return 1 / (self.per_unit * self.unit) if self.per_unit else 0.0

    def encode(self, frame: pd.DataFrame) -> Encoded:
        values = read_column(frame[self.columns[0]], "numeric").cells
        if values.ndim > 1:
            raise ValueError(f"Column {self.columns[0]!r} needs one number in each row.")
        return encoded_numbers(values[:, None] / self.unit)

    def rounded(self, cells: np.ndarray) -> np.ndarray:
        if not self.per_unit:
            return cells
        return np.round(cells * (self.unit * self.per_unit)) / self.per_unit / self.unit

    def decode(self, cells: np.ndarray) -> Columns:
        values: Any = cells[:, 0] * self.unit
        if self.is_date:
            values = pd.to_datetime(np.round(values * 1000), unit="ms", utc=True)
            values = values.tz_convert(getattr(self.dtype, "tz", None))
            if isinstance(self.dtype, pd.PeriodDtype):
                values = values.to_period(self.dtype.freq)
        elif self.dtype.kind == "m":
            values = pd.to_timedelta(values, unit="s")
        elif self.dtype.kind in "iu" and (abs(values - values.round()) < 1e-6).all():
            values = values.round().astype(np.int64)
        return {self.columns[0]: values}


def key_of(cell: object) -> Hashable:
    """One spelling for cells that mean the same: 1, 1.0, "1" and True; or "a " and "a"."""
    if isinstance(cell, Real | np.bool_):
        return None if cell != cell else float(cell)  # type: ignore[arg-type]
    label = "" if cell is None or cell is pd.NA or cell is pd.NaT else text.tidied(cell)
    is_number = text.PLAIN_NUMBER.fullmatch(label) and label == f"{float(label):.15g}"
    return float(label) if is_number else label or None


def distinct_keys(frame: pd.DataFrame) -> tuple[np.ndarray, list[tuple]]:
    """Each row's kind, and each kind's keys."""
    kinds = np.zeros(len(frame), np.int64)
    for _, column in frame.items():
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        kinds = pd.factorize(kinds * len(distinct) + codes)[0]
    firsts = frame.iloc[np.unique(kinds, return_index=True)[1]]
    return kinds, [tuple(map(key_of, row)) for row in firsts.itertuples(index=False, name=None)]


@dataclass(frozen=True, eq=False)
class Levels:
    """A category in one column or several, or words that have an order."""

    examples: pd.DataFrame
    """How the user writes each level."""
    codes: Mapping[tuple, int]
    """From the keys of a row, to its place in `examples`."""
    values: np.ndarray
    """Each level's cell, in rising order."""

    grain = 0.0

    @classmethod
    def of(cls, frame: pd.DataFrame, cells: np.ndarray) -> Levels:
        """From the rows that have no gap in it, and their cells."""
        values, codes = np.unique(cells, return_inverse=True)
        kinds, keys = distinct_keys(frame)
        counts, firsts = np.bincount(kinds), np.unique(kinds, return_index=True)[1]
        commonest = dict(zip(codes[firsts[order := np.argsort(counts, kind="stable")]], order))
        examples = frame.iloc[firsts[[commonest[code] for code in range(len(values))]]]
        known = dict(zip(keys, codes[firsts].tolist()))
        return cls(examples.reset_index(drop=True), known, values)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(self.examples.columns)

    def encode(self, frame: pd.DataFrame) -> Encoded:
        kinds, keys = distinct_keys(frame[list(self.columns)])
        folded = {_folded(key): code for key, code in self.codes.items()}
        codes = np.array([self.codes.get(key, folded.get(_folded(key), -1)) for key in keys])[kinds]
        is_gap = np.array([None in key for key in keys])[kinds]
        return Encoded(self.values[codes.clip(0), None], codes[:, None] >= 0, (codes < 0) & ~is_gap)

    def rounded(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def decode(self, cells: np.ndarray) -> Columns:
        codes = nearest(self.values, cells[:, 0])
        return {name: column.array.take(codes) for name, column in self.examples.items()}


def _folded(key: tuple) -> tuple:
    return tuple(x.casefold().removesuffix(".") if isinstance(x, str) else x for x in key)
