"""A result in a few lines of text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from castle_rit.results.answers import wide_concepts
from castle_rit.results.record import Record

# So many rows of each table are printed.
SHOWN = 10
ARROWS = {"decided": "->", "known": "=>", "believed": "~>", "undecided": "-?"}
MEANINGS = {
    "decided": "decided by the data",
    "known": "known beforehand",
    "believed": "believed",
    "undecided": "undecided, so a guess",
}
HEADINGS = {"search": "", "pairwise": " (pairwise RIT)", None: " (phase 1 alone)"}
TERMS = {
    "probability": "the chance of this edge, pointing this way",
    "slope": "the effect's change for one more of the cause, with its other causes fixed",
    "poor fit": "the edge's model misses something, such as a hidden cause",
}
CONFLICTS = {
    "this direction": "{0!r} -> {1!r}, which the knowledge rules out",
    "an edge": "an edge between {0!r} and {1!r}, which the knowledge forbids",
    "no edge": "no sign of the required edge between {0!r} and {1!r}",
    "against a belief": "{0!r} -> {1!r}, against a belief",
}


def headline(result: Record) -> list[str]:
    edges = result.edges
    rows = f"{result.rows_used:,} of " * (result.rows_used < result.rows) + f"{result.rows:,}"
    gaps = f" with {result.cells_missing:,} cells missing" * bool(result.cells_missing)
    lagged = f" and {len(result.lagged_edges)} from earlier times," * bool(len(result.lagged_edges))
    lines = [
        f"{len(edges)} edges{lagged} among {len(result.nodes)} concepts, from {rows} rows{gaps}"
        f"{HEADINGS[result.orientation]}"
    ]
    if counts := Counter(edges["direction"]):
        kinds = (f"{counts[k]} {MEANINGS[k]} ({ARROWS[k]})" for k in ARROWS if k in counts)
        lines.append(f"Directions: {'; '.join(kinds)}.")
    return lines + [objection(result.conflicts)] * bool(len(result.conflicts))


def objection(conflicts: pd.DataFrame) -> str:
    found = [
        CONFLICTS[row.data_shows].format(row.cause, row.effect) for row in conflicts.itertuples()
    ]
    is_firm = bool((conflicts["data_shows"] != "against a belief").all())
    rest = f"; and {len(found) - 3} more: see result.conflicts" * (len(found) > 3)
    return (
        f"The data argues against the knowledge{', which is obeyed all the same' * is_firm}. "
        f"It shows {'; '.join(found[:3])}{rest}."
    )


def text(result: Record) -> str:
    wide = wide_concepts(result)
    edges = [
        (f"{e.cause} {ARROWS[e.direction]} {e.effect}", _sizes(e, wide), "poor fit" * e.poor_fit)
        for e in result.edges.nlargest(SHOWN, "strength").itertuples()
    ]
    confounded = [
        (f"{c.one} <-> {c.other}", f"probability {c.probability:.2f}")
        for c in result.confounded.head(SHOWN).itertuples()
    ]
    lagged = [
        (f"{e.cause} -> {e.effect}", f"lag {e.lag}", _sizes(e, wide))
        for e in result.lagged_edges.nlargest(SHOWN, "strength").itertuples()
    ]
    shifts = [
        (str(s.concept), f"{s.change} in {s.environment}")
        for s in result.shifts.nlargest(SHOWN, "evidence").itertuples()
    ]
    sections: list[tuple[str, str, Sequence[tuple[str, ...]]]] = [
        ("The strongest first:", "edges", edges),
        ("Hidden common causes:", "confounded", confounded),
        ("From earlier times:", "lagged_edges", lagged),
        ("Shifts:", "shifts", shifts),
    ]
    lines = headline(result)
    for title, name, rows in sections:
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines += [title] * bool(title and rows)
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if hidden := len(getattr(result, name)) - len(rows):
            lines.append(f"  and {hidden} more: see .{name}")
    shown = "".join(cell for _, _, rows in sections for row in rows for cell in row[1:])
    return "\n".join(lines + [f"{term}: {text}." for term, text in TERMS.items() if term in shown])


def verdict(edge: Any) -> str:
    return edge.direction + ", poor fit" * edge.poor_fit


def _sizes(edge: Any, wide: set) -> str:
    forms = {
        "probability": "probability {:.2f}" if edge.probability < 0.99 else "probability 0.99+",
        "coefficient": "several slopes" if {edge.cause, edge.effect} & wide else "slope {:+.3g}",
    }
    return "  ".join(
        form.format(value) for name, form in forms.items() if pd.notna(value := getattr(edge, name))
    )
