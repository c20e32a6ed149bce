"""A result as one HTML page. The page's script writes each name as text, from the data in it."""

import json
from dataclasses import asdict
from importlib.resources import files
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from castle_rit.plotting.lettering import shortened
from castle_rit.plotting.scene import Scene
from castle_rit.results import summary
from castle_rit.results.drawing import scene_of
from castle_rit.results.record import Record
from castle_rit.values.graphs import edges_of

# A pair that the graph leaves apart is on the page if its chance of an edge is at least this.
POSSIBLE = 0.1
# The columns of tables that name concepts.
CONCEPTS = "cause", "effect", "one", "other", "concept"
# In pixels: a letter's width in a box and on an arrow, a line's height, and the padding of a box.
LETTER, SMALL_LETTER, LINE, PADDING = 7.0, 5.2, 14.0, 14.0
# Letters from here on, the Chinese, Japanese and Korean ones, are twice as wide.
WIDE = 0x2E80


def page_of(result: Record) -> str:
    chances, scene = np.asarray(result.probability_matrix), scene_of(result)
    shown = np.zeros(chances.shape, dtype=bool)
    for arrow in scene.arrows:
        shown[arrow.cause, arrow.effect] |= arrow.kind != "lagged"
    adjacency = chances + chances.T
    likelier = (chances > chances.T) | np.triu(chances == chances.T)
    possible = edges_of(likelier & (adjacency >= POSSIBLE) & ~shown & ~shown.T)
    rows = [(result.nodes[i], result.nodes[j], adjacency[i, j], chances[i, j]) for i, j in possible]
    tables = {
        "Edges": result.edges,
        "Hidden common causes": result.confounded,
        "Edges from earlier times": result.lagged_edges,
        "Shifts": result.shifts,
        "Knowledge that the data argues against": result.conflicts,
        "Possible edges, left out": pd.DataFrame(
            rows, columns=["cause", "effect", "adjacency", "probability"], dtype=object
        ),
        "How each column was read": result.columns,
        "Settings": pd.DataFrame(result.settings.items(), columns=["keyword", "value"]),
    }
    data = {
        "headline": summary.headline(result),
        "notices": result.notices,
        "graph": _graph(scene, possible, chances) if scene.is_drawable else None,
        "tables": [_table(title, table) for title, table in tables.items() if len(table)],
    }
    # With no "<" in it, no name can end the script element that holds the data.
    text = json.dumps(_plain(data), allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    parts = files(__package__).joinpath("page_parts")
    html, style, script = (
        parts.joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    return html.replace("/*style*/", style).replace("/*script*/", script).replace("/*data*/", text)


def _table(title: str, table: pd.DataFrame) -> dict[str, Any]:
    """Names are text, as in the graph, so that a click on a box finds its rows."""
    names = [name for name in table if name in CONCEPTS]
    spelt = table.assign(**{name: [*map(str, table[name])] for name in names})
    return {
        "title": title,
        "columns": list(table),
        "concepts": names,
        "rows": spelt.to_numpy(object),
    }


def _graph(scene: Scene, possible: list[tuple[int, int]], chances: np.ndarray) -> dict[str, Any]:
    lines = [text.splitlines() or [""] for text in scene.texts]
    widths = [max(sum(1 + (ord(c) > WIDE) for c in line) for line in own) for own in lines]
    sizes = np.column_stack([widths, [*map(len, lines)]]) * (LETTER, LINE) + PADDING
    layout, places = scene.laid_out(sizes, SMALL_LETTER)
    tags = [shortened(scene.nodes[a.cause]) * on for a, on in zip(scene.arrows, layout.tagged)]
    return {
        "extent": layout.extent,
        "nodes": [
            {
                "name": str(name),
                "lines": lines[j],
                "centre": layout.centres[j],
                "size": layout.sizes[j],
                "shifts": j in scene.marked,
            }
            for j, name in enumerate(scene.nodes)
        ],
        "arrows": [
            asdict(arrow) | {"text": arrow.text, "route": route, "place": place, "tag": tag}
            for arrow, route, place, tag in zip(scene.arrows, layout.routes, places, tags)
        ],
        "possible": [{"cause": i, "effect": j, "probability": chances[i, j]} for i, j in possible],
    }


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.5g}") if isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
