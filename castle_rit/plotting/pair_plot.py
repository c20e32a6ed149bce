"""Two concepts against each other and, as in Fig. 2 of the RIT paper, their edge's residuals."""

import textwrap
from collections.abc import Hashable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, wrapped
from castle_rit.values.evidence import VIEW_BINS, VIEW_REACH, ResidualView
from castle_rit.values.summaries import Bins

SHARES = {"whislo": 0.05, "q1": 0.25, "med": 0.5, "q3": 0.75, "whishi": 0.95}
Pair = tuple[Hashable, Hashable]


def draw_pair(
    names: Pair,
    caption: str,
    relation: tuple[Bins, Bins, np.ndarray] | None,
    edge: Any,
    views: Mapping[Pair, ResidualView],
) -> Figure:
    """`edge` is their row of `CausalGraph.edges`, or None."""
    panels = (relation is not None) + 2 * (edge is not None)
    figure, (axes,) = plt.subplots(
        1, panels, figsize=(2 + 3.8 * panels, 4.6), layout="constrained", squeeze=False
    )
    if relation:
        _draw_relation(axes[0], names, *relation)
    if edge:
        sides = [
            ((edge.cause, edge.effect), edge.p_forward, "As found", "Blues"),
            ((edge.effect, edge.cause), edge.p_backward, "Reversed", "Oranges"),
        ]
        for ax, (pair, p_value, title, colours) in zip(axes[-2:], sides):
            view, grid = views[pair], np.linspace(-VIEW_REACH, VIEW_REACH, VIEW_BINS + 1)
            ax.pcolormesh(grid, grid, np.sqrt(view.counts.T.astype(float)), cmap=colours)
            ax.set_title(
                title + f": independent with p = {p_value:.2g}" * (not np.isnan(p_value)), size=10
            )
            scale = ", ".join(filter(None, [view.cause_scale, "standardised"]))
            ax.set_xlabel(
                f"{wrapped(pair[0])} ({scale})",
                **plain_text(pair),
            )
            ax.set_ylabel(
                f"residual of {wrapped(pair[1])}"
                + f" ({view.effect_scale})" * bool(view.effect_scale),
                **plain_text(pair),
            )
        verdict = edge.direction + ", poor fit" * edge.poor_fit
        caption = f"{edge.cause} → {edge.effect}: {verdict}\n{caption}"
    lines = [textwrap.fill(line, 25 + 45 * panels, max_lines=3) for line in caption.splitlines()]
    figure.suptitle("\n".join(lines), size=10, **plain_text(lines))
    return figure


def _draw_relation(ax: Axes, names: Pair, x: Bins, y: Bins, counts: np.ndarray) -> None:
    labels = [wrapped(bins.column or name) for name, bins in zip(names, (x, y))]
    style = plain_text([*labels, *x.levels, *y.levels])
    ax.set_xlabel(labels[0], **style)
    ax.set_ylabel(labels[1], **style)
    if x.levels and y.levels:
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        colours = plt.colormaps["viridis"](np.linspace(0.1, 0.9, len(y)))
        bars = [
            ax.bar(range(len(x)), share, 0.7, top - share, color=colour)
            for share, top, colour in zip(shares.T, shares.cumsum(axis=1).T, colours)
        ]
        legend = ax.legend(
            bars[::-1],
            ["."] * len(y),
            fontsize=8,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        for text, level in zip(legend.texts, y.levels[::-1]):
            text.set(text=wrapped(level), **style)
        ax.set_ylabel(f"share of rows, by {labels[1]}", **style)
    elif x.levels or y.levels:
        boxes = [
            dict(zip(SHARES, row))
            for row in (_quantiles(counts, y) if x.levels else _quantiles(counts.T, x))
        ]
        looks: dict[str, Any] = {
            "boxprops": {"facecolor": "#D6E6F2"},
            "medianprops": {"color": COLOURS["right"], "lw": 2},
        }
        way: Any = "vertical" if x.levels else "horizontal"
        ax.bxp(
            boxes,
            range(len(boxes)),
            widths=0.6,
            orientation=way,
            showfliers=False,
            patch_artist=True,
            **looks,
        )
        ax.set_title("Median, middle half, and 5% to 95%", size=10)
    else:
        used = counts.sum(axis=1) > 0
        middles = np.convolve(_edges(x), [0.5, 0.5], "valid")[used]
        bands = _quantiles(counts[used], y).T
        for low in 0, 1:
            ax.fill_between(
                middles, bands[low], bands[-1 - low], color=COLOURS["right"], alpha=0.18, lw=0
            )
        ax.plot(middles, bands[2], "o-", color=COLOURS["right"], ms=3)
        ax.set_title("Median, middle half, and 5% to 95%", size=10)
    for axis, bins in (ax.xaxis, x), (ax.yaxis, y):
        if bins.levels and (axis is ax.xaxis or not x.levels):
            turned: dict[str, Any] = (
                {"rotation": 40, "ha": "right"}
                if axis is ax.xaxis and len("".join(bins.levels)) > 32
                else {}
            )
            axis.set_ticks(
                range(len(bins)), [wrapped(level) for level in bins.levels], **style, **turned
            )
        elif bins.is_date:
            axis.set_major_locator(locator := AutoDateLocator())
            axis.set_major_formatter(ConciseDateFormatter(locator))


def _edges(bins: Bins) -> np.ndarray:
    """matplotlib counts dates in days."""
    return np.array(bins.edges) / (86_400 if bins.is_date else 1)


def _quantiles(counts: np.ndarray, bins: Bins) -> np.ndarray:
    """(rows of `counts`, `SHARES`), as if each bin's values were spread evenly over it."""
    shares = np.array(list(SHARES.values()))
    return np.array(
        [
            np.interp(shares * (row.sum() or np.nan), np.append(0, row.cumsum()), _edges(bins))
            for row in counts
        ]
    )
