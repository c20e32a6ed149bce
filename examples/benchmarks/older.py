"""Runs a peer that has no build for our Python, in the interpreter that PEER_PYTHON names.

As a program, it calls the function that it reads, and writes the result and its CPU seconds.
"""

import os
import pickle
import subprocess
import sys
import time
from importlib import import_module


def call(module, function, *arguments, **keywords):
    if "PEER_PYTHON" not in os.environ:
        raise FileNotFoundError(f"{module} needs PEER_PYTHON: see docs/benchmarks.md")
    request = pickle.dumps((module, function, arguments, keywords))
    command = [os.environ["PEER_PYTHON"], __file__]
    return pickle.loads(
        subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
    )


if __name__ == "__main__":
    module, name, arguments, keywords = pickle.load(sys.stdin.buffer)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    function, start = getattr(import_module(module), name), time.process_time()
    pickle.dump((function(*arguments, **keywords), time.process_time() - start), output)
