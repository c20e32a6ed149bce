"""The chart of a comparison."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from castle_rit.plotting.chart import axes_for
from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, wrapped

BAR_COLOURS = COLOURS | {
    "undirected": "#56B4E9",
    "edges": COLOURS["right"],
    "forwards": COLOURS["right"],
    "backwards": COLOURS["reversed"],
}


def _bars(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Each method's counts, and what they are of."""
    counts = table.select_dtypes("Int64").astype(float)
    if "shd" in counts:
        rest = counts["shd_partial"] - counts["missing"] - counts["extra"]
        # Release 0.1 stored no `decided_wrong`.
        wrong = counts["decided_wrong"].fillna(counts["reversed"].clip(upper=rest))
        bars = counts[["missing", "extra"]].assign(reversed=wrong, undirected=rest - wrong)
        return bars, "errors (fewer is better)"
    if "forwards" in counts:
        bars = counts[["forwards", "backwards"]]
        rest = counts["between_tiers"] - bars.sum(axis=1)
        return bars.assign(undirected=rest), "edges between tiers"
    return counts[["edges"]], "edges found"


def draw_comparison(table: pd.DataFrame, ax: Axes | None) -> Axes:
    if ax is None:
        ax = axes_for(len(table))
    (bars, label), rows, ends = _bars(table), np.arange(len(table)), np.zeros(len(table))
    for kind, counts in bars.fillna(0).items():
        ax.barh(rows, counts, left=ends, color=BAR_COLOURS[kind], label=kind)
        ends = ends + counts.to_numpy()
    for row, end, status, seconds in zip(rows, ends, table["status"], table["seconds"]):
        text = f"{end:.0f}  ({seconds:.1f} s)" if status == "ok" else status.split(":")[0]
        ax.annotate(text, (end, row), (4, 0), textcoords="offset points", va="center", size=9)
    ax.set_yticks(rows, [wrapped(name) for name in table.index], **plain_text(table.index))
    ax.set(xlim=(0, 1.3 * max(ends.max(), 1)), ylim=(len(table) - 0.5, -0.5))
    ax.set_xlabel(label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    if bars.shape[1] > 1:
        _add_legend(ax)
    return ax


def _add_legend(ax: Axes) -> None:
    """Above the bars, in as few rows as are no wider than they."""
    look: dict[str, Any] = {"fontsize": 9, "handlelength": 1, "columnspacing": 1}
    for columns in 4, 2, 1:
        legend = ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, **look)
        legend.set_frame_on(False)
        if legend.get_window_extent().x1 <= ax.get_window_extent().x1:
            return
