"""Addresses, by which separately compiled functions call each other and share arrays.

numba otherwise copies a callee into every caller and optimises it again, which would take a first
run minutes.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from llvmlite import ir
from numba import config, from_dtype, types
from numba.extending import intrinsic

INT64 = ir.IntType(64)
C_FUNCTION = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)
JIT_DISABLED = vars(config)["DISABLE_JIT"]
"""Whether NUMBA_DISABLE_JIT=1 has everything run as Python, for a debugger."""
_DIRECTORIES = WeakValueDictionary[int, "Directory"]()


class Directory:
    """The addresses and shapes of a named tuple's matrices, which it keeps alive.

    Compiled code trusts them, so each is checked against its entry in `dtypes`.
    """

    def __init__(self, record: Any, dtypes: Sequence[type]) -> None:
        for name, array, dtype in zip(record._fields, record, dtypes, strict=True):
            if array.dtype != dtype or array.ndim != 2 or not array.flags.c_contiguous:
                raise TypeError(f"{name} must be a contiguous matrix of {np.dtype(dtype)}.")
        self.record = record
        self._entries = np.array([(one.ctypes.data, *one.shape) for one in record], np.int64)
        self.address = self._entries.ctypes.data
        _DIRECTORIES[self.address] = self


def _natively(plain: Callable) -> Callable[[Callable], Any]:
    """Makes an intrinsic. Where nothing is compiled, `plain` does its work in Python."""
    return lambda typing: plain if JIT_DISABLED else intrinsic(typing)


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

    make = _natively(lambda address: _DIRECTORIES[address].record)
    return make(lambda typing, address: (kind(types.int64), generate))


def _plain_array_at(address: int, length: int, dtype: type) -> np.ndarray:
    cells = (np.ctypeslib.as_ctypes_type(dtype) * int(length)).from_address(int(address))
    return np.ctypeslib.as_array(cells)


@_natively(_plain_array_at)
def array_at(typing: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The vector at an address."""
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _array(context, builder, kind, arguments[0], [arguments[1]])

    return kind(types.int64, types.int64, dtype), generate


@_natively(lambda address, *arguments: C_FUNCTION(int(address))(*arguments))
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
