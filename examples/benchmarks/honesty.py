"""Tables of whether the evidence means what it says."""

from unittest.mock import patch

import cases
import groups
import numpy as np
from boards import OUR_HEADER, our_cells
from cases import on_networks
from ours import ONE_THREAD
from pages import markdown, percent, table
from records import measure, run
from scipy.spatial.distance import cdist
from scoring import cpdag
from simulations import TRAITS

from castle_rit import NotearsRIT, edge_confidence
from castle_rit.analysis import confidence
from castle_rit.evidence.hsic import bandwidth, hsic


@table
def long_tables(full):
    keys = on_networks("linear", 5 if full else 1, 30_000)
    return markdown(OUR_HEADER, [our_cells(keys)])


@table
def verdicts(full):
    gaussian = groups.networks()["linear-Gaussian"]
    gaussian += [key for keys in groups.iid().values() for key in keys if key[1] == "gauss"]
    open_edges = still_open = 0
    for ours in (run("NotearsRIT", key) for key in gaussian):
        equivalence = cpdag(ours.truth)
        unknowable = equivalence & equivalence.T & ours.matrix()
        open_edges += unknowable.sum()
        still_open += (unknowable & ~ours.decided()).sum()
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
    keys += [("iid", "mlp", 10, 0), cases.SACHS, *(("trait", t, 0) for t in TRAITS)]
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
    result = measure(hsic_accuracy, cases.SACHS)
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
    result = edge_confidence(NotearsRIT(**ONE_THREAD), case.data, resamples=10)
    return {"graph": result.consensus(0.9), "mean_edges": result.table["frequency"].sum()}


def bootstrap(case):
    with patch.object(
        confidence, "_draw_rows", lambda table, rng: rng.integers(table.rows, size=table.rows)
    ):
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
        runs = [measure(scheme, key) for key in keys]
        frequent = sum(len(r["graph"]) for r in runs)
        true = sum((r.matrix() & r.truth).sum() for r in runs)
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
