"""Tables of time and memory. Those of threads and workers need a machine that does nothing else."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cases
import groups
import isolation
import numpy as np
import peer_store
import peers
import readings
import store
from cases import on_networks
from joblib.externals.loky import get_reusable_executor
from ours import ONE_THREAD, OURS
from pages import markdown, percent, table
from records import measure, run, seconds, total

from castle_rit import NotearsRIT, edge_confidence
from castle_rit.inputs.dependence import with_inflation
from castle_rit.inputs.limits import MAX_CONCEPTS
from castle_rit.rows.sample import sample_of

NEURAL_SETS = [("iid", kind, d, 0) for kind in ("gauss", "mlp") for d in (10, 20)]
NEURAL_SETS += [("iid", "mim", 10, 0), ("iid", "gp", 10, 0)]
PHASE1_SETS = {
    "Notears": ("linear networks", on_networks("linear", 1)),
    "NotearsNonlinear": ("six IID sets", NEURAL_SETS),
    "DAG_GNN": ("six IID sets", NEURAL_SETS),
}
MUNIN = ("linear", "munin", 1000, 0)


def race_times(keys, rivals):
    """Times us and the rivals in turn on each case. Stored times might be another machine's."""

    def side_by_side(case):
        methods = [OURS["NotearsRIT"], *(rival.method for rival in rivals.values())]
        return {"times": [method(case)["seconds"] for method in methods]}

    peers.warm_up()
    return np.sum([measure(side_by_side, key)["times"] for key in keys], axis=0)


def linear_rivals():
    flop = peers.from_flop(readings.numbers, penalty=2, restarts=20)
    return {"DirectLiNGAM": peers.PEERS["DirectLiNGAM"], "FLOP": flop}


def race(sets, rivals):
    times = {label: race_times(keys, rivals) for label, keys in sets.items()}
    times["all"] = sum(times.values())
    header = ["data", "`NotearsRIT`, s", *(f"{name}, s" for name in rivals)]
    header += [f"ours / {name}" for name in rivals]
    return markdown(header, [[label, *t, *(t[0] / t[1:])] for label, t in times.items()])


@table
def linear_speed(full):
    sets = {"the networks": on_networks("linear", 5 if full else 1)}
    sets |= {label: keys if full else keys[:1] for label, keys in groups.dense().items()}
    return race(sets, linear_rivals())


@table
def categorical_speed(full):
    sets = {name: keys if full else keys[:1] for name, keys in groups.categorical().items()}
    sets["hailfinder, published tables"] = [("public", "hailfinder", "truth")]
    return race(sets, {"BOSS": peers.PEERS["BOSS BDeu"]})


@table
def ordered_speed(full):
    times = {key[1]: run("NotearsRIT", key)["seconds"] for key in cases.ordered_keys()}
    longest = ", ".join(f"{n} {times[n]:.1f} s" for n in sorted(times, key=times.get)[:-4:-1])
    whole = sum(times.values())
    return f"The {len(times)} ordered tables take {whole:.0f} s in all. The longest: {longest}."


@table
def phase1_speed(full):
    rows = [
        [name, label, seconds(f"{name} phase 1, raw", keys), total(f"{name} phase 1, raw", keys)]
        for name, (label, keys) in PHASE1_SETS.items()
    ]
    return markdown(["model", "data", "seconds", "SHD"], rows)


@table
def table_speed(full):
    adult, dutch = (
        run("NotearsRIT", ("public", *name))["peak_gb"]
        for name in [("adult", "truth"), ("dutch", "truth_partial")]
    )
    wide, narrow = (
        seconds("NotearsRIT", [("embedding", w, True, s) for s in range(3)]) / 3 for w in (384, 5)
    )
    return (
        f"Memory peaks at {adult:.2f} GB on adult and {dutch:.2f} GB on dutch. "
        f"Ten concepts take {wide:.1f} s when one is 384 wide, and {narrow:.1f} s when it is 5."
    )


def sizes(sets):
    runs = {label: run("NotearsRIT", key) for label, key in sets.items()}
    return [
        [label, f"{r['seconds']:.1f}", r["peak_gb"], r.score(), r.truth.sum()]
        for label, r in runs.items()
    ]


SIZE_HEADER = ["data", "seconds", "peak GB", "SHD", "true edges"]


@table
def scale(full):
    sets = {"munin, 1,041 columns": MUNIN}
    sets |= {
        f"20 columns, {n:,} rows": ("random linear", 20, 40, n, 0) for n in (10**4, 10**5, 10**6)
    }
    sets["20 mixed columns, 1,000,000 rows"] = ("mixed", 20, 30, 10**6, 0)
    return markdown(SIZE_HEADER, sizes(sets))


@table
def limit(full):
    key = ("random linear", MAX_CONCEPTS, 2 * MAX_CONCEPTS, 1000, 0)
    return markdown(SIZE_HEADER, sizes({f"{MAX_CONCEPTS:,} columns, the limit": key}))


def noticing_and_learning(case):
    encoded, start = NotearsRIT().read(case.data), time.process_time()
    sample_of(with_inflation(encoded), [])
    return {"times": [time.process_time() - start, OURS["NotearsRIT"](case)["seconds"]]}


@table
def noticing(full):
    keys = [*on_networks("linear", 1), *on_networks("categorical", 1, 5000), *groups.MIXED]
    times = np.array([measure(noticing_and_learning, key)["times"] for key in keys])
    return (
        f"Looking for gaps, copies and dependent rows takes {percent(*times.sum(axis=0))} of "
        f"`learn` on {len(keys)} complete tables of independent rows, and at most "
        f"{percent(*max(times, key=lambda pair: pair[0] / pair[1]))} on one."
    )


@table
def doubling(full):
    sets = {f"{d} columns": ("random linear", d, 2 * d, 1000, 0) for d in (50, 100, 200, 400, 800)}
    times = np.array([seconds("NotearsRIT", [key]) for key in sets.values()])
    rows = [[*row, ratio] for row, ratio in zip(sizes(sets), ["", *(times[1:] / times[:-1])])]
    return markdown([*SIZE_HEADER, "times the row above"], rows)


def by_the_clock(job):
    """Runs `job(n_jobs)` with one and with two."""
    times, results = [], []
    for n_jobs in 1, 2:
        start = time.perf_counter()
        results.append(job(n_jobs))
        times.append(time.perf_counter() - start)
    return {"times": times, "same": np.array_equal(*results)}


def one_and_two_threads(case):
    def learn(n_jobs):
        model = NotearsRIT(n_jobs=n_jobs)
        model.learn(case.data)
        return model.result.partial_matrix

    return by_the_clock(learn)


@table
def threads(full):
    jobs = {
        "linear-Gaussian, 200 columns, 800 edges": ("unequal noises", 200, 800, 1000, 0),
        "adult": ("public", "adult", "truth"),
        "munin": MUNIN,
    }
    rows = []
    for label, key in jobs.items():
        result = measure(one_and_two_threads, key)
        (one, two), same = result["times"], "yes" if result["same"] else "no"
        rows.append([label, f"{one:.1f}", f"{two:.1f}", one / two, same])
    return markdown(["one `learn` on", "one thread, s", "two", "times as fast", "same graph"], rows)


def one_and_two_workers(case):
    def resample(n_jobs):
        learner = NotearsRIT(**ONE_THREAD)
        return edge_confidence(learner, case.data, resamples=60, n_jobs=n_jobs).consensus()

    result = by_the_clock(resample)
    get_reusable_executor().shutdown()
    return result


@table
def workers(full):
    one, two = measure(one_and_two_workers, ("linear", "alarm", 1000, 0))["times"]
    return (
        f"60 resamples of alarm take {one:.0f} s with one worker and {two:.0f} s with two, "
        f"start-up included: {one / two:.2f} times as fast."
    )


def cold_and_warm(case):
    command, times = [sys.executable, Path(__file__).parents[1] / "quickstart.py"], []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            environment, start = os.environ | {"NUMBA_CACHE_DIR": folder}, time.perf_counter()
            subprocess.run(command, env=environment, capture_output=True, check=True, cwd=folder)
            times.append(time.perf_counter() - start)
    return {"times": times}


@table
def first_run(full):
    first, second = measure(cold_and_warm, cases.SACHS)["times"]
    return (
        f"With an empty `NUMBA_CACHE_DIR`, the quickstart takes {first:.0f} s by the clock, "
        f"imports included. The next run takes {second:.0f} s."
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
    versions = {"python": platform.python_version()} | store.versions()
    ours = ", ".join(f"{library} {version}" for library, version in versions.items())
    stored = peer_store.stored()
    releases = ", ".join(sorted({release for _, release, _, _ in stored}))
    hardware = "; ".join(sorted({record["hardware"] for record in stored.values()}))
    return f"{isolation.hardware()}; {ours}. The peers' stored runs: {releases}, on {hardware}."
