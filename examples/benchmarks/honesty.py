"""Tables of whether the evidence means what it says."""

from unittest.mock import patch

import cases
import numpy as np
from accuracy import MIXED, vector_keys
from records import Run, markdown, measure, on_networks, percent, run, table
from scipy.spatial.distance import cdist

from castle_rit import NotearsRIT, edge_confidence
from castle_rit.analysis import confidence
from castle_rit.evidence.hsic import bandwidth, hsic
from castle_rit.values.graphs import reversible_edges


@table
def verdicts(full):
    families = {
        "networks, linear": on_networks("linear", 5),
        "networks, linear, 30,000 rows": on_networks("linear", 5 if full else 1, 30_000),
        "networks, nonlinear": on_networks("nonlinear", 5),
        "networks, linear-Gaussian": on_networks("gaussian", 5),
        **{
            f"`IIDSimulation` {kind}": [
                ("iid", kind, d, seed) for d in (10, 20) for seed in range(3)
            ]
            for kind in cases.IID_LINEAR + cases.IID_NONLINEAR
        },
        "vector concepts": vector_keys(full),
        "mixed tables": MIXED,
        "`simulate_films`": [("films", seed) for seed in range(10)],
        **{trait: [("trait", trait, seed) for seed in range(5)] for trait in cases.TRAITS[1:]},
    }
    rows = []
    for label, keys in families.items():
        runs = [run("NotearsRIT", key) for key in keys]
        counts = [
            [
                len(r["graph"]),
                r.decided().sum(),
                (r.decided() & r.truth).sum(),
                (r.decided() & r.truth.T).sum(),
                r["poor_fits"],
            ]
            for r in runs
        ]
        found, decided, right, wrong, poor = np.sum(counts, axis=0)
        rows.append(
            [
                label,
                found,
                percent(decided, found),
                percent(right, right + wrong),
                percent(poor, found),
            ]
        )

    open_edges = still_open = 0
    for key in families["networks, linear-Gaussian"] + families["`IIDSimulation` gauss"]:
        ours = run("NotearsRIT", key)
        unknowable = reversible_edges(ours.truth) & ours.matrix()
        open_edges, still_open = (
            open_edges + unknowable.sum(),
            still_open + (unknowable & ~ours.decided()).sum(),
        )
    false_edges = np.mean(
        [len(run("NotearsRIT", ("independent", 30, s))["graph"]) for s in range(10)]
    )
    confounded = []
    for kind in "uniform", "gauss", "nonlinear":
        runs = [run("NotearsRIT", ("confounded", kind, seed)) for seed in range(40)]
        joined, decided = sum(len(r["graph"]) for r in runs), sum(r.decided().sum() for r in runs)
        confounded.append(f"{decided} of {joined} ({kind})")
    return "\n".join(
        [
            markdown(["data", "edges found", "decided", "decided and right", "poor fit"], rows),
            "",
            f"- Linear-Gaussian data: of {open_edges} found edges that the true CPDAG leaves "
            f"undirected, {percent(still_open, open_edges)} are undecided.",
            f"- Thirty independent columns, ten seeds: {false_edges:.1f} edges on average.",
            f"- Pairs joined only by a hidden cause, 40 seeds each, decided of those given an "
            f"edge: {', '.join(confounded)}.",
        ]
    )


@table
def invariance(full):
    keys = on_networks("linear", 1) + on_networks("nonlinear", 1) + on_networks("gaussian", 1)
    keys += [("iid", "mlp", 10, 0), ("real", "sachs"), *(("trait", t, 0) for t in cases.TRAITS)]
    pairs = [[run(name, key) for name in ("NotearsRIT", "transformed")] for key in keys]
    changed = sum(
        np.triu((d := a.matrix("partial") != b.matrix("partial")) | d.T).sum() for a, b in pairs
    )
    edges = sum(len(a["graph"]) for a, _ in pairs)
    return f"Of {edges} edges on {len(keys)} data sets, {changed} changed in adjacency or verdict."


def hsic_accuracy(case):
    rng, errors = np.random.default_rng(0), []
    for width in 1, 2, 3:
        for link in 0, 0.3, 1:
            x = rng.normal(size=(1000, width))
            y = link * np.cos(x) + rng.standard_t(4, x.shape)
            one, other = (np.exp(-cdist(v, v, "sqeuclidean") / bandwidth(v)) for v in (x, y))
            dense = np.mean((one - one.mean(0)) * (other - other.mean(0)).T)
            errors.append(abs(hsic(x, y).hsic / dense - 1))
    p_values = [hsic(rng.uniform(size=500), rng.exponential(size=500)).p_value for _ in range(2000)]
    hsic(*rng.normal(size=(2, 100_000)))
    return {"error": max(errors), "level": np.mean(np.array(p_values) < 0.05)}


@table
def hsic_test(full):
    result = measure(hsic_accuracy, ("real", "sachs"))
    header = [
        "largest error against the dense formula",
        "independent pairs rejected at 0.05",
        "peak memory of the process, 100,000 rows",
    ]
    return markdown(
        header,
        [[f"{result['error']:.2%}", f"{result['level']:.1%}", f"{result['peak_gb']:.2f} GB"]],
    )


def subsets(case):
    result = edge_confidence(NotearsRIT(), case.data, resamples=10)
    return {"graph": result.consensus(0.9), "mean_edges": result.table["frequency"].sum()}


def bootstrap(case):
    with patch.object(confidence, "_draw_rows", lambda n, rng: rng.integers(n, size=n)):
        return subsets(case)


@table
def resampling(full):
    keys = [
        (kind, 10, 15, 1000, seed)
        for kind in ("random linear", "random nonlinear")
        for seed in range(2)
    ]
    keys += [("iid", "gauss", 10, 0), ("mixed", 8, 10, 1000, 0)]
    rows = []
    for scheme in subsets, bootstrap:
        runs = [Run(measure(scheme, key), key) for key in keys]
        frequent, true = (
            sum(len(r["graph"]) for r in runs),
            sum((r.matrix() & r.truth).sum() for r in runs),
        )
        rows.append(
            [
                scheme.__name__,
                sum(r.truth.sum() for r in runs),
                f"{sum(r['mean_edges'] for r in runs):.0f}",
                frequent,
                percent(true, frequent),
            ]
        )
    return markdown(
        ["resampling", "true edges", "edges a fit", "frequency 0.9 or more", "of those, true"], rows
    )
