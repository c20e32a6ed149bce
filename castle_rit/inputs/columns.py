"""Reads one column: what it holds, its cells in a plain form, and where it has gaps."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from castle_rit._runtime.notices import listing
from castle_rit.inputs import text
from castle_rit.inputs.limits import check_size

ColumnKind = Literal[
    "numeric", "ordered", "categorical", "vectors", "label lists", "custom", "identifier"
]
COLUMN_TYPES = ("numeric", "categorical")
NUMBER_TYPES = ("floating", "integer", "mixed-integer-float", "decimal", "empty")
DATE_TYPES = ("datetime64", "datetime", "date", "period")
ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uid|uuid|identifier))|.*[a-z](ID|Id)")
# A range within this many rounding errors of the values' size is a constant.
ROUNDING_ERRORS = 8
# A column with fewer values than this counts as empty.
MIN_SEEN = 10


@dataclass(frozen=True, eq=False)
class Column:
    name: Hashable
    kind: ColumnKind
    cells: np.ndarray
    """Floats, (n,) or for vectors (n, k); or objects: labels, frozensets of labels, anything."""
    gaps: np.ndarray
    """The rows with no value. A vector may also lack some of its entries, which are then NaN."""
    for_encoder: bool = False
    spelling: tuple[str, ...] = ()
    is_date: bool = False

    def take(self, rows: np.ndarray) -> Column:
        return replace(self, cells=self.cells[rows], gaps=self.gaps[rows])

    @property
    def cells_missing(self) -> int:
        """A vector counts once if it lacks any entry."""
        return int(
            (np.isnan(self.cells).any(axis=1) if self.kind == "vectors" else self.gaps).sum()
        )

    @property
    def is_constant(self) -> bool:
        if (~self.gaps).sum() < MIN_SEEN:
            return True
        if self.for_encoder:  # which may count on getting all its columns
            return False
        cells = self.cells[~self.gaps]
        if cells.dtype == object:
            return bool((cells == cells[0]).all())
        return not varies(cells).any()


def varies(cells: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(cells) / 2, np.fmax.reduce(cells) / 2
    return high - low > ROUNDING_ERRORS * np.finfo(float).eps * np.maximum(-low, high)


def few_values(rows: int) -> float:
    """How many distinct numbers still count as levels: 10 to 20, as far as the rows fill them."""
    return max(2.0, min(rows / 5, float(np.clip(np.sqrt(rows) / 3, 10, 20))))


def read_column(
    series: pd.Series, declared: str | None, custom: bool = False, checked: bool = True
) -> Column:
    """`declared` is the user's word on its type; a `custom` column goes to the user's encoder.

    Unless `checked`, it is taken for neither an identifier nor a misread column.
    """
    name = series.name
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    gaps = series.isna().to_numpy(dtype=bool)
    if is_category and series.cat.ordered and declared is None and not custom:
        column = _number_column(name, np.where(gaps, np.nan, series.cat.codes), None)
        return replace(column, spelling=tuple(map(str, series.cat.categories)))
    if not (isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiumM"):
        series = pd.Series(series.to_numpy(dtype=object), dtype=object)
    present = series[~gaps] if gaps.any() else series
    holds = infer_dtype(present)
    if holds == "complex":
        raise ValueError(f"Column {name!r} holds complex numbers. Split it into two real columns.")
    if holds.startswith("mixed") and any(is_list_like(cell) for cell in present):
        return replace(_read_lists(name, list(present), gaps, declared), for_encoder=custom)
    numbers = _numbers(present, holds)
    if custom:
        cells = series.to_numpy() if numbers is None else _spread(numbers, gaps, np.nan)
        return Column(name, "custom", cells, gaps, for_encoder=True)
    if numbers is None:
        return _read_labels(name, present, gaps, declared, is_category, checked)
    if holds in NUMBER_TYPES and declared is None and checked:
        declared = _type_by_name(name, numbers)
    stated = declared or ("categorical" if is_category or holds == "boolean" else None)
    column = _number_column(name, _spread(numbers, gaps, np.nan), stated)
    return replace(
        column, spelling=("False", "True") * (holds == "boolean"), is_date=holds in DATE_TYPES
    )


def _numbers(present: pd.Series, holds: str) -> np.ndarray | None:
    """Numbers and truth values as they are; dates, times and durations in seconds."""
    if holds in (*NUMBER_TYPES, "boolean"):
        return present.to_numpy(dtype=float)
    if holds == "period":
        present, holds = pd.Series(pd.PeriodIndex(present).to_timestamp()), "datetime"
    if holds in DATE_TYPES:
        present = pd.to_datetime(present, utc=True).dt.tz_localize(None) - np.datetime64(0, "s")
    elif holds == "time":
        present = present.astype(str)
    elif holds not in ("timedelta64", "timedelta"):
        return None
    return pd.to_timedelta(present).dt.total_seconds().to_numpy(dtype=float)


def _spread(present: np.ndarray, gaps: np.ndarray, filler: object) -> np.ndarray:
    if not gaps.any():
        return present
    cells = np.full((len(gaps), *present.shape[1:]), filler, dtype=present.dtype)
    cells[~gaps] = present
    return cells


def _number_column(name: Hashable, cells: np.ndarray, declared: str | None) -> Column:
    if np.isinf(cells).any():
        raise ValueError(
            f"Column {name!r} holds infinity, first in row {np.argwhere(np.isinf(cells))[0, 0]}. "
            "Replace it with a finite value, or with NaN for a gap."
        )
    gaps = np.isnan(cells)
    if cells.ndim == 2:
        return Column(name, "vectors", cells, gaps.all(axis=1))
    if declared is None:
        present = cells[~gaps]
        few = few_values(len(present))
        if len(pd.unique(present[:1000])) <= few and (count := len(pd.unique(present))) <= few:
            return Column(name, "ordered" if count > 2 else "categorical", cells, gaps)
    return Column(name, cast(ColumnKind, declared or "numeric"), cells, gaps)


def _type_by_name(name: Hashable, numbers: np.ndarray) -> str | None:
    """Whole numbers named like `store_id` are labels, and a running number is an identifier."""
    if not isinstance(name, str) or len(numbers) < 2 or not np.isfinite(numbers).all():
        return None
    if ID_NAME.fullmatch(name) and (numbers % 1 == 0).all():
        return _labels_or_identifier(len(pd.unique(numbers)), len(numbers))
    if numbers[0] % 1 == 0 and (numbers[1:] == numbers[:-1] + 1).all():
        return "identifier"
    return None


def _labels_or_identifier(distinct: int, rows: int) -> ColumnKind:
    return "identifier" if distinct > max(10, rows / 2) else "categorical"


def _read_labels(
    name: Hashable,
    present: pd.Series,
    gaps: np.ndarray,
    declared: str | None,
    is_category: bool,
    checked: bool,
) -> Column:
    codes, distinct = pd.factorize(present)
    tidied = np.array([text.tidied(label) or None for label in distinct], dtype=object)
    codes, distinct = pd.factorize(_spread(tidied[codes], gaps, None))
    labels, gaps = list(distinct), codes < 0
    if declared != "categorical" and labels and all(map(text.ISO_DATE.fullmatch, labels)):
        dates = pd.to_datetime(pd.Series(labels), format="ISO8601", utc=True, errors="coerce")
        if (seconds := _numbers(dates, "datetime")) is not None and np.isfinite(seconds).all():
            return replace(
                _number_column(name, np.append(seconds, np.nan)[codes], declared), is_date=True
            )
    as_labels = declared == "categorical" or (
        declared is None and checked and (is_category or text.are_codes(labels))
    )
    numbers = None if as_labels else text.as_numbers(labels)
    if numbers is not None:
        declared = declared or _type_by_name(name, numbers[codes[~gaps]])
        return _number_column(name, np.append(numbers, np.nan)[codes], declared)
    if declared == "numeric":
        raise ValueError(
            f"Column {name!r} is declared numeric, but holds {listing(text.not_numbers(labels), 3)}"
            ". Convert or remove those cells."
        )
    rows = int((~gaps).sum())
    kind = "categorical" if declared else _labels_or_identifier(len(labels), rows)
    if checked and not as_labels:
        text.check_labels(name, labels, few_values(rows))
        labels = text.in_one_case(name, labels) if kind == "categorical" else labels
    return Column(name, kind, np.array([*labels, None], dtype=object)[codes], gaps)


def _read_lists(name: Hashable, present: list, gaps: np.ndarray, declared: str | None) -> Column:
    for cell in present:
        if not is_list_like(cell) or isinstance(cell, dict):
            raise ValueError(
                f"Column {name!r} should hold a list in every cell, but one is {cell!r:.60}. Make "
                "each a list of labels or a vector."
            )
    first = next((list(cell) for cell in present if len(cell)), [])
    lengths = {len(cell) for cell in present}
    holds = infer_dtype(first)
    is_set = isinstance(present[0], set | frozenset)
    ragged = holds == "integer" and len(lengths) > 1
    if holds in ("string", "empty") or is_set or ragged or declared == "categorical":
        sets = [{text.tidied(label) for label in cell if not pd.isna(label)} for cell in present]
        cells = np.array([frozenset(labels - {""}) for labels in sets], dtype=object)
        return Column(name, "label lists", _spread(cells, gaps, None), gaps)
    check_size(len(present), max(lengths))
    try:
        vectors = np.array(present, dtype=float).reshape(len(present), -1)
    except TypeError, ValueError:
        raise ValueError(
            f"Column {name!r} holds neither lists of labels nor numeric vectors of one length "
            f"(its lengths are {listing(sorted(lengths))}). Pad the vectors, or drop the odd rows."
        ) from None
    return _number_column(name, _spread(vectors, gaps, np.nan), None)
