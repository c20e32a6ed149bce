"""Tables of whether the probabilities mean what they say, and of hidden causes."""

from collections import Counter

import boards
import cases
import numpy as np
import pandas as pd
import peer_store
import special_peers
from ours import BANDS, ONE_THREAD
from pages import markdown, percent, share, table
from records import measure, run

from castle_rit import Knowledge, NotearsRIT, beliefs_from_names

MODELS = {"linear": "uniform", "Gaussian": "gauss", "nonlinear": "cosine", "mixed": "mixed"}


@table
def bands(full):
    rows = []
    for label, kind in MODELS.items():
        keys = [("any", kind, 12, 18, n, s) for n in (80, 200, 500, 1000) for s in range(15)]
        sums = np.sum([run("NotearsRIT", key)["bands"] for key in keys], axis=0).T
        rows.append([label, *(f"{p / n:.2f}, {true / n:.2f} ({n:.0f})" for n, p, true in sums)])
    return markdown(
        ["data", *(f"{k / BANDS:g} to {(k + 1) / BANDS:g}" for k in range(BANDS))], rows
    )


@table
def precision(full):
    rows = [
        [f"{key[1]}, concepts" if "concepts" in key[2] else key[1], ours["precision"],
         ours.truth.sum() / (ours.truth.size - len(ours.truth))]
        for key in cases.public_keys()
        if cases.facts(key).known == "graph" and (ours := run("NotearsRIT", key))
    ]  # fmt: skip
    return markdown(["data", "average precision", "by chance"], rows)


def report(by_data, with_names, keys):
    """From each edge between tiers: the chance of its true direction, and if it has it."""
    rows = [[label] for label in ("0.95 or more", "0.9 or more", "0.75 or more", "all")]
    for edges in by_data, with_names:
        for row, least in zip(rows, (0.95, 0.9, 0.75, 0)):
            right = [is_right for chance, is_right in edges if max(chance, 1 - chance) >= least]
            row += [percent(len(right), len(edges)), share(sum(right), len(right))]
    name, best = boards.best_by_order(keys)
    rows.append([f"the arrows of the best peer, {name}", *boards.arrow_cells(best), "", ""])
    briers = (np.mean([(1 - p) ** 2 for p, _ in edges]) for edges in (by_data, with_names))
    header = ["chance of the direction", "data alone: edges", "right", "with names: edges", "right"]
    return (
        f"{markdown(header, rows)}\n\nThe Brier score of the directions is "
        "{:.3f}, and {:.3f} with names. A coin scores 0.25.".format(*briers)
    )


def judged_edges(case, beliefs=None):
    model = NotearsRIT(priori_knowledge=Knowledge(beliefs=beliefs), **ONE_THREAD)
    model.learn(case.data)
    graph, chances = (
        pd.DataFrame(np.asarray(matrix), model.result.nodes, model.result.nodes)
        .reindex(case.nodes, columns=case.nodes, fill_value=0)
        .to_numpy()
        for matrix in (model.causal_matrix != 0, model.result.probability_matrix)
    )
    judged = (graph | graph.T) & case.truth
    forwards = chances[judged] / (chances + chances.T)[judged]
    return list(zip(forwards.tolist(), graph[judged].tolist()))


def between_tiers(case):
    return {"data": judged_edges(case), "names": judged_edges(case, beliefs_from_names(case.data))}


@table
def unseen(full):
    keys = cases.unseen_keys()
    found = [measure(between_tiers, key) for key in keys]
    return report(
        *([edge for one in found for edge in one[way]] for way in ("data", "names")), keys
    )


@table
def hidden(full):
    rows = []
    for label, kinds in {
        "linear": ["uniform", "laplace", "exponential"],
        "nonlinear": ["cosine", "smooth"],
    }.items():
        keys = [("hidden", kind, 2000, seed) for kind in kinds for seed in range(8)]
        sums, pairs = {name: Counter() for name in ["`NotearsRIT`", *special_peers.HIDDEN]}, 0
        for key in keys:
            ours, true = run("NotearsRIT", key), cases.load(key).confounded
            decided, pairs = ours.decided(), pairs + len(true)
            sums["`NotearsRIT`"].update(
                reports=len(ours["confounded"]),
                found=sum(pair in true for pair in ours["confounded"]),
                directed=sum(int(decided[i, j] | decided[j, i]) for i, j in true),
            )
            for name, record in peer_store.fetch(special_peers.HIDDEN, key).items():
                sums[name].update({f: record.get(f, 0) for f in ("reports", "found", "directed")})
        rows += [
            [label, name, share(s["found"], pairs), percent(s["found"], s["reports"]),
             percent(s["directed"], pairs)]
            for name, s in sums.items()
        ]  # fmt: skip
    none = [("any", k, 12, 15, 2000, s) for k in ("uniform", "laplace", "cosine") for s in range(8)]
    reports = np.mean([len(run("NotearsRIT", key)["confounded"]) for key in none])
    header = ["data", "method", "pairs reported", "reports right", "pairs given a decided edge"]
    return (
        f"{markdown(header, rows)}\n\nWith no hidden cause, we make {reports:.2f} reports a graph."
    )


def shuffled_twice(case):
    """The edges, and the decided ones: in the given order of rows, then in two random ones."""
    found = []
    for seed in 42, 1, 2:
        model = NotearsRIT(seed=seed, **ONE_THREAD)
        model.learn(case.data if seed == 42 else case.data.sample(frac=1, random_state=seed))
        edges = model.result.edges
        both = edges, edges[edges["direction"] == "decided"]
        found.append([set(zip(some["cause"], some["effect"])) for some in both])
    return {
        "counts": [
            [count for edges in before for count in (len(edges & after[0]), len(edges))]
            for before, after in [found[1:], found[:2]]
        ]
    }


@table
def stability(full):
    counts = np.sum(
        [measure(shuffled_twice, key)["counts"] for key in cases.ordered_keys()], axis=0
    )
    labels = ["one random order, then another", "the file's order, then a random one"]
    rows = [[label, share(*row[:2]), share(*row[2:])] for label, row in zip(labels, counts)]
    return markdown(["rows", "edges that stay", "decided edges that stay"], rows)
