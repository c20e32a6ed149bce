"""The picture of a graph."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from castle_rit.inputs.graphs import truth_over
from castle_rit.plotting.layout import layered
from castle_rit.plotting.lettering import plain_text, wrapped
from castle_rit.values.graphs import edges_of, grow_dag

# From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = {
    "found": "#3B4652",
    "right": "#0072B2",
    "reversed": "#E69F00",
    "extra": "#CC79A7",
    "missing": "#999999",
}
# In points.
FONT_SIZE = 10.0
PADDING = (14.0, 11.0)
MARGIN = 8.0
LEGEND_ROW = 18.0
LEGEND_ENTRY = 105.0
MAX_INCHES = 40.0
MAX_NODES = 300
MAX_EDGES = 1000


@dataclass(frozen=True)
class Arrow:
    cause: Hashable
    effect: Hashable
    weight: float
    """From 0 to 1."""
    undecided: bool
    status: str = "found"


def draw_graph(
    nodes: Sequence[Hashable], arrows: list[Arrow], note: str, truth: Any, ax: Axes | None
) -> Axes:
    if len(nodes) > MAX_NODES or len(arrows) > MAX_EDGES:
        raise ValueError(
            f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES} edges. Export the graph "
            "with to_dot() or to_networkx()."
        )
    at = {name: i for i, name in enumerate(nodes)}
    if truth is not None:
        arrows = _against(truth_over(nodes, truth), arrows, at)
    edges = [(at[arrow.cause], at[arrow.effect]) for arrow in arrows]
    # A missing edge can point against the flow; it is then laid out backwards.
    flow = grow_dag(np.zeros((len(nodes),) * 2, dtype=bool), edges + [e[::-1] for e in edges])

    own_figure = ax is None
    if ax is None:
        ax = plt.figure().add_axes((0, 0, 1, 1))
    style, points = plain_text(nodes), 72 / ax.figure.dpi
    labels = [
        ax.text(0, 0, wrapped(name), size=FONT_SIZE, ha="center", va="center", zorder=4, **style)
        for name in nodes
    ]
    sizes = np.array([label.get_window_extent().size for label in labels]) * points * 1.04 + PADDING
    layout = layered(sizes, edges_of(flow))
    handles = _legend_handles(arrows, note)
    width = max(layout.extent[0], 2 * LEGEND_ENTRY) + 2 * MARGIN
    columns = int(width // LEGEND_ENTRY)
    legend_height = LEGEND_ROW * -(-len(handles) // columns)
    height = layout.extent[1] + legend_height + 2 * MARGIN
    if own_figure:
        inches = np.array([width, height]) / 72
        plt.gcf().set_size_inches(*inches * min(1.0, MAX_INCHES / inches.max()))
    box = ax.get_window_extent()
    scale = min(box.width * points / width, box.height * points / height)

    for label, centre, size in zip(labels, layout.centres, sizes):
        label.set(position=tuple(centre), fontsize=FONT_SIZE * scale)
        frame = FancyBboxPatch(centre - size / 2, size[0], size[1], "round,pad=0,rounding_size=4")
        frame.set(facecolor="#F2F5F8", edgecolor=COLOURS["found"], linewidth=0.8 * scale, zorder=3)
        ax.add_patch(frame)
    for arrow, edge in zip(arrows, edges):
        _draw_arrow(
            ax, layout.routes[edge] if flow[edge] else layout.routes[edge[::-1]][::-1], arrow, scale
        )
    left = (layout.extent[0] - width) / 2
    ax.set(xlim=(left, left + width), ylim=(-MARGIN - legend_height, layout.extent[1] + MARGIN))
    ax.set_aspect("equal")
    ax.set_axis_off()
    if handles:
        size = 8 * scale
        ax.legend(handles=handles, loc="lower center", ncols=columns, fontsize=size, frameon=False)
    return ax


def _against(truth: np.ndarray, arrows: list[Arrow], at: dict[Hashable, int]) -> list[Arrow]:
    names, unseen, marked = list(at), truth.copy(), []
    for arrow in arrows:
        i, j = at[arrow.cause], at[arrow.effect]
        status = "right" if truth[i, j] else "reversed" if truth[j, i] else "extra"
        marked.append(replace(arrow, status=status))
        unseen[i, j] = unseen[j, i] = False
    return marked + [Arrow(names[i], names[j], 0.1, False, "missing") for i, j in edges_of(unseen)]


def _dashes(undecided: bool, status: str) -> str:
    return ":" if status == "missing" else "--" if undecided else "-"


def _legend_handles(arrows: list[Arrow], note: str) -> list[Line2D]:
    present = {arrow.status for arrow in arrows} - {"found"}
    entries = [(s, COLOURS[s], _dashes(False, s)) for s in COLOURS if s in present]
    if any(arrow.undecided for arrow in arrows):
        entries.append(("undecided", COLOURS["found"], "--"))
    if arrows:
        entries.append((note, COLOURS["found"], "-"))
    return [Line2D([], [], label=text, color=colour, ls=dashes) for text, colour, dashes in entries]


def _draw_arrow(ax: Axes, route: np.ndarray, arrow: Arrow, scale: float) -> None:
    thickness, colour = 0.7 + 2.3 * arrow.weight, COLOURS[arrow.status]
    tip, heading = route[-1], np.sign(route[-1, 0] - route[0, 0])
    base = tip - (heading * (4.5 + thickness), 0)
    vertices, codes = [route[0]], [Path.MOVETO]
    for before, after in zip(route[:-1], [*route[1:-1], base]):
        middle = (before[0] + after[0]) / 2
        vertices += [(middle, before[1]), (middle, after[1]), after]
        codes += [Path.CURVE4] * 3
    dashes = _dashes(arrow.undecided, arrow.status)
    path = Path(vertices, codes)
    ax.add_patch(PathPatch(path, fill=False, color=colour, lw=thickness * scale, ls=dashes))
    wing = np.array([0, 1.8 + thickness / 2])
    ax.add_patch(Polygon([tip, base + wing, base - wing], color=colour, lw=0))
