"""Tables of errors against known graphs, for our stages and our other learners."""

import cases
from cases import on_networks
from groups import VECTOR
from pages import markdown, table
from records import run, seconds, total

NETWORK_HEADER = ["method", "linear", "linear, CPDAG", "nonlinear", "nonlinear, CPDAG"]


@table
def stages(full):
    def cells(name, of="graph"):
        return [
            total(name, on_networks(kind, 5), metric, of)
            if (metric, of) != ("cpdag", "partial")
            else ""
            for kind in ("linear", "nonlinear")
            for metric in ("shd", "cpdag")
        ]

    rows = [
        ["the default's `partial_matrix`", *cells("NotearsRIT", "partial")],
        ["phase 1 alone", *cells("Notears pairwise", "before")],
        ["phase 1 and pairwise", *cells("Notears pairwise")],
        ["search from an empty graph", *cells("search from no edges")],
    ]
    return markdown(NETWORK_HEADER, rows)


@table
def by_network(full):
    rows = []
    for kind in "linear", "nonlinear":
        runs = [run("NotearsRIT", key) for key in on_networks(kind, 1)]
        rows.append([kind, *(f"{r.score()} ({r.score('cpdag')})" for r in runs)])
    return markdown(["data", *cases.NETWORKS], rows)


@table
def neural_start(full):
    rows = []
    for kind in "mlp", "mim", "gp":
        keys = [("iid", kind, 20, seed) for seed in range(5)]
        names = "NotearsRIT", "NotearsNonlinearRIT"
        linear, neural = (f"{total(name, keys)} ({seconds(name, keys):.0f} s)" for name in names)
        rows.append([kind, linear, neural, total(names[1], keys[:3])])
    return markdown(
        ["data", "`NotearsRIT`", "`NotearsNonlinearRIT`", "its first three seeds"], rows
    )


@table
def concept_learners(full):
    names = ["column-level", "CDNotears", "NotearsNonlinearRIT", "DAG_GNN_RIT"]
    keys = [(*key[:-1], seed) for key in VECTOR for seed in range(5 if full else 1)]
    return markdown(names, [[total(name, keys) for name in names]])


@table
def embedding(full):
    rows = []
    for label, linked in ("with edges", True), ("independent", False):
        exact = 0
        for seed in range(10):
            ours = run("NotearsRIT", ("embedding", 384, linked, seed))
            wide = list(cases.load(ours.key).data).index("wide")
            wrong = ours.matrix() != ours.truth
            exact += not (wrong[wide].any() or wrong[:, wide].any())
        rows.append([label, f"{exact} of 10"])
    return markdown(["384-wide block", "seeds with all its edges right, and no other"], rows)
