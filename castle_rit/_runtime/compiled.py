"""Decorators for compiled code. Nothing is compiled until it is first called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba import cfunc, njit
from numba.core.event import Event, Listener, install_listener
from numba.core.types import unliteral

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
        return _once(njit(cache=True, **OPTIONS)(function))
    except RuntimeError:
        return _once(njit(**OPTIONS)(function))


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
    options: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return _once(njit(**options)(function))


class _Notice(Listener):
    given = False

    def on_start(self, event: Event) -> None:
        if not _Notice.given and event.data["dispatcher"].py_func.__module__.startswith(
            "castle_rit"
        ):
            _Notice.given = True
            print(
                "castle_rit is compiling what this table needs. Later runs reuse it.",
                file=sys.stderr,
            )

    def on_end(self, event: Event) -> None:
        pass


@contextmanager
def compile_notice(enabled: bool) -> Iterator[None]:
    """Says so, once in a process, if anything has to be compiled."""
    if enabled and not _Notice.given:
        with install_listener("numba:compile", _Notice()):
            yield
    else:
        yield


def _once(dispatcher: Any) -> Any:
    """numba would compile a callee anew for each constant that an argument might be at first."""
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: template(
        tuple(map(unliteral, args)), keywords
    )
    return dispatcher
