"""One edge's residuals in both directions, as in Fig. 2 of the RIT paper."""

from collections.abc import Hashable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, wrapped
from castle_rit.values.evidence import ResidualView


def draw_residuals(edge: Any, views: Mapping[tuple[Hashable, Hashable], ResidualView]) -> Figure:
    """`edge` is a row of `CausalGraph.edges`."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
    style = plain_text([edge.cause, edge.effect])
    sides = [
        (edge.cause, edge.effect, edge.hsic_forward, edge.p_forward, "As found", "right"),
        (edge.effect, edge.cause, edge.hsic_backward, edge.p_backward, "Reversed", "reversed"),
    ]
    for ax, (cause, effect, hsic, p_value, title, colour) in zip(axes, sides):
        view = views[cause, effect]
        ax.scatter(view.cause, view.residual, s=9, alpha=0.6, lw=0, color=COLOURS[colour])
        test = "no HSIC for a categorical effect"
        if not np.isnan(hsic):
            test = f"HSIC {hsic:.2g}, p = {p_value:.2g}"
        ax.set_title(f"{title}: {test}", size=10)
        ax.set_xlabel(f"{wrapped(cause)} (standardised)", **style)
        ax.set_ylabel(f"residual of {wrapped(effect)}", **style)
    verdict = edge.direction + (", poor fit" if edge.poor_fit else "")
    figure.suptitle(f"{wrapped(edge.cause)} → {wrapped(edge.effect)}: {verdict}", **style)
    return figure
