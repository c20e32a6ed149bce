"""Whatever the user passed, as a pandas DataFrame with sound column names."""

from collections.abc import Hashable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.inputs.limits import check_size
from castle_rit.values.names import trimmed


def as_frame(data: Any, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
    """A DataFrame that may share the caller's memory, and so must never be written to.

    An (n, d, k) array becomes d columns whose cells are vectors.
    """
    data = as_pandas(data)
    frame = data if isinstance(data, pd.DataFrame) else _array_frame(data)
    check_size(*frame.shape)
    if frame.empty:
        raise ValueError(f"The table is empty: its shape is {frame.shape}.")
    names = list(getattr(data, "columns", frame.columns) if columns is None else columns)
    if len(names) != frame.shape[1]:
        raise ValueError(f"columns has {len(names)} names, but the data has {frame.shape[1]}.")
    if isinstance(data, pd.DataFrame) and set(names) == set(data.columns):
        names = list(data.columns)  # as in gCastle: its own names in another order mislabel nothing
    labels = pd.Index([trimmed(name) for name in names], tupleize_cols=False)
    if labels.has_duplicates:
        repeated = listing(labels[labels.duplicated()].unique())
        raise ValueError(f"Column names are repeated: {repeated}. Give each column its own name.")
    frame = frame.copy(deep=False)
    frame.columns = labels
    return frame


def as_pandas(data: Any) -> Any:
    """Another library's data frame as one of pandas's. Anything else is left as it is."""
    if isinstance(data, pd.DataFrame):
        return data
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.DataFrame):
        check_size(*frame.shape)
        if frame.implementation.is_polars():  # whose own conversion needs pyarrow
            return pd.DataFrame({name: _polars_column(frame[name]) for name in frame.columns})
        return frame.to_pandas()
    if isinstance(frame, nw.Series):
        return data
    if hasattr(data, "to_table") and hasattr(data, "count_rows"):  # pyarrow's dataset or scanner
        return as_pandas(data.to_table())
    return pd.DataFrame.from_arrow(data) if hasattr(data, "__arrow_c_stream__") else data


def _polars_column(column: nw.Series) -> pd.Series:
    match kind := column.dtype:
        case nw.Enum() | nw.Categorical():
            # An Enum lists its levels, which does not put them in an order.
            levels = kind.categories if isinstance(kind, nw.Enum) else None
            return pd.Series(pd.Categorical(column.to_numpy(), levels))
        case nw.Datetime(time_zone=str(zone)):
            return pd.Series(column.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)
        case nw.Array() | nw.List():
            rows = zip(column.to_numpy(), column.is_null().to_numpy())
            return pd.Series([None if is_gap else row for row, is_gap in rows], dtype=object)
        case nw.Struct():
            return pd.Series(column.to_list(), dtype=object)
    return pd.Series(column.to_numpy())


def _array_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, list | tuple) and any(hasattr(part, "columns") for part in data[:1]):
        raise TypeError(
            f"The data is a list of {len(data)} tables, and one is needed. Join them with "
            "pd.concat(tables, keys=range(len(tables)), names=['table']), and pass subject='table' "
            "or environment='table'."
        )
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    array = np.asarray(data)
    if array.ndim == 0:
        raise TypeError(
            f"The data must be a DataFrame, an array or a Tensor, not {type(data).__name__}."
        )
    if array.size == 0:
        raise ValueError(f"The data is empty: its shape is {array.shape}.")
    if array.ndim not in (2, 3):
        raise ValueError(
            f"The data is {array.ndim}-D, with shape {array.shape}. It must be 2-D (rows, columns) "
            "or 3-D (rows, concepts, columns of each)."
        )
    check_size(len(array), array.size // len(array))
    if array.ndim == 3 and array.shape[2] > 1:
        return pd.DataFrame({j: list(array[:, j]) for j in range(array.shape[1])})
    return pd.DataFrame(array.reshape(array.shape[:2]), copy=False)
