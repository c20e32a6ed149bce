"""The findings: each effect that was asked for, and the strongest links."""

import re
from collections.abc import Hashable, Iterable, Sequence
from math import isfinite
from typing import Any, Protocol, runtime_checkable

import pandas as pd
from pandas.api.types import is_numeric_dtype

from castle_rit.effects.question import shown
from castle_rit.effects.sensitivity import Sensitivity
from castle_rit.results.page_parts.charts import curve, intervals
from castle_rit.results.page_parts.links import DIRECTIONS, Link
from castle_rit.results.page_parts.markup import (
    LEADING,
    Markup,
    bold,
    bullets,
    folded,
    html,
    leading,
    named,
    number,
    span,
)
from castle_rit.results.page_parts.sizes import Sizes
from castle_rit.results.record import Record


@runtime_checkable
class Finding(Protocol):
    """What the page reads of an `Effect`."""

    @property
    def cause(self) -> Hashable: ...
    @property
    def effect(self) -> Hashable: ...
    @property
    def question(self) -> str: ...
    @property
    def contrast(self) -> tuple | None: ...
    @property
    def estimate(self) -> float: ...
    @property
    def interval(self) -> tuple[float, float]: ...
    @property
    def level(self) -> float: ...
    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def adjusted_for(self) -> tuple[Hashable, ...]: ...
    @property
    def sensitivity(self) -> Sensitivity | None: ...
    @property
    def notes(self) -> tuple[str, ...]: ...


def checked(effects: Any, nodes: Sequence[Hashable]) -> list[Finding]:
    is_many = isinstance(effects, Iterable) and not isinstance(effects, str | dict | pd.DataFrame)
    for effect in (effects := list(effects) if is_many else [effects]):
        if not isinstance(effect, Finding):
            raise TypeError(
                "effects takes a list of what estimate_effect returns, and got a "
                f"{type(effect).__name__}."
            )
        for name in effect.cause, effect.effect:
            if name not in nodes:
                raise ValueError(
                    f"One of the effects is about {name!r}, which is no concept of this graph. "
                    "Estimate it from the same table."
                )
    return effects


def findings(result: Record, effects: list[Finding], links: list[Link]) -> Markup:
    sizes, cards = Sizes(result), [_card(effect, result.notices) for effect in effects]
    strongest = [
        html(t"""{sizes.sentence(link)}
            <span class="aside">Chance of a link: {link.chance};
            {DIRECTIONS[link.arrow.kind]}.</span>""")
        for link in links
        if link.is_edge and link.cause != link.effect
    ]
    shifts = [
        html(t"{bold(name)} behaves differently in {named(own)}.")
        for name, own in result.shifts.groupby("concept", sort=False)["environment"]
    ]
    none = "No link between two factors stands out. Weak ones can be missed, more so in few rows."
    return html(t"""{cards}<h3>The strongest links</h3>
        {bullets(strongest[:LEADING] or [none])}
        {[html(t"<h3>Differences between conditions</h3>{leading(shifts)}")] * bool(shifts)}""")


def _card(effect: Finding, notices: tuple[str, ...]) -> Markup:
    """The notices are on the page once, among the assumptions."""
    level, rest = _parts(effect)
    scale, unit = (100, " percentage points") if level else (1, "")
    outcome = html(t"{'the chance of ' * bool(level)}{bold(effect.effect)}{level}")
    change = html(t"One more unit of {bold(effect.cause)}")
    if effect.contrast:
        control, treated = map(shown, effect.contrast)
        change = html(t"Changing {bold(effect.cause)} from {control} to {treated}")
    elif not rest:
        change = html(t"A change in {bold(effect.cause)}")
    estimate, low, high = (scale * value for value in (effect.estimate, *effect.interval))
    percent = f"{100 * effect.level:g}% " * (effect.level > 0)
    best = f"The best estimate is {number(estimate, '+')}{unit}"
    detail = f"{best}, and the {percent}range is {span(low, high)}."
    if not isfinite(high - low):
        claim = html(t"may or may not affect {outcome}")
        detail = f"This data cannot tell. {best}, but its range has no bounds."
    elif low == high == 0:
        claim = html(t"is taken to have no effect on {outcome}")
        detail = "That follows from the graph or the knowledge that was given. It was not measured."
    elif low <= 0 <= high:
        claim = html(t"has no clear effect on {outcome}")
    else:
        verb, size = "raises" if estimate > 0 else "lowers", number(abs(estimate))
        claim = html(t"{verb} {outcome} by <strong>{size}{unit}</strong>")
        near, far = sorted([abs(low), abs(high)])
        detail = f"That is an average. The {percent}range is {span(near, far, '')}{unit}."
    fair = html(t"Rows are compared like for like in {named(effect.adjusted_for)}.")
    caveats: list[object] = [fair if effect.adjusted_for else "No other factor is adjusted for."]
    if effect.sensitivity and low * high > 0:
        caveats.append(_sensitivity(effect.sensitivity))
    caveats += [note for note in effect.notes if note not in notices]
    chart = _chart(effect, scale, html(t"Change in {outcome}{f', in{unit}' * bool(unit)}"))
    return html(t"""<article><h3>{change} {claim}{rest}.</h3><p>{detail}</p>{chart}
        {bullets(caveats)}</article>""")


def _parts(effect: Finding) -> tuple[str, str]:
    """From the question: " = yes" if it is on that level's chance; and when and among whom."""
    name = re.escape(str(effect.effect))
    rest = r"(, (?:\d+ steps? later|with .* held fixed|among ).*)"
    found = re.search(rf" on (?:the chance of {name}( = .*?)|{name}){rest}", effect.question, re.S)
    return (found[1] or "", found[2]) if found else ("", "")


def _sensitivity(sensitivity: Sensitivity) -> Markup:
    needed = (
        f"To explain this away, something unmeasured must account for {sensitivity.needed:.1%} of "
        "the unexplained variation in both factors."
    )
    if sensitivity.concept is None:
        return html(t"{needed}")
    verdict = "would" if sensitivity.strongest >= sensitivity.needed else "would not"
    return html(t"""{needed} One as strong as {bold(sensitivity.concept)}, the strongest that was
        measured ({sensitivity.strongest:.1%}), {verdict} be enough.""")


def _chart(effect: Finding, scale: float, title: Markup) -> Markup:
    table = effect.table[["estimate", "low", "high"]] * scale
    names, is_by_value = table.index.names, table.index.names[0] == effect.cause
    if is_by_value and len(table) > 1:
        control = shown(effect.contrast[0]) if effect.contrast else "its median"
        title = html(t"{title}, against {bold(effect.cause)} at {control}")
    if names[-1] != effect.cause:
        title = html(t"{title}, by {bold(names[-1])}")
    labels = [", ".join(map(shown, key if names[1:] else [key])) for key in table.index]
    if is_by_value:
        labels = [f"{effect.cause}: {label}" for label in labels]
    rows = intervals(table, labels)
    if not effect.contrast and is_by_value and len(table) > 1 and is_numeric_dtype(table.index):
        rows = html(t"{curve(table, str(effect.cause))}{folded('The numbers', rows)}")
    return html(t"<figure><figcaption>{title}</figcaption>{rows}</figure>")
