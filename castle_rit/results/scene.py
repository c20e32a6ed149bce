"""A result as a scene to draw."""

from typing import TYPE_CHECKING, Any

import numpy as np

from castle_rit.plotting.scene import Arrow, Scene

if TYPE_CHECKING:
    from castle_rit.results.causal_graph import CausalGraph


def scene_of(result: "CausalGraph") -> Scene:
    at, kept = {name: j for j, name in enumerate(result.nodes)}, result.summaries
    signed = (
        {name for name, width in zip(kept.names, np.bincount(kept.owners)) if width == 1}
        if kept
        else set()
    )
    strongest = max([*result.edges["strength"], *result.lagged_edges["strength"], 1e-9])

    def arrow(edge: tuple, kind: Any, label: str = "") -> Arrow:
        cause, effect, strength, slope, chance, poor = (
            getattr(edge, name)
            for name in ("cause", "effect", "strength", "coefficient", "probability", "poor_fit")
        )
        status = (
            ("positive" if slope > 0 else "negative")
            if {cause, effect} <= signed and abs(slope) > 0
            else "found"
        )
        return Arrow(
            at[cause], at[effect], (strength / strongest) ** 0.5, kind, status, chance, label, poor
        )

    arrows = [arrow(edge, edge.direction) for edge in result.edges.itertuples()]
    arrows += [
        Arrow(at[c.one], at[c.other], 0.3, "confounded", probability=c.probability)
        for c in result.confounded.itertuples()
    ]
    notes: dict[int, list[str]] = {}
    for _, group in result.lagged_edges.groupby(["cause", "effect"], sort=False):
        edge = next(group.nlargest(1, "strength").itertuples())
        lags = "lag " + ", ".join(map(str, group["lag"]))
        if edge.cause == edge.effect:
            notes.setdefault(at[edge.cause], []).append(f"own {lags}")
        else:
            arrows.append(arrow(edge, "lagged", lags))
    for name, group in result.shifts.groupby("concept", sort=False)["environment"]:
        where = group.iloc[0] if len(group) == 1 else f"{len(group)} environments"
        notes.setdefault(at[name], []).append(f"shifts in {where}")
    marked = frozenset(at[name] for name in result.shifts["concept"])
    return Scene(
        result.nodes, tuple(arrows), {j: "; ".join(parts) for j, parts in notes.items()}, marked
    )
