"""The tables and figures of the RIT and CD-NOTEARS papers, beside their published values."""

from itertools import product

import cases
import numpy as np
from cases import on_networks
from ours import LEARNERS
from pages import markdown, percent, table
from records import run, total
from scipy.stats import ttest_ind

# SHD on Sachs without and with RIT, from Table II of the RIT paper.
SACHS = {"Notears": (19, 15), "NotearsNonlinear": (20, 17), "DAG_GNN": (22, 19)}
# Mean SHD of (CD-NOTEARS, column-level NOTEARS) by (widest concept, n), from Tables I and II of its
# paper, in the order of GRAPHS.
GRAPHS = [(d, per * d, kind) for d in (10, 20) for per in (1, 4) for kind in ("ER", "SF")]
SYNTHETIC = {
    (3, 200): [(37.84, 47.36), (38.90, 47.77), (22.04, 35.78), (26.20, 40.30),
               (165.64, 188.09), (167.82, 184.50), (139.42, 166.78), (142.90, 167.21)],
    (3, 1000): [(22.12, 33.78), (21.42, 30.70), (30.80, 33.88), (27.26, 32.54),
                (122.26, 152.18), (124.88, 149.30), (119.34, 147.36), (115.38, 140.56)],
    (5, 200): [(37.70, 50.33), (38.24, 50.39), (21.92, 42.50), (26.64, 45.16),
               (161.68, 194.46), (165.14, 195.42), (139.66, 179.57), (139.28, 180.54)],
    (5, 1000): [(30.14, 43.60), (29.90, 43.78), (25.30, 37.88), (26.48, 38.62),
                (137.40, 177.26), (136.46, 174.08), (127.02, 169.86), (123.34, 162.56)],
}  # fmt: skip
# Tables III and IV.
CATEGORICAL = {
    "lucas": (12.16, 22.96),
    "asia": (9.02, 16.00),
    "adult": (38.42, 44.70),
    "dutch": None,
}


@table
def pairwise(full):
    rows = []
    for label, keys in {
        "five networks": on_networks("linear", 5),
        "chain (Fig. 1)": on_networks("linear", 5, names=["chain"]),
    }.items():
        before, after = (
            total("Notears pairwise", keys, "reversed", of) for of in ("before", "graph")
        )
        errors = [total("Notears pairwise", keys, of=of) for of in ("before", "graph")]
        rows.append(
            [
                label,
                before,
                after,
                percent(before - after, before),
                *errors,
                total("NotearsRIT", keys),
                total("empty graph", keys),
            ]
        )
    return markdown(
        [
            "data",
            "reversed before",
            "after",
            "removed",
            "SHD before",
            "after",
            "our default",
            "empty graph",
        ],
        rows,
    )


@table
def rit_figures(full):
    rows = []
    for kind, parent, n in product(["linear", "nonlinear"], LEARNERS, [500, 1000, 5000]):
        names = (
            cases.NETWORKS
            if full or parent == "Notears"
            else ["alarm", "mildew"][: 1 + (n == 1000)]
        )
        keys = on_networks(kind, 5 if full else 1, n, names)
        cells = []
        for metric in "fdr", "tpr", "fpr", "shd", "reversed":
            both = [total(f"{parent} pairwise", keys, metric, of) for of in ("before", "graph")]
            digits = 3 if metric == "fpr" else 2
            cells.append(
                " → ".join(
                    str(v) if isinstance(v, int) else f"{v / len(keys):.{digits}f}" for v in both
                )
            )
        rows.append(
            [
                kind,
                parent,
                n,
                len(names),
                *cells,
                total("NotearsRIT", keys),
                total("empty graph", keys),
            ]
        )
    return markdown(
        [
            "data",
            "learner",
            "n",
            "networks",
            "FDR",
            "TPR",
            "FPR",
            "SHD",
            "reversed",
            "our default",
            "empty graph",
        ],
        rows,
    )


@table
def rit_sachs(full):
    key, rows = cases.SACHS, []
    for parent, published in SACHS.items():
        ours = [run(f"{parent} pairwise", key).score(of=of) for of in ("before", "graph")]
        default = run(LEARNERS[parent].__name__, key).score()
        rows.append(
            [
                parent,
                *(f"{a} → {b}" for a, b in (published, ours)),
                default,
                total("empty graph", [key]),
            ]
        )
    raw = [run("pairwise, raw", key).score(of=of) for of in ("before", "graph")]
    rows.append(["Notears, raw", "", f"{raw[0]} → {raw[1]}", "", ""])
    return markdown(["learner", "published", "our run", "our default", "empty graph"], rows)


def cd_cells(keys, published, metric="shd"):
    cd, flat, default, empty = (
        [run(name, key).score(metric) for key in keys]
        for name in ("CDNotears", "column-level", "NotearsRIT", "empty graph")
    )
    p_value = ttest_ind(cd, flat, equal_var=False).pvalue
    spread = [f"{np.mean(v):.3g} ± {np.std(v, ddof=1):.2g}" for v in (cd, flat, default)]
    fdr = " / ".join(
        f"{total(name, keys, 'fdr') / len(keys):.2f}" for name in ("CDNotears", "column-level")
    )
    fdr = fdr if metric == "shd" else ""
    return [
        published,
        *spread[:2],
        "" if np.isnan(p_value) else f"{p_value:.2g}",
        fdr,
        spread[2],
        f"{np.mean(empty):.3g}",
    ]


CD_HEADER = [
    "published",
    "`CDNotears`",
    "column-level",
    "p",
    "FDR of each",
    "our default",
    "empty graph",
]


@table
def cd_synthetic(full):
    rows = []
    for (width, n), figures in SYNTHETIC.items():
        for graph, published in zip(GRAPHS, figures):
            if full or graph in [(10, 10, "ER"), (10, 40, "SF")]:
                keys = [("latent", *graph, width, n, seed) for seed in range(50 if full else 3)]
                rows.append(
                    [
                        f"1 to {width}",
                        n,
                        "{}, {}, {}".format(*graph),
                        *cd_cells(keys, "{:.1f} / {:.1f}".format(*published)),
                    ]
                )
    return markdown(["widths", "n", "d, edges, graph", *CD_HEADER], rows)


@table
def cd_categorical(full):
    rows = []
    for name, published in CATEGORICAL.items():
        truth = "truth" if published else "truth_partial"
        keys = [("sample", name, truth, 1000, seed) for seed in range(50 if full else 3)]
        if name == "dutch":
            rows.append(["dutch (recall)", *cd_cells(keys, "", "recall")])
        else:
            rows.append([name, *cd_cells(keys, "{:.1f} / {:.1f}".format(*published))])
    return markdown(["data", *CD_HEADER], rows)
