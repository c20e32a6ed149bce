"""The peers' scores and times, committed beside this file so that no checkout runs them again.

A run is known by the peer's name, its package's version, the case and a hash of the case's data.
A line of the file holds one package's runs on one case; a later line overrides an earlier one.
"""

import json
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

import cases
import isolation
import numpy as np
import older
import scoring
from peers import warm_up

FILE = Path(__file__).with_name("peer_runs.jsonl")


@cache
def release(package):
    if package == "flopsearch":
        return f"{package} {older.call('importlib.metadata', 'version', package)[0]}"
    return f"{package} {version(package)}"


def stored():
    return _read(FILE.stat().st_size)


@lru_cache(maxsize=1)
def _read(size):
    runs = {}
    for line in map(json.loads, FILE.read_bytes()[:size].splitlines()):
        for name, run in line["runs"].items():
            record = {"status": run} if isinstance(run, str) else dict(zip(line["fields"], run))
            place = name, line["release"], tuple(line["case"]), line["data"]
            runs[place] = record | {"hardware": line["hardware"]}
    return runs


def fetch(peers, key):
    """Each peer's record on a case, made first if need be. An unfinished one has a "status"."""
    digest = cases.facts(key).digest
    places = {name: (name, release(peer.package), key, digest) for name, peer in peers.items()}
    missing = {n: peer for n, peer in peers.items() if _is_due(stored().get(places[n]), peer)}
    for package in sorted({peer.package for peer in missing.values()}):
        _append(package, {n: _run(p, key) for n, p in missing.items() if p.package == package}, key)
    return {name: stored()[place] for name, place in places.items()}


def _is_due(record, peer):
    if record is None:
        return True
    status = record.get("status", "")
    return status.startswith("over") and status != isolation.out_of_time(peer.limit)


def _run(peer, key):
    warm_up()
    result = isolation.run_apart(peer.method, cases.load(key), peer.limit)
    if "status" in result:
        return result["status"]
    graph = np.asarray(result.pop("graph")) != 0
    del result["peak_gb"]
    return (
        result | scoring.scores(graph, cases.facts(key)) | {"seconds": round(result["seconds"], 3)}
    )


def _append(package, runs, key):
    fields = sorted({field for run in runs.values() if isinstance(run, dict) for field in run})
    line = {
        "case": key,
        "data": cases.facts(key).digest,
        "release": release(package),
        "hardware": isolation.hardware(),
        "fields": fields,
        "runs": {n: r if isinstance(r, str) else [*map(r.get, fields)] for n, r in runs.items()},
    }
    with FILE.open("ab", buffering=0) as file:  # one write, so that two jobs cannot interleave
        file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
