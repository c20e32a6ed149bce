"""Whatever the user passed, as a DataFrame with sound column names."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.inputs.limits import check_size
from castle_rit.values.names import trimmed


def as_frame(data: Any, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
    """A DataFrame that may share the caller's memory, and so must never be written to.

    An (n, d, k) array becomes d columns whose cells are vectors.
    """
    if isinstance(data, pd.DataFrame):
        check_size(*data.shape)
        frame = data
    else:
        frame = _array_frame(data)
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


def _array_frame(data: Any) -> pd.DataFrame:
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
    if array.dtype.kind == "f" and np.isnan(array).any():
        gaps = np.flatnonzero(np.isnan(array).any(axis=0).reshape(array.shape[1], -1).any(axis=1))
        raise ValueError(
            f"The array holds NaN in column {listing(gaps.tolist())}. Fill the gaps, or pass a "
            "DataFrame to have rows with gaps dropped."
        )
    if array.ndim == 3 and array.shape[2] > 1:
        return pd.DataFrame({j: list(array[:, j]) for j in range(array.shape[1])})
    return pd.DataFrame(array.reshape(array.shape[:2]), copy=False)
