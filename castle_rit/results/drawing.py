"""A result as a scene to draw."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from castle_rit.plotting.scene import Arrow, Scene
from castle_rit.results.answers import Z_95, fitted_line
from castle_rit.results.record import Record

# Of two levels, these need no note to say that they are the higher.
PLAINLY_HIGHER = "yes", "y", "true"


def scene_of(result: Record) -> Scene:
    """An edge from a concept's own past is a note in its box."""
    found, notes = arrows_of(result), notes_of(result)
    own = result.lagged_edges[result.lagged_edges["cause"] == result.lagged_edges["effect"]]
    for name, lags in own.groupby("cause", sort=False)["lag"]:
        j, text = result.nodes.index(name), "own lag " + ", ".join(map(str, lags))
        notes[j] = "; ".join(filter(None, [notes.get(j), text]))
    arrows = tuple(arrow for arrow, _ in found if arrow.cause != arrow.effect)
    return Scene(result.nodes, arrows, notes, shifting(result))


def arrows_of(result: Record) -> list[tuple[Arrow, Any]]:
    """Each edge, hidden cause and lagged edge, beside its row of the result's tables."""
    at, signed = {name: j for j, name in enumerate(result.nodes)}, _signed(result)
    strongest = max([*result.edges["strength"], *result.lagged_edges["strength"], 1e-9])

    def arrow(edge: Any, kind: Any, label: str = "") -> Arrow:
        """A slope within its error of 0, as that of a hump may be, gets no sign."""
        status = "found"
        if {edge.cause, edge.effect} <= signed.keys():
            error = 0 if kind == "lagged" else fitted_line(result, edge.cause, edge.effect)[1]
            if abs(edge.coefficient) > Z_95 * error:
                status = "positive" if edge.coefficient > 0 else "negative"
        ends, weight = (at[edge.cause], at[edge.effect]), (edge.strength / strongest) ** 0.5
        return Arrow(*ends, weight, kind, status, edge.probability, label, edge.poor_fit)

    return [
        *((arrow(edge, edge.direction), edge) for edge in result.edges.itertuples()),
        *(
            (Arrow(at[c.one], at[c.other], 0, "confounded", probability=c.probability), c)
            for c in result.confounded.itertuples()
        ),
        *((arrow(e, "lagged", f"lag {e.lag}"), e) for e in result.lagged_edges.itertuples()),
    ]


def notes_of(result: Record) -> dict[int, str]:
    """Which way is up, and where a mechanism shifts."""
    notes = {name: [note] for name, note in _signed(result).items() if note}
    for name, group in result.shifts.groupby("concept", sort=False)["environment"]:
        where = group.iloc[0] if len(group) == 1 else f"{len(group)} environments"
        notes.setdefault(name, []).append(f"shifts in {where}")
    return {result.nodes.index(name): "; ".join(parts) for name, parts in notes.items()}


def shifting(result: Record) -> frozenset[int]:
    return frozenset(map(result.nodes.index, result.shifts["concept"]))


def _signed(result: Record) -> dict[Hashable, str]:
    """The concepts that are one number or two levels, each with any note on which way is up.

    Lists or vectors that are compressed to one column have no way up.
    """
    if (kept := result.summaries) is None:
        return {}
    columns = result.columns.drop_duplicates("concept", keep=False)
    plain = set(columns["concept"][columns["read_as"].isin(["numeric", "ordered", "categorical"])])
    return {
        name: _way_up(bins.levels)
        for name, bins, width in zip(kept.names, kept.bins, np.bincount(kept.owners))
        if name in plain and width == 1
    }


def _way_up(levels: tuple[str, ...]) -> str:
    if len(levels) != 2 or levels[1].lower() in PLAINLY_HIGHER:
        return ""
    return f"{levels[1]} = 1" if any(map(str.isalpha, levels[1])) else ""
