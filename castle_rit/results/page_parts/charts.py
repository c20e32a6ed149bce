"""An effect's table as SVG. Places are percentages, so text keeps its size on any screen."""

from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.ticker import MaxNLocator

from castle_rit.results.page_parts.markup import Markup, html, number, span


def intervals(table: pd.DataFrame, labels: list[str]) -> Markup:
    """A dot and a bar for each row of `estimate`, `low` and `high`, beside a line at 0."""
    ticks, rows = _ticks(table), []
    zero = _places(0, ticks)
    for label, values in zip(labels, table.to_numpy()):
        estimate, low, high = _places(values, ticks)
        rows.append(
            html(t"""<div class="interval"><span>{label}</span><svg aria-hidden="true">
            <line class="zero" x1="{zero}%" x2="{zero}%" y2="100%"/>
            <line class="bar" x1="{low}%" x2="{high}%" y1="50%" y2="50%"/>
            <circle cx="{estimate}%" cy="50%" r="5"/></svg>
            <span>{number(values[0], "+")} ({span(*values[1:])})</span></div>""")
        )
    return html(t"""{rows}<div class="interval axis"><span></span>
        <svg aria-hidden="true"><text x="{zero}%" y="12">0</text></svg></div>""")


def curve(table: pd.DataFrame, dose: str) -> Markup:
    """The estimate at each dose, within its band."""
    doses, ticks = table.index.to_numpy(float), _ticks(table)
    ends = np.array([doses.min(), doses.max()])
    x, (estimate, low, high) = _places(doses, ends), 100 - _places(table.to_numpy().T, ticks)
    line = " ".join(map("{},{}".format, x, estimate))
    band = " ".join(map("{},{}".format, [*x, *x[::-1]], [*low, *high[::-1]]))
    grid = [
        html(t"""<line class="{"grid" if tick else "zero"}" x2="100%" y1="{y}%" y2="{y}%"/>
            <text class="left" x="-6" y="{y}%">{number(tick, "+")}</text>""")
        for tick, y in zip(ticks, 100 - _places(ticks, ticks))
    ]
    grid += [
        html(t'<text x="{_places(tick, ends)}%" y="100%" dy="18">{tick + 0:,.12g}</text>')
        for tick in MaxNLocator(6, steps=[1, 2, 5]).tick_values(*ends)
        if ends[0] <= tick <= ends[1]
    ]
    margin = max(len(number(tick, "+")) for tick in ticks) + 1
    return html(t"""<div class="curve" style="padding-left: {margin}ch">
        <svg role="img" aria-label="The change at each value of {dose}">{grid}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        <polygon points="{band}"/><polyline points="{line}"/></svg></svg>
        <p>{dose}</p></div>""")


def _ticks(table: pd.DataFrame) -> np.ndarray:
    """Round numbers that take in 0 and all that is finite, with room for a bar that has no end."""
    values = table.to_numpy()
    finite = np.append(values[np.isfinite(values)], 0)
    room = 0 if np.isfinite(values).all() and finite.any() else np.ptp(finite) or 1
    ends = finite.min() - room, finite.max() + room
    return np.asarray(MaxNLocator(5, steps=[1, 2, 5]).tick_values(*ends))


def _places(values: np.ndarray | float, ticks: np.ndarray) -> Any:
    return np.nan_to_num(np.interp(values, ticks[[0, -1]], (0, 100))).round(2)
