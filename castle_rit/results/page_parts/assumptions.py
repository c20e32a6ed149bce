"""What the findings rest on: the analyst's knowledge, and the lack of hidden causes."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from castle_rit.plotting.lettering import percent
from castle_rit.results.page_parts.links import Link
from castle_rit.results.page_parts.markup import (
    Markup,
    bold,
    bullets,
    counted,
    folded,
    html,
    joined,
    leading,
    named,
)
from castle_rit.results.record import Record

CONFLICTS = {
    "this direction": "{} seems to affect {}, which the analyst ruled out",
    "an edge": "{} and {} seem to be linked, which the analyst ruled out",
    "no edge": "{} does not seem to affect {}, as the analyst required",
    "against a belief": "{} seems to affect {}, against the analyst's belief",
}


def assumptions(result: Record, links: list[Link]) -> Markup:
    disputes = [
        Markup(CONFLICTS[row.data_shows].format(bold(row.cause), bold(row.effect)) + ".")
        for row in result.conflicts.itertuples()
    ]
    hidden = [
        html(t"""Something that is not in the data seems to drive both {bold(link.cause)} and
            {bold(link.effect)} (chance {link.chance}).""")
        for link in links
        if link.arrow.kind == "confounded"
    ]
    warnings = f"{counted(len(result.notices), 'warning')} for the analyst"
    return html(t"""<h3>Given by the analyst</h3>{_given(result)}
        {[html(t"<h3>Where the data disagrees</h3>{leading(disputes)}")] * bool(disputes)}
        <h3>Hidden causes</h3>{[leading(hidden)] * bool(hidden)}
        <p>The findings assume that nothing {"else " * bool(hidden)}outside the data drives two of
        these factors at once. {"No other" if hidden else "No"} hidden cause was found, but most
        cannot be detected, so that is no proof. One would make factors look linked where neither
        affects the other.</p>
        <p>They also assume that no factor feeds back on itself within one time, and that rows were
        not picked by their values.</p>
        {[folded(warnings, bullets(result.notices))] * bool(result.notices)}""")


def _given(result: Record) -> Markup:
    typed = result.settings.get("priori_knowledge", "")
    known = int((result.edges["direction"] == "known").sum())
    sentences = list(_sentences(_keywords(typed)))
    if known:
        subject = "This" if sentences else "Knowledge of the field, which this page cannot list,"
        outcome = (
            f"{subject} sets the direction of {counted(known, 'link')}. Whether a link is there at "
            "all is a separate matter, which its chance tells."
        )
    elif typed == "None":
        outcome = "Nothing. Each direction comes from the data alone."
    else:
        outcome = "No link's direction is fixed in advance."
    return html(t"{[leading(sentences)] * bool(sentences)}<p>{outcome}</p>")


def _keywords(typed: str) -> dict[str, Any]:
    """Those of a `Knowledge`, of which a result keeps only the `repr`. It is never run."""

    def value(node: Any) -> Any:
        if isinstance(node, ast.List | ast.Tuple):
            return tuple(map(value, node.elts))
        if isinstance(node, ast.Dict):
            return dict(zip(map(value, node.keys), map(value, node.values)))
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Call) and len(node.args) == 1:  # as in np.int64(3)
            return value(node.args[0])
        return ... if ast.unparse(node) == "Ellipsis" else ast.unparse(node)

    try:
        call = ast.parse(re.sub(r"<([\d,]+) pairs>\)$", r"'\1')", typed), mode="eval").body
    except SyntaxError:
        return {}
    return {word.arg: value(word.value) for word in getattr(call, "keywords", ())}


def _sentences(given: dict[str, Any]) -> Iterator[Markup]:
    order = [(...,) if tier is ... else tier for tier in given.get("tiers", ()) if tier]
    if tiers := [
        html(t"<li>{joined(['all other factors' if n is ... else bold(n) for n in tier])}</li>")
        for tier in order
    ]:
        yield html(
            t"These come in order, so that nothing affects an earlier group:<ol>{tiers}</ol>"
        )
    if names := given.get("exogenous"):
        yield html(t"No other factor affects {joined([*map(bold, names)], ' or ')}.")
    if names := given.get("sinks"):
        yield html(t"No other factor is affected by {joined([*map(bold, names)], ' or ')}.")
    for group in given.get("unlinked", ()):
        yield html(t"{named(group)} do not affect one another directly.")
    for keyword, verb in ("required", "affects"), ("forbidden", "does not affect"):
        for cause, effect in given.get(keyword, ()):
            yield html(t"{bold(cause)} {verb} {bold(effect)} directly.")
    if beliefs := given.get("beliefs"):
        count = beliefs if isinstance(beliefs, str) else len(beliefs)
        text = f"Beliefs on which way links point ({count} in all). Clear data overrules them."
        each = [
            html(t"{percent(chance)} that {bold(a)} drives {bold(b)}, and not the reverse.")
            for (a, b), chance in ({} if isinstance(beliefs, str) else beliefs).items()
        ]
        yield html(t"{text}{[folded('The beliefs', bullets(each))] * bool(each)}")
