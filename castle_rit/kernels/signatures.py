"""The types of a kernel's arguments, by which it can be compiled before any data is at hand."""

from collections.abc import Callable
from typing import Annotated, Any, get_args, get_type_hints

import numpy as np
from numba import typeof, types

Vector = Annotated[np.ndarray, types.float64[::1]]
Matrix = Annotated[np.ndarray, types.float64[:, ::1]]
Cube = Annotated[np.ndarray, types.float64[:, :, ::1]]
Indices = Annotated[np.ndarray, types.int64[::1]]
IndexMatrix = Annotated[np.ndarray, types.int64[:, ::1]]
Marks = Annotated[np.ndarray, types.int8[::1]]
MarkMatrix = Annotated[np.ndarray, types.int8[:, ::1]]
Mask = Annotated[np.ndarray, types.boolean[::1]]
MaskMatrix = Annotated[np.ndarray, types.boolean[:, ::1]]

_SCALARS: dict[type, Any] = {int: types.int64, float: types.float64, bool: types.boolean}
_SCALARS[np.random.Generator] = typeof(np.random.default_rng(0))


def signature_of(function: Callable) -> tuple:
    """Of its arguments or, for a named tuple, of its fields."""
    hints = get_type_hints(function, include_extras=True)
    return tuple(_type_of(hint) for name, hint in hints.items() if name != "return")


def _type_of(hint: Any) -> Any:
    if get_args(hint):
        return get_args(hint)[1]
    return _SCALARS.get(hint) or types.NamedTuple(signature_of(hint), hint)
