"""Our own runs, kept outside version control for as long as the code and the data stay the same."""

import ast
import hashlib
import inspect
import json
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

import cases
import isolation
import numpy as np
from ours import warm_up

import castle_rit

LIBRARIES = ["gcastle", "causal-learn", "numpy", "scipy", "numba", "torch", "pandas"]
# CPU seconds after which a run counts as hung.
LIMIT = 1800


@cache
def stamp(path):
    """Changes with the code in a file or folder, and not with its comments or layout."""
    digest = hashlib.sha1()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix == ".py":
            tree = ast.parse(file.read_text(encoding="utf-8"))
            for node in ast.walk(tree):
                if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                    node.value.value = ""
            digest.update(ast.dump(tree).encode())
        elif file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes())
    return digest.hexdigest()


@cache
def versions():
    return {library: version(library) for library in LIBRARIES}


def fetch(name, method, key):
    """The record of `method` on a case, made first if need be. An unfinished one has a "status"."""
    code = [stamp(Path(castle_rit.__file__).parent), stamp(Path(inspect.getfile(method)))]
    identity = name, key, cases.facts(key).digest, code, versions(), isolation.hardware()
    path = cases.SCRATCH / f"{hashlib.sha1(repr(identity).encode()).hexdigest()}.json"
    if not path.exists():
        warm_up()
        record = isolation.run_apart(method, cases.load(key), LIMIT)
        for graph in record.keys() & {"graph", "partial", "before"}:
            record[graph] = np.argwhere(np.asarray(record[graph])).tolist()
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({"method": name, "case": key, **record}))
        draft.replace(path)
    return json.loads(path.read_text())
