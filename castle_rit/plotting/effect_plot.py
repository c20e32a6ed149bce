"""An effect's table: a dose's curve with its band, or an interval for each level or subgroup."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from castle_rit.plotting.chart import PALE, axes_for
from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, titled, wrapped


def draw_effect(
    table: pd.DataFrame, title: str, effect: str, is_curve: bool, ax: Axes | None
) -> Axes:
    """An interval with no end runs off the axes."""
    if ax is None:
        ax = axes_for(None if is_curve else len(table))
    values = table[["estimate", "low", "high"]].to_numpy().T
    finite = np.append(values[np.isfinite(values)], 0)
    margin = plt.rcParams["axes.ymargin"] * (np.ptp(finite) or 1)
    limits = finite.min() - margin, finite.max() + margin
    estimate, low, high = values.clip(*limits)
    names, change = ", ".join(map(str, table.index.names)), f"change in {effect}"
    labels = [
        wrapped(", ".join(map(str, at)) if isinstance(at, tuple) else at) for at in table.index
    ]
    text, colour = plain_text([title, names, change, *labels]), COLOURS["positive"]
    if is_curve:
        ax.fill_between(table.index, low, high, color=PALE, linewidth=0)
        ax.plot(table.index, estimate, "o-", color=colour, markersize=3)
        ax.axhline(0, color="grey", linewidth=1)
        ax.set_ylim(limits)
    else:
        ax.hlines(range(len(table)), low, high, colour)
        ax.plot(estimate, range(len(table)), "o", color=colour)
        ax.axvline(0, color="grey", linewidth=1)
        ax.set_yticks(range(len(table)), labels, **text)
        ax.set(xlim=limits, ylim=(len(table) - 0.5, -0.5))
    ax.set_xlabel(names if is_curve else change, **text)
    ax.set_ylabel(change if is_curve else names, **text)
    ax.set_title(titled(title), size=10, **text)
    return ax
