"""Addresses, by which separately compiled functions call each other and share arrays.

numba otherwise copies a callee into every caller and optimises it again, which would take a first
run minutes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

INT64 = ir.IntType(64)
# Callers do not pass the first argument, which a type checker cannot know.
_intrinsic: Any = intrinsic


def directory_of(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Each contiguous matrix's address and shape. The caller must keep the matrices alive."""
    assert all(array.flags.c_contiguous for array in arrays)
    return np.array([(array.ctypes.data, *array.shape) for array in arrays], dtype=np.int64)


def opener(record: type, dtypes: Sequence[type]) -> Any:
    """A compiled function from a directory's address to the `record` of its matrices."""
    members = [types.Array(from_dtype(np.dtype(dtype)), 2, "C") for dtype in dtypes]
    kind = types.NamedTuple(members, record)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries, arrays = builder.inttoptr(arguments[0], INT64.as_pointer()), []
        for k, member in enumerate(members):
            address, *shape = (
                builder.load(builder.gep(entries, [INT64(3 * k + c)])) for c in range(3)
            )
            arrays.append(_array(context, builder, member, address, shape))
        return context.make_tuple(builder, kind, arrays)

    return intrinsic(lambda typing, address: (kind(types.int64), generate))


@_intrinsic
def array_at(typing: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The vector at an address."""
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _array(context, builder, kind, arguments[0], [arguments[1]])

    return kind(types.int64, types.int64, dtype), generate


@_intrinsic
def call(typing: Any, address: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Call the C function `void f(int64, int64, int64, int64)` at `address`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [INT64] * 4)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(*[types.int64] * 5), generate


def _array(context: Any, builder: Any, kind: Any, address: Any, shape: list) -> Any:
    array, size = context.make_array(kind)(context, builder), INT64(kind.dtype.bitwidth // 8)
    strides = [*(builder.mul(length, size) for length in shape[1:]), size]
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()
