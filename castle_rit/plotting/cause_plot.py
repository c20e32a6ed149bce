"""Root causes: a bar for each concept's score, labelled with its contribution."""

import pandas as pd
from matplotlib.axes import Axes

from castle_rit.plotting.chart import axes_for
from castle_rit.plotting.graph_plot import COLOURS
from castle_rit.plotting.lettering import plain_text, titled, wrapped

SHOWN = 10


def draw_causes(causes: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    first = pd.DataFrame(causes).head(SHOWN)
    if ax is None:
        ax = axes_for(len(first))
    labels = [wrapped(name) for name in first["concept"]]
    text = plain_text([title, *labels])
    colours = [COLOURS["negative"], *[COLOURS["positive"]] * (len(first) - 1)]
    bars = ax.barh(range(len(first)), first["score"].fillna(0), color=colours)
    if "contribution" in first:
        ax.bar_label(bars, [f"contributes {x:+.3g}" for x in first["contribution"]], padding=4)
    ax.set_yticks(range(len(first)), labels, **text)
    ax.set(xlabel="score: deviations that its causes do not explain", ylim=(len(first) - 0.5, -0.5))
    ax.margins(x=1 / 3)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title(titled(title), size=10, **text)
    return ax
