"""Tables of errors against known graphs."""

import cases
import numpy as np
from ours import LEARNERS
from peers import ON_MIXED
from records import markdown, on_networks, percent, run, table, total

TUNNEL_CONCEPTS = ("real", "light_tunnel", "truth_concepts.csv")


@table
def networks(full):
    linear, nonlinear = on_networks("linear", 5), on_networks("nonlinear", 5)

    def row(label, name, of="graph", skip=None):
        cells = [label]
        for keys in linear, nonlinear:
            runs = [] if keys is skip else [run(name, key) for key in keys]
            cells += (
                [sum(r.score(of=of) for r in runs), sum(r.cpdag_shd(of) for r in runs)]
                if runs
                else ["", ""]
            )
        return cells

    rows = [
        row("**`NotearsRIT`**", "NotearsRIT"),
        [
            cell if i in (0, 1, 3) else ""
            for i, cell in enumerate(row("its `partial_matrix`", "NotearsRIT", "partial"))
        ],
        row("phase 1 alone", "Notears pairwise", "before"),
        row("phase 1 and pairwise", "Notears pairwise"),
        row("search from an empty graph", "search from no edges"),
        row("gCastle `Notears`, raw", "Notears", skip=None if full else linear),
        *(row(name, name) for name in ("DirectLiNGAM", "PC", "DAGMA", "FLOP", "empty graph")),
    ]
    return markdown(["method", "linear", "linear, CPDAG", "nonlinear", "nonlinear, CPDAG"], rows)


@table
def ges(full):
    rows = []
    for kind in "linear", "nonlinear":
        keys = on_networks(kind, 5 if full else 1)
        done = [key for key in keys if run("GES", key).finished]
        late = ", ".join(sorted({key[1] for key in keys if key not in done})) or "none"
        scores = [
            f"{total(name, done)} ({sum(run(name, key).cpdag_shd() for key in done)})"
            for name in ("GES", "NotearsRIT")
        ]
        rows.append([kind, late, len(done), *scores])
    header = [
        "data",
        "out of time",
        "runs finished",
        "GES (CPDAG)",
        "`NotearsRIT` (CPDAG)",
    ]
    return markdown(header, rows)


@table
def iid(full):
    rows, sums = [], np.zeros(2)
    for kind in cases.IID_LINEAR + cases.IID_NONLINEAR:
        parent, row = "Notears" if kind in cases.IID_LINEAR else "NotearsNonlinear", [kind]
        for d in 10, 20:
            keys = [("iid", kind, d, seed) for seed in range(3)]
            means = np.array([total(name, keys) / 3 for name in ("NotearsRIT", parent)])
            row += [f"{mean:.1f}" for mean in means]
            sums += means
        rows.append(row)
    header = ["data", "ours, d = 10", "gCastle, d = 10", "ours, d = 20", "gCastle, d = 20"]
    lower = percent(sums[1] - sums[0], sums[1])
    summary = f"Over all: {sums[0]:.1f} against {sums[1]:.1f}, {lower} lower."
    return f"{markdown(header, rows)}\n\n{summary}"


@table
def real(full):
    sets = {
        "Sachs": ("real", "sachs"),
        "light tunnel": ("real", "light_tunnel"),
        "light tunnel, concepts": TUNNEL_CONCEPTS,
        "LUCAS": ("real", "lucas"),
        "Asia": ("real", "asia"),
        "Adult": ("real", "adult"),
    }
    rows = []
    for label, key in sets.items():
        ours = run("NotearsRIT", key)
        peers = (
            ["Notears", "DirectLiNGAM", "PC"]
            if label in ("Sachs", "light tunnel")
            else ["PC, binned"]
        )
        beside = ", ".join(
            f"{name.split(',')[0]} {run(name, key).score()}"
            for name in peers
            if key != TUNNEL_CONCEPTS
        )
        errors = [ours.score(kind) for kind in ("shd", "extra", "missing", "reversed")]
        decided = f"{(ours.decided() & ours.truth).sum()} of {ours.decided().sum()}"
        rows.append([label, *errors, decided, ours.truth.sum(), beside])
    header = [
        "data",
        "SHD",
        "extra",
        "missing",
        "reversed",
        "decided and right",
        "empty graph",
        "peers",
    ]
    dutch = run("NotearsRIT", ("real", "dutch", "truth_partial.csv"))
    known, directed = dutch.truth.sum(), (dutch.matrix() & dutch.truth).sum()
    return (
        f"{markdown(header, rows)}\n\nDutch census: of the {known} known edges, "
        f"{known - dutch.score('missing')} are found, {directed} in the known direction."
    )


@table
def traits(full):
    names = ["NotearsRIT", "DirectLiNGAM", "PC", "FLOP", "empty graph"]
    keys = {trait: [("trait", trait, seed) for seed in range(5)] for trait in cases.TRAITS}
    return markdown(
        ["trait", *names], [[t, *(total(name, keys[t]) for name in names)] for t in keys]
    )


def vector_keys(full):
    sizes = [(d, per * d) for d in (10, 20) for per in (1, 2)]
    return [
        ("vector", d, edges, "ER", 3, 1000, s)
        for d, edges in sizes
        for s in range(5 if full else 1)
    ]


@table
def concepts(full):
    names = [
        "column-level",
        "CDNotears",
        *(learner.__name__ for learner in LEARNERS.values()),
        "empty graph",
    ]
    return markdown(names, [[total(name, vector_keys(full)) for name in names]])


MIXED = [("mixed", 12, 18, 1000, seed) for seed in range(5)]


@table
def mixed(full):
    return markdown(
        ["method", "SHD"],
        [[name, total(name, MIXED)] for name in ["NotearsRIT", *ON_MIXED, "empty graph"]],
    )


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
