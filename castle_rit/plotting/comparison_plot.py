"""The chart of a comparison."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, wrapped

ERROR_COLOURS = {kind: COLOURS[kind] for kind in ("missing", "extra", "reversed")}
ERROR_COLOURS["undirected"] = "#56B4E9"


def draw_comparison(table: pd.DataFrame, ax: Axes | None) -> Axes:
    """One bar a method: its errors by kind or, with no truth, its number of edges."""
    if ax is None:
        _, ax = plt.subplots(figsize=(7.5, 1.4 + 0.45 * len(table)), layout="constrained")
    judged = "shd" in table
    rows, ends = np.arange(len(table)), np.zeros(len(table))
    for kind, colour in (ERROR_COLOURS if judged else {"edges": COLOURS["right"]}).items():
        counts = table[kind].fillna(0).to_numpy(dtype=float)
        ax.barh(rows, counts, 0.62, left=ends, color=colour, label=kind)
        ends += counts
    for row, end, status, seconds in zip(rows, ends, table["status"], table["seconds"]):
        text = f"{end:.0f}  ({seconds:.1f} s)" if status == "ok" else status.split(":")[0]
        ax.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center", size=9)
    ax.set_yticks(rows, [wrapped(name) for name in table.index], **plain_text(table.index))
    ax.set(xlim=(0, 1.3 * max(ends.max(), 1)), ylim=(len(table) - 0.4, -0.6))
    ax.set_xlabel("errors (strict SHD; fewer is better)" if judged else "edges found")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    if judged:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False, fontsize=9)
    return ax
