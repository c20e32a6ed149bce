"""Tables of time and memory. Run these while the machine does nothing else."""

import re
import subprocess
import sys
import time

import numpy as np
import store
from joblib.externals.loky import get_reusable_executor
from records import markdown, measure, on_networks, run, table

from castle_rit import NotearsRIT, edge_confidence

NEURAL_SETS = [("iid", kind, d, 0) for kind in ("gauss", "mlp") for d in (10, 20)]
NEURAL_SETS += [("iid", "mim", 10, 0), ("iid", "gp", 10, 0)]


def seconds(name, keys):
    return sum(run(name, key, timed=True)["seconds"] for key in keys)


@table
def linear_speed(full):
    keys = on_networks("linear", 5 if full else 1)
    theirs = seconds("Notears", keys)
    names = {
        "Notears": "gCastle `Notears`",
        "Notears phase 1, raw": "`NotearsRIT`, phase 1 alone, unscaled",
        "NotearsRIT": "`NotearsRIT`, default",
        "DirectLiNGAM": "DirectLiNGAM",
    }
    rows = [
        [
            label,
            seconds(name, keys),
            f"{theirs / seconds(name, keys):.0f}",
            sum(run(name, key).score() for key in keys),
        ]
        for name, label in names.items()
    ]
    ratios = [
        run("Notears phase 1, raw", key)["objective"] / run("Notears", key)["objective"]
        for key in keys
    ]
    low, high = min(ratios) - 1, max(ratios) - 1
    objective = f"Phase 1's objective differs from gCastle's by {low:+.2%} to {high:+.2%}."
    return f"{markdown(['method', 'seconds', 'times faster', 'SHD'], rows)}\n\n{objective}"


@table
def neural_speed(full):
    rows = []
    for parent in "NotearsNonlinear", "DAG_GNN":
        names = parent, f"{parent} phase 1, raw"
        theirs, ours = (seconds(name, NEURAL_SETS) for name in names)
        errors = [sum(run(name, key).score() for key in NEURAL_SETS) for name in names]
        least = min(seconds(parent, [key]) / seconds(names[1], [key]) for key in NEURAL_SETS)
        rows.append(
            [
                f"`{parent}`",
                f"{theirs:.0f}",
                f"{ours:.1f}",
                f"{theirs / ours:.0f} ({least:.0f})",
                *errors,
            ]
        )
    return markdown(
        ["model", "gCastle, s", "ours, s", "times faster (least)", "gCastle, SHD", "ours, SHD"],
        rows,
    )


@table
def table_speed(full):
    rows = []
    for key in ("real", "adult"), ("real", "dutch", "truth_partial.csv"):
        ours, theirs = (run(name, key, timed=True) for name in ("NotearsRIT", "PC, binned"))
        rows.append([key[1].title(), ours["seconds"], ours["peak_gb"], theirs["seconds"]])
    wide, narrow = (
        seconds("NotearsRIT", [("embedding", w, True, s) for s in range(3)]) / 3 for w in (384, 5)
    )
    return (
        f"{markdown(['data', '`NotearsRIT`, s', 'peak GB', 'PC with chi-square, s'], rows)}\n\n"
        f"Ten concepts take {wide:.1f} s when one is 384 wide, and {narrow:.1f} s when it is 5."
    )


@table
def scale(full):
    sets = {"munin, 1,041 columns": ("linear", "munin", 1000, 0)}
    sets |= {
        f"20 columns, {n:,} rows": ("random linear", 20, 40, n, 0) for n in (10**4, 10**5, 10**6)
    }
    runs = {label: run("NotearsRIT", key, timed=True) for label, key in sets.items()}
    theirs = run("Notears, with a limit", ("iid", "gauss", 100, 0), timed=True)
    took = (
        f"takes {theirs['seconds']:.0f} s"
        if theirs.finished
        else f"is unfinished after {theirs['time_limit']} s"
    )
    rows = [
        [label, f"{r['seconds']:.1f}", r["peak_gb"], r.score(), r.truth.sum()]
        for label, r in runs.items()
    ]
    header = ["data", "seconds", "peak GB", "SHD", "true edges"]
    return f"{markdown(header, rows)}\n\ngCastle's `Notears` on 100 columns and 200 edges {took}."


def one_and_two_workers(case):
    times = []
    for n_jobs in 1, 2:
        start = time.perf_counter()
        edge_confidence(NotearsRIT(), case.data, resamples=60, n_jobs=n_jobs)
        times.append(time.perf_counter() - start)
    get_reusable_executor().shutdown()
    return {"times": times}


@table
def workers(full):
    one, two = measure(one_and_two_workers, ("linear", "alarm", 1000, 0))["times"]
    return (
        f"60 resamples of alarm take {one:.0f} s with one worker and {two:.0f} s with two, "
        f"start-up included: {one / two:.2f} times as fast."
    )


@table
def start_up(full):
    command = [sys.executable, "-X", "importtime", "-c", "pass"]
    logs = [subprocess.run(command, capture_output=True, text=True).stderr for _ in range(21)]
    times = [int(re.search(r"(\d+) \|\s+_castle_rit_startup\n", log)[1]) for log in logs]
    median = np.median(times) / 1000
    return f"The start-up hook loads in {median:.2f} ms (`python -X importtime`, median of 21)."


@table
def machine(full):
    environment = store.environment()
    return (
        f"{environment['hardware']}; "
        + ", ".join(f"{k} {v}" for k, v in environment["versions"].items())
        + "."
    )
