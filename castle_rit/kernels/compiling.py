"""Decorators for compiled code. Nothing is compiled until it is first called."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba import njit, types
from numba.core.ccallback import CFunc
from numba.core.event import Event, Listener, install_listener

from castle_rit.kernels.addresses import C_FUNCTION, JIT_DISABLED

# The two fast-math flags let sums be vectorised; the full set would assume away infinities and NaN.
OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable) -> Any:
    """For a function that Python calls."""
    return function if JIT_DISABLED else _cached(_without_literals(njit(**OPTIONS)(function)))


@cache
def callback(function: Callable) -> Any:
    """Compile a C function of four int64 now. The result has its `address`."""
    if JIT_DISABLED:
        plain = C_FUNCTION(function)
        return SimpleNamespace(address=ctypes.cast(plain, ctypes.c_void_p).value, kept=plain)
    options = {name: OPTIONS[name] for name in ("fastmath", "error_model")}
    native = _cached(CFunc(function, ((types.int64,) * 4, types.void), {}, options))
    native.compile()
    return native


def inner(function: Callable, allocates: bool = False) -> Any:
    """For a function that only compiled code calls.

    Without a wrapper for Python or reference counts, it compiles in half of the time.
    """
    options: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True, "_nrt": allocates}
    return function if JIT_DISABLED else _without_literals(njit(**options)(function))


allocating = partial(inner, allocates=True)


class _Notice(Listener):
    given = False

    def on_start(self, event: Event) -> None:
        module = event.data["dispatcher"].py_func.__module__
        if not _Notice.given and module.startswith("castle_rit"):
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


@cache
def sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def can_cache(kernel: Any) -> bool:
    return kernel.stats.cache_path is not None


def is_cached(kernel: Any) -> bool:
    """Whether it has been compiled from the present sources, here or by an earlier process."""
    return bool(kernel.signatures or kernel._cache._cache_file._load_index())


def _cached(kernel: Any) -> Any:
    """With its machine code kept on disk, if any folder can be written, until any source changes.

    numba alone watches only the function's own file, and not those of its callees and constants.
    """
    with suppress(RuntimeError):
        kernel.enable_caching()
        kernel._cache._cache_file._source_stamp = sources_digest()
    return kernel


def _without_literals(dispatcher: Any) -> Any:
    """numba would compile a callee anew for each constant that an argument might be at first."""
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: template(
        tuple(map(types.unliteral, args)), keywords
    )
    return dispatcher
