"""Runs one method on one case in a forked process, which measures it and can be stopped."""

import multiprocessing
import os
import resource
import signal
import sys
import time
from pathlib import Path


def hardware():
    cpu = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if "name" in line)
    return f"{cpu.split(':')[1].strip()}, {os.cpu_count()} cores"


def out_of_time(limit):
    return f"over {limit:g} s"


def run_apart(method, case, limit):
    """The method's dict with "seconds" of CPU and "peak_gb", or else a "status" that says why not.

    The limit is on CPU time too, so a busy machine does not change the outcome.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(_measure(method, case, limit)))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        process.join()
        return {"status": out_of_time(limit) if process.exitcode == -signal.SIGPROF else "crashed"}
    finally:
        process.kill()
        process.join()


def _measure(method, case, limit):
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.process_time()
    try:
        result = method(case)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return {"status": "refused" if type(error) is ValueError else "failed"}
    result.setdefault("seconds", time.process_time() - start)
    return result | {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}
