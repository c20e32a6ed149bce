"""The whole graph as SVG, laid out as `plot` lays it out."""

import numpy as np

from castle_rit.plotting.layout import GAP
from castle_rit.plotting.lettering import whole, width_of
from castle_rit.plotting.scene import FONT_SIZE, LABEL_SIZE, Arrow, Scene
from castle_rit.results.drawing import notes_of, shifting
from castle_rit.results.page_parts.links import Link
from castle_rit.results.page_parts.markup import Markup, html
from castle_rit.results.record import Record

# In points: a line of text; and the widest picture whose names can be read on an upright page.
LINE_HEIGHT = 12
PORTRAIT = 900


def picture(result: Record, links: list[Link]) -> Markup:
    """A link from a factor's own past is a mark on its box."""
    between = [link for link in links if link.arrow.cause != link.arrow.effect]
    arrows = tuple(link.arrow for link in between)
    scene = Scene(result.nodes, arrows, notes_of(result), shifting(result))
    if not scene.is_drawable:
        return Markup("""<p class="aside">There are too many factors or links for one picture.
            Focus on a factor to see its neighbours.</p>""")
    sizes = [
        (FONT_SIZE * width_of(text), LINE_HEIGHT * (1 + text.count("\n"))) for text in scene.texts
    ]
    (layout, places), parts = scene.laid_out(np.array(sizes)), []
    for link, route, place, tagged in zip(between, layout.routes, places, layout.tagged):
        tag = _text(whole(link.cause), route[0] - (3, 0), "tag")
        parts.append(_linked(link, [_arrow(link.arrow, route, place), *[tag] * tagged]))
    for j, (text, centre, size) in enumerate(zip(scene.texts, layout.centres, layout.sizes)):
        look = "node" + " shifts" * (j in scene.marked)
        parts.append(
            html(t"""<g class="{look}" data-factor="{j}"><title>{str(scene.nodes[j])}</title>
            {_box(centre, size)}{_text(text, centre)}</g>""")
        )
    for link in links:
        if (j := link.arrow.cause) == link.arrow.effect:
            corner = layout.centres[j] + (layout.sizes[j] + GAP) / (2, -2)
            parts.append(_linked(link, [_text("↻", corner)]))
    width, height = np.add(layout.extent, 2 * GAP)
    frame = "frame wide" if width > PORTRAIT else "frame"
    key = Markup('<p class="aside">A name in italics stands for that box, further left.</p>')
    return html(t"""<div class="{frame}" tabindex="0"><svg role="img" font-size="{FONT_SIZE}"
        aria-label="The links as a picture. The table below lists them."
        viewBox="{-GAP} {-GAP} {width:.0f} {height:.0f}" style="--width: {width:.0f}px">{parts}
        </svg></div><p class="aside overflow" hidden>Scroll the picture, or focus on one factor.</p>
        {[key] * any(layout.tagged)}""")


def _linked(link: Link, parts: list[Markup]) -> Markup:
    return html(t"""<g class="link {link.arrow.kind} {link.arrow.status}" data-link="{link.key}"
        ><title>{link.tooltip}</title>{parts}</g>""")


def _arrow(arrow: Arrow, route: np.ndarray, place: np.ndarray) -> Markup:
    points, heads = arrow.outline(route)
    path = f"M{_points(points[:1])}C{_points(points[1:])}"
    strokes = [("band", arrow.width + 4)] * arrow.poor_fit + [("line", arrow.width)]
    parts = [
        html(t'<path class="{name}" stroke-width="{width:.1f}" d="{path}"/>')
        for name, width in strokes + [("core", arrow.width / 3)] * arrow.is_double
    ]
    parts += [html(t'<polygon points="{_points(corners)}"/>') for corners in heads]
    if arrow.text:
        ground = _box(place, LABEL_SIZE * np.array([width_of(arrow.text), 1]) + (4, 0))
        parts.append(html(t'{ground}<g font-size="{LABEL_SIZE}">{_text(arrow.text, place)}</g>'))
    return html(t"{parts}")


def _points(points: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def _box(centre: np.ndarray, size: np.ndarray) -> Markup:
    (x, y), (width, height) = centre - size / 2, size
    return html(t'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="4"/>')


def _text(text: str, place: np.ndarray, look: str = "") -> Markup:
    (x, middle), lines = place, text.split("\n")
    heights = middle + LINE_HEIGHT * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    parts = [
        html(t'<text class="{look}" x="{x:.1f}" y="{y:.1f}">{line}</text>')
        for y, line in zip(heights, lines)
    ]
    return html(t"{parts}")
