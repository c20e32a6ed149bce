"""Runs a job in a process of its own, which can be killed when its time is up.

A plain subprocess, since the daemonic workers of a Dask cluster may not use `multiprocessing`.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import nan
from typing import Any

import cloudpickle

from castle_rit.analysis.workers import one_quiet_thread

# The caller's module path travels first, so that the child finds the same code.
BOOTSTRAP = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import serve; serve()"
)


@dataclass(frozen=True)
class Attempt:
    value: Any = None
    seconds: float = nan
    status: str = "ok"


def attempt(job: Callable[[], Any], seconds: float | None = None) -> Attempt:
    """The job's value, or why it has none. With no limit it runs in this process."""
    if seconds is not None:
        return _attempt_apart(job, seconds)
    with one_quiet_thread():
        start = time.perf_counter()
        try:
            return Attempt(job(), time.perf_counter() - start)
        except Exception as error:
            return _failure(error)


def _failure(error: Exception) -> Attempt:
    return Attempt(status=f"failed: {type(error).__name__}: {error}")


def _attempt_apart(job: Callable[[], Any], seconds: float) -> Attempt:
    try:
        message = pickle.dumps(sys.path) + cloudpickle.dumps(job)
    except Exception as error:
        return _failure(error)
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    child = subprocess.Popen(
        [sys.executable, "-P", "-c", BOOTSTRAP], stderr=subprocess.DEVNULL, **pipes
    )
    assert child.stdin and child.stdout
    timer = threading.Timer(seconds, child.kill)
    try:
        child.stdin.write(message)
        child.stdin.flush()
        child.stdout.read(1)  # sent once its imports are done, which the limit does not count
        timer.start()
        start = time.perf_counter()
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.load(child.stdout)
        if time.perf_counter() - start >= 0.99 * seconds:
            return Attempt(seconds=seconds, status=f"timed out: over the limit of {seconds:g} s")
    except BrokenPipeError:
        pass
    finally:
        timer.cancel()
        child.kill()
        child.communicate()
    return Attempt(status=f"failed: its process ended with code {child.returncode}")


def serve() -> None:
    """The child's side."""
    channel = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what the job prints must not mix with its result
    try:
        job = pickle.load(sys.stdin.buffer)
    except Exception as error:
        channel.write(b"." + pickle.dumps(_failure(error)))
        return
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    channel.write(b".")
    with open(channel.fileno(), "wb") as buffered:
        pickle.dump(attempt(job), buffered)


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end closes, however the parent went
    os._exit(1)
