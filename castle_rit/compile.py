"""Compiles all the kernels, side by side. `python -m castle_rit.compile` does so for an image."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from joblib import cpu_count
from tqdm import tqdm

from castle_rit.kernels.catalogue import CALLBACKS, MODULES, kernels_in
from castle_rit.kernels.compiling import can_cache, is_cached

# More processes than this would only wait for the slowest kernel.
PROCESSES = 8


def compile_all(processes: int, progress: bool) -> bool:
    """Into the cache on disk. Returns whether every part was compiled."""
    waiting, count = deque([*MODULES, *CALLBACKS]), min(processes, PROCESSES)
    bar = tqdm(
        desc="castle_rit is compiling, once", total=len(waiting), leave=False, disable=not progress
    )
    with bar, ThreadPoolExecutor(count) as pool:
        workers = [pool.submit(_serve, waiting, bar.update) for _ in range(count)]
        return all(not worker.exception() and worker.result() for worker in workers)


@cache
def compile_if_new(processes: int, progress: bool) -> None:
    """Before a first `learn`. Whatever this leaves out is compiled when it is first called."""
    kernels = [kernel for module in MODULES for kernel in kernels_in(module)]
    if processes > 1 and kernels and can_cache(kernels[0]) and not any(map(is_cached, kernels)):
        compile_all(processes, progress)


def _serve(waiting: deque[str], tick: Callable[[], object]) -> bool:
    """One process, which imports neither gCastle nor the caller's script."""
    paths = [str(Path(__file__).parents[1]), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    command = [sys.executable, "-P", "-m", "castle_rit.kernels.catalogue"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as worker:
        assert worker.stdin and worker.stdout
        with suppress(IndexError):
            while True:
                print(waiting.popleft(), file=worker.stdin, flush=True)
                if not worker.stdout.readline():
                    return False
                tick()
    return True


if __name__ == "__main__":
    if not all(map(can_cache, kernels_in(MODULES[0]))):
        sys.exit("No folder for the machine code can be written. Set NUMBA_CACHE_DIR to one.")
    sys.exit(0 if compile_all(cpu_count(), True) else "Some kernels could not be compiled.")
