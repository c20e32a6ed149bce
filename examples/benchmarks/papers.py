"""The tables and figures of the RIT and CD-NOTEARS papers, beside their published values."""

from itertools import product

import cases
import numpy as np
from cases import on_networks
from ours import LEARNERS, method
from pages import markdown, percent, table
from readings import is_categorical
from records import measure, run, total
from scipy.stats import ttest_ind

from castle_rit import CDNotears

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
YARDSTICKS = ["our default", "empty graph"]
CD_HEADER = ["published", "`CDNotears`", "column-level", "p", "FDR of each", *YARDSTICKS]


def arrow(values):
    return " → ".join(map(str, values))


def around_rit(name, keys, metric="shd"):
    """A method's totals before and after its pairwise step."""
    return [total(name, keys, metric, of) for of in ("before", "graph")]


def yardsticks(keys, default="NotearsRIT"):
    return [total(default, keys), total("empty graph", keys)]


@table
def pairwise(full):
    rows = []
    for label, keys in {
        "five networks": on_networks("linear", 5),
        "chain (Fig. 1)": on_networks("linear", 5, names=["chain"]),
    }.items():
        before, after = around_rit("Notears pairwise", keys, "reversed")
        turned = [before, after, percent(before - after, before)]
        rows.append([label, *turned, *around_rit("Notears pairwise", keys), *yardsticks(keys)])
    header = ["data", "reversed before", "after", "removed", "SHD before", "after"]
    return markdown(header + YARDSTICKS, rows)


@table
def rit_figures(full):
    rows = []
    for kind, parent, n in product(["linear", "nonlinear"], LEARNERS, [500, 1000, 5000]):
        few = ["alarm", "mildew"] if n == 1000 else ["alarm"]
        names = cases.NETWORKS if full or parent == "Notears" else few
        keys, name = on_networks(kind, 5 if full else 1, n, names), f"{parent} pairwise"
        rates = [
            arrow(f"{value / len(keys):.{digits}f}" for value in around_rit(name, keys, metric))
            for metric, digits in [("fdr", 2), ("tpr", 2), ("fpr", 3)]
        ]
        counts = [arrow(around_rit(name, keys, metric)) for metric in ("shd", "reversed")]
        rows.append([kind, parent, n, len(names), *rates, *counts, *yardsticks(keys)])
    header = ["data", "learner", "n", "networks", "FDR", "TPR", "FPR", "SHD", "reversed"]
    return markdown(header + YARDSTICKS, rows)


@table
def rit_sachs(full):
    keys, rows = [cases.SACHS], []
    for parent, published in SACHS.items():
        ours = arrow(around_rit(f"{parent} pairwise", keys))
        rows.append([parent, arrow(published), ours, *yardsticks(keys, LEARNERS[parent].__name__)])
    rows.append(["Notears, raw", "", arrow(around_rit("pairwise, raw", keys))])
    return markdown(["learner", "published", "our run", *YARDSTICKS], rows)


def cd_on_categories(case):
    """`CDNotears` with the baseline's categories. Untold, it takes a number code for a grade."""
    types = {name: "categorical" for name, column in case.data.items() if is_categorical(column)}
    return method(CDNotears, column_types=types)(case)


def cd_cells(cd_runs, metric="shd"):
    keys = [one.key for one in cd_runs]
    others = ([run(name, key) for key in keys] for name in ("column-level", "NotearsRIT"))
    runs = [cd_runs, *others]
    scores = [[one.score(metric) for one in own] for own in runs]
    cd, flat, default = (f"{np.mean(v):.3g} ± {np.std(v, ddof=1):.2g}" for v in scores)
    p_value = ttest_ind(*scores[:2], equal_var=False).pvalue
    fdr = " / ".join(f"{np.mean([one.score('fdr') for one in own]):.2f}" for own in runs[:2])
    shown = ["" if np.isnan(p_value) else f"{p_value:.2g}", fdr if metric == "shd" else ""]
    return [cd, flat, *shown, default, f"{total('empty graph', keys, metric) / len(keys):.3g}"]


@table
def cd_synthetic(full):
    rows = []
    for (width, n), figures in SYNTHETIC.items():
        for graph, published in zip(GRAPHS, figures):
            if full or graph in [(10, 10, "ER"), (10, 40, "SF")]:
                keys = [("latent", *graph, width, n, seed) for seed in range(50 if full else 3)]
                setting = [f"1 to {width}", n, "{}, {}, {}".format(*graph)]
                cells = cd_cells([run("CDNotears", key) for key in keys])
                rows.append([*setting, "{:.1f} / {:.1f}".format(*published), *cells])
    return markdown(["widths", "n", "d, edges, graph", *CD_HEADER], rows)


@table
def cd_categorical(full):
    rows = []
    for name, published in CATEGORICAL.items():
        truth = "truth" if published else "truth_partial"
        keys = [("sample", name, truth, 1000, seed) for seed in range(50 if full else 3)]
        runs = [measure(cd_on_categories, key) for key in keys]
        if published:
            rows.append([name, "{:.1f} / {:.1f}".format(*published), *cd_cells(runs)])
        else:
            rows.append([f"{name} (recall)", "", *cd_cells(runs, "recall")])
    return markdown(["data", *CD_HEADER], rows)
