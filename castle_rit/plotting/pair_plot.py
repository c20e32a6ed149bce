"""Two concepts against each other and, as in Fig. 2 of the RIT paper, their edge's residuals."""

import textwrap
from collections.abc import Hashable, Mapping
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from scipy.special import ndtri

from castle_rit.plotting.chart import PALE
from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import LINE_LENGTH, TITLE_LENGTH, plain_text, wrapped
from castle_rit.values.evidence import VIEW_BINS, VIEW_REACH, ResidualView
from castle_rit.values.summaries import TAIL, Bins

BLUE = COLOURS["positive"]
SHARES = {"whislo": 0.05, "q1": 0.25, "med": 0.5, "q3": 0.75, "whishi": 0.95}
RESIDUAL_KEY = (
    "Residuals: darker is more rows, with the effect's other causes held fixed. "
    "A small p says that the residual depends on the supposed cause."
)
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
    width, height = plt.rcParams["figure.figsize"]
    size = width * (1 + panels) / 2, height
    figure, (axes,) = plt.subplots(1, panels, figsize=size, layout="constrained", squeeze=False)
    if relation:
        _draw_relation(axes[0], names, *relation)
    if edge:
        ends = edge.cause, edge.effect
        _draw_residuals(axes[-2], ends, views[ends], "As found", edge.p_forward, "Blues")
        ends = edge.effect, edge.cause
        _draw_residuals(axes[-1], ends, views[ends], "Reversed", edge.p_backward, "Oranges")
        figure.supxlabel(RESIDUAL_KEY, size=8)
    letters = TITLE_LENGTH * (1 + panels) // 2
    lines = [textwrap.fill(line, letters, max_lines=3) for line in caption.splitlines()]
    figure.suptitle("\n".join(lines), size=10, **plain_text(lines))
    return figure


def _draw_residuals(
    ax: Axes, names: Pair, view: ResidualView, title: str, p_value: float, colours: str
) -> None:
    grid = np.linspace(-VIEW_REACH, VIEW_REACH, VIEW_BINS + 1)
    style = plain_text([*names, view.cause_scale])
    ax.pcolormesh(grid, grid, np.sqrt(view.counts.T.astype(float)), cmap=colours)
    if not np.isnan(p_value):
        title += f" (test of independence: p = {p_value:.2g})"
    ax.set_title(title, size=10)
    x, y = (
        ", ".join(filter(None, [scale, "standardised"]))
        for scale in (view.cause_scale, view.effect_scale)
    )
    ax.set_xlabel(
        f"{wrapped(names[0])}\n({textwrap.fill(x, 2 * LINE_LENGTH, max_lines=2)})", **style
    )
    ax.set_ylabel(f"residual of {wrapped(names[1])}\n({y})", **style)


def _draw_relation(ax: Axes, names: Pair, x: Bins, y: Bins, counts: np.ndarray) -> None:
    labels = [wrapped(bins.column or name) for name, bins in zip(names, (x, y))]
    style = plain_text([*labels, *x.levels, *y.levels])
    ax.set_xlabel(labels[0], **style)
    if x.levels and y.levels:
        _draw_shares(ax, counts, y.levels, style)
        ax.set_ylabel(f"share of rows, by {labels[1]}", **style)
    else:
        if x.levels:
            _draw_boxes(ax, _quantiles(counts, y), "vertical")
        elif y.levels:
            _draw_boxes(ax, _quantiles(counts.T, x), "horizontal")
            ax.set_yticks(range(len(y)), [*map(wrapped, y.levels)], **style)
        else:
            _draw_bands(ax, x, y, counts)
        ax.set_ylabel(labels[1], **style)
        ax.set_title("Median, middle half, and 5% to 95%", size=10)
    if x.levels:
        if len("".join(x.levels)) > LINE_LENGTH:
            style |= {"rotation": 40, "ha": "right"}
        ax.set_xticks(range(len(x)), [*map(wrapped, x.levels)], **style)
    for axis, bins in (ax.xaxis, x), (ax.yaxis, y):
        if bins.is_date:
            axis.set_major_locator(locator := AutoDateLocator())
            axis.set_major_formatter(ConciseDateFormatter(locator))


def _draw_shares(
    ax: Axes, counts: np.ndarray, levels: tuple[str, ...], style: dict[str, Any]
) -> None:
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    colours = plt.colormaps["viridis"]((np.arange(len(levels)) + 0.5) / len(levels))
    bars = [
        ax.bar(range(len(counts)), share, bottom=top - share, color=colour, ec="white", lw=0.5)
        for share, top, colour in zip(shares.T, shares.cumsum(axis=1).T, colours)
    ]
    ax.set_ylim(0, 1)
    # The names go in afterwards, since a legend parses them and drops any that starts with "_".
    legend = ax.legend(
        bars[::-1], ["."] * len(bars), fontsize=8, loc="upper left", bbox_to_anchor=(1, 1)
    )
    legend.set_frame_on(False)
    for text, level in zip(legend.texts, levels[::-1]):
        text.set(text=wrapped(level), **style)


def _draw_boxes(ax: Axes, quantiles: np.ndarray, way: Literal["vertical", "horizontal"]) -> None:
    ax.bxp(
        [dict(zip(SHARES, row)) for row in quantiles],
        range(len(quantiles)),
        widths=0.5,
        orientation=way,
        showfliers=False,
        patch_artist=True,
        boxprops={"facecolor": PALE},
        medianprops={"color": BLUE, "lw": 2},
    )


def _draw_bands(ax: Axes, x: Bins, y: Bins, counts: np.ndarray) -> None:
    used = counts.sum(axis=1) > 0
    middles = np.convolve(_edges(x), [0.5, 0.5], "valid")[used]
    bands = _quantiles(counts[used], y).T
    for low in 0, 1:
        ax.fill_between(middles, bands[low], bands[-1 - low], color=BLUE, alpha=0.18, lw=0)
    ax.plot(middles, bands[2], "o-", color=BLUE, ms=3)


def _edges(bins: Bins) -> np.ndarray:
    """matplotlib counts dates in days."""
    return np.array(bins.edges) / (86_400 if bins.is_date else 1)


def _quantiles(counts: np.ndarray, bins: Bins) -> np.ndarray:
    """(rows of `counts`, `SHARES`). Within a bin, values are taken as linear in their normal score.

    An even spread over the wide outer bins would put the whiskers too far out.
    """
    shares = np.array(list(SHARES.values()))
    below = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    overall = below.sum(axis=0) / counts.sum()
    ranks = np.array([np.interp(shares * (row[-1] or np.nan), row, overall) for row in below])
    wanted, known = (ndtri(share.clip(TAIL, 1 - TAIL)) for share in (ranks, overall))
    return np.interp(wanted, known, _edges(bins))
