"""Runs one method on one case in a process of its own, and keeps the record for the next run."""

import hashlib
import json
import multiprocessing
import os
import platform
import resource
import time
from importlib.metadata import version
from pathlib import Path

import cases
import numpy as np
import psutil

FOLDER = Path(os.environ.get("BENCHMARK_STORE", ".benchmarks"))
# The mean number of busy cores, the run's own included, up to which a timing is kept.
QUIET = 1.3
PACKAGES = ["gcastle", "causal-learn", "numpy", "scipy", "numba", "torch", "pandas"]


def environment():
    cpu = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if "name" in line)
    return {
        "hardware": f"{cpu.split(':')[1].strip()}, {os.cpu_count()} cores",
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }


def path_of(name, key, stamp=""):
    return FOLDER / f"{hashlib.sha1(repr((name, key, stamp)).encode()).hexdigest()}.json"


def fetch(name, method, key, stamp="", time_limit=None, timed=False):
    """The stored record of `method` on the case `key`, made first if need be.

    `stamp` identifies the code that a record depends on. A run past `time_limit` has no "graph".
    A `timed` record is made again if it was made while the machine did other work.
    """
    path = path_of(name, key, stamp)
    if not path.exists() or (timed and json.loads(path.read_text()).get("busy_cores", 1) > QUIET):
        FOLDER.mkdir(exist_ok=True)
        record = {"method": name, "case": key, "stamp": stamp, **environment()}
        record |= _run_apart(method, cases.load(key), time_limit)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(record))
        draft.replace(path)
    return json.loads(path.read_text())


def _run_apart(method, case, time_limit):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(_measure(method, case)))
    psutil.cpu_percent()
    process.start()
    sender.close()
    try:
        result = receiver.recv() if receiver.poll(time_limit) else {"time_limit": time_limit}
        return result | {"busy_cores": psutil.cpu_percent() / 100 * os.cpu_count()}
    finally:
        process.kill()
        process.join()


def _measure(method, case):
    start = time.perf_counter()
    result = method(case)
    result.setdefault("seconds", time.perf_counter() - start)
    result["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    for name in ("graph", "partial"):
        if name in result:
            result[name] = np.argwhere(np.asarray(result[name])).tolist()
    return result
