"""Every kernel by name. Run as a program, it compiles the parts named on standard input."""

import sys
from importlib import import_module
from typing import Any

from numba.core.dispatcher import Dispatcher

from castle_rit.kernels.compiling import callback
from castle_rit.kernels.signatures import signature_of

# The slowest come first, and a module comes well after those whose kernels it calls.
MODULES = ["entropy", "gram", "descent", "tables", "noise", "rows", "moves", "logit", "shifts"]
MODULES += ["table_savings", "orientations", "notears", "probit", "hsic", "marks"]
CALLBACKS = ["quick.answer", "regimes.answer_by_regime", "quick.answer_by_table"]


def kernels_in(module: str) -> list[Any]:
    """Those that Python calls."""
    loaded = import_module(f"castle_rit.kernels.{module}")
    return [
        kernel
        for kernel in vars(loaded).values()
        if isinstance(kernel, Dispatcher)
        and kernel.__module__ == loaded.__name__
        and not kernel.targetoptions.get("no_cpython_wrapper")
    ]


def compile_part(name: str) -> None:
    """One of `MODULES` or `CALLBACKS`."""
    module, _, function = name.partition(".")
    if function:
        callback(getattr(import_module(f"castle_rit.kernels.{module}"), function))
    for kernel in () if function else kernels_in(module):
        kernel.compile(signature_of(kernel.py_func))


if __name__ == "__main__":
    for line in sys.stdin:
        compile_part(line.strip())
        print(flush=True)
