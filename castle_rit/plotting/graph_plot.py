"""The picture of a graph."""

from dataclasses import replace
from math import nan
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, TextArea
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.patheffects import AbstractPathEffect, Normal, Stroke

from castle_rit.plotting.layout import GAP, Layout
from castle_rit.plotting.lettering import plain_text, whole, width_of
from castle_rit.plotting.scene import FONT_SIZE, LABEL_SIZE, MAX_EDGES, MAX_NODES, Arrow, Scene

# From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = {
    "found": "#3B4652",
    "positive": "#0072B2",
    "negative": "#D55E00",
    "right": "#0072B2",
    "reversed": "#E69F00",
    "extra": "#CC79A7",
    "missing": "#999999",
}
DASHES = {
    "decided": "-",
    "known": "-",
    "believed": "--",
    "undecided": "--",
    "confounded": ":",
    "lagged": "-.",
    "missing": ":",
}
LEGEND = {
    "known": "direction given",
    "believed": "direction believed",
    "confounded": "hidden cause",
}
MAX_INCHES = 40.0
# With more arrows than this, their probabilities are clutter, and slow to draw.
LABELLED = 80


def draw_graph(scene: Scene, note: str, ax: Axes | None) -> Axes:
    if not scene.is_drawable:
        raise ValueError(
            f"A picture holds at most {MAX_NODES} nodes and {MAX_EDGES} edges. Draw a part with "
            "focus=, or export the graph with to_dot() or to_networkx()."
        )
    own_figure = ax is None
    if ax is None:
        ax = plt.figure().add_axes((0, 0, 1, 1))
    if len(scene.arrows) > LABELLED:
        scene = replace(scene, arrows=tuple(replace(a, probability=nan) for a in scene.arrows))
    texts = scene.texts
    style, points = plain_text(texts), 72 / ax.figure.dpi
    labels = [
        ax.text(0, 0, text, size=FONT_SIZE, ha="center", va="center", zorder=4, **style)
        for text in texts
    ]
    sizes = np.array([label.get_window_extent().size for label in labels]) * points
    layout, places = scene.laid_out(sizes)
    handles = _legend_handles(scene.arrows)
    handles += [Line2D([], [], label=text, lw=0) for text in _notes(scene, layout, note)]
    # An entry of the legend is two ems high, and its sample and margins take five in width.
    entry = LABEL_SIZE * (5 + max((width_of(str(one.get_label())) for one in handles), default=0))
    width = max(layout.extent[0], 2 * entry) + 2 * GAP
    columns = int(width // entry)
    legend_height = 2 * LABEL_SIZE * -(-len(handles) // columns) + GAP
    height = layout.extent[1] + legend_height + 2 * GAP
    if own_figure:
        inches = np.array([width, height]) / 72
        plt.gcf().set_size_inches(*inches * min(1.0, MAX_INCHES / inches.max()))
    box = ax.get_window_extent()
    scale = min(box.width * points / width, box.height * points / height)

    for j, (label, centre, size) in enumerate(zip(labels, layout.centres, layout.sizes)):
        label.set(position=tuple(centre), fontsize=FONT_SIZE * scale)
        frame = FancyBboxPatch(centre - size / 2, size[0], size[1], "round,pad=0,rounding_size=4")
        frame.set(
            facecolor="#FDF0D5" if j in scene.marked else "#F2F5F8",
            edgecolor=COLOURS["found"],
            linewidth=(1 + (j == scene.focus)) * scale,
            zorder=3,
        )
        ax.add_artist(frame)
    for arrow, route, place, tagged in zip(scene.arrows, layout.routes, places, layout.tagged):
        _draw_arrow(ax, route, arrow, scale)
        if arrow.text:
            _write(ax, arrow.text, place, 0.5, size=LABEL_SIZE * scale, color=COLOURS[arrow.status])
        if tagged:
            name, start = whole(scene.nodes[arrow.cause]), route[0] - (3, 0)
            _write(ax, name, start, 1, size=FONT_SIZE * scale, style="italic", **style)
    left = (layout.extent[0] - width) / 2
    ax.set(xlim=(left, left + width), ylim=(-GAP - legend_height, layout.extent[1] + GAP))
    ax.set_aspect("equal")
    ax.set_axis_off()
    if handles:
        size = LABEL_SIZE * scale
        ax.legend(handles=handles, loc="lower center", ncols=columns, fontsize=size, frameon=False)
    return ax


def _write(ax: Axes, text: str, place: np.ndarray, anchor: float, **properties: Any) -> None:
    """Outside `ax.texts`, which holds the nodes. `anchor` is 0.5 for the middle, 1 for the end."""
    area = TextArea(text, textprops=properties)
    # A clear margin keeps the line from being read as a minus sign.
    ground = {"pad": 0.3, "fontsize": properties["size"], "bboxprops": {"fc": "white", "lw": 0}}
    ax.add_artist(AnnotationBbox(area, tuple(place), box_alignment=(anchor, 0.5), **ground))


def _look(arrow: Arrow, scale: float) -> dict[str, Any]:
    """An edge that fits poorly has a yellow band."""
    width = arrow.width * scale
    effects: list[AbstractPathEffect] = [Normal()]
    if arrow.poor_fit:
        solid = {"dash_offset": 0, "dash_list": None}
        effects.insert(0, Stroke(linewidth=width + 4 * scale, foreground="#F0E442", dashes=solid))
    if arrow.is_double:
        effects.append(Stroke(linewidth=width / 3, foreground="white"))
    colour, dashes = COLOURS[arrow.status], DASHES[arrow.kind]
    return {"color": colour, "lw": width, "ls": dashes, "path_effects": effects}


def _legend_handles(arrows: tuple[Arrow, ...]) -> list[Line2D]:
    statuses = {arrow.status for arrow in arrows} - {"found"}
    kinds = {arrow.kind for arrow in arrows} - {"missing"}
    plain = Arrow(0, 0, 0.5)
    examples = {
        status: replace(plain, status=status, kind="missing" if status == "missing" else "decided")
        for status in sorted(statuses, key=list(COLOURS).index)
    }
    examples |= {kind: replace(plain, kind=kind) for kind in sorted(kinds, key=list(DASHES).index)}
    if any(arrow.poor_fit for arrow in arrows):
        examples["poor fit"] = replace(plain, poor_fit=True)
    return [
        Line2D([], [], label=LEGEND.get(name, name), **_look(arrow, 1))
        for name, arrow in examples.items()
    ]


def _notes(scene: Scene, layout: Layout, note: str) -> list[str]:
    statuses = {arrow.status for arrow in scene.arrows}
    needed = {
        note: bool(scene.arrows),
        "grey: no sign": "found" in statuses and bool(statuses & {"positive", "negative"}),
        "number: probability": any(arrow.probability >= 0 for arrow in scene.arrows),
        "italics: a box to the left": any(layout.tagged),
    }
    return [text for text in needed if needed[text]]


def _draw_arrow(ax: Axes, route: np.ndarray, arrow: Arrow, scale: float) -> None:
    look, (points, heads) = _look(arrow, scale), arrow.outline(route)
    for corners in heads:
        ax.add_artist(Polygon(corners, color=look["color"], lw=0))
    codes = [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1)
    ax.add_artist(PathPatch(Path(points, codes), fill=False, **look))
