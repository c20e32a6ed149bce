"""Decorators for compiled code. Nothing is compiled until it is first called."""

from collections.abc import Callable
from typing import Any

from numba import cfunc, njit

# The two fast-math flags let sums be vectorised; the full set would assume away infinities and NaN.
OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable) -> Any:
    """For a function that Python calls. Its machine code is kept if any folder can be written."""
    try:
        return njit(cache=True, **OPTIONS)(function)
    except RuntimeError:
        return njit(**OPTIONS)(function)


def callback(function: Callable) -> Any:
    """Compile a C function of four int64 now. Its `address` is good while the result is kept."""
    options = {name: OPTIONS[name] for name in ("fastmath", "error_model")}
    signature = "void(int64, int64, int64, int64)"
    try:
        return cfunc(signature, cache=True, **options)(function)
    except RuntimeError:
        return cfunc(signature, **options)(function)


def inner(function: Callable) -> Any:
    """For a function that only compiled code calls, and that allocates nothing.

    Without a wrapper for Python or reference counts, it compiles in half of the time.
    """
    return njit(no_cpython_wrapper=True, _nrt=False, **OPTIONS)(function)
