"""All the links: the controls, the picture and the table, which always show the same ones."""

from collections import defaultdict
from dataclasses import replace
from math import isnan

from castle_rit.plotting.scene import Arrow
from castle_rit.results.drawing import notes_of
from castle_rit.results.page_parts.links import DIRECTIONS, POSSIBLE, Link
from castle_rit.results.page_parts.markup import Markup, html
from castle_rit.results.page_parts.picture import picture
from castle_rit.results.page_parts.sizes import Sizes
from castle_rit.results.record import Record

SIGNS = {"positive": "raises", "negative": "lowers", "found": "no clear sign"}


def explorer(result: Record, links: list[Link]) -> Markup:
    """The possible links get a picture of their own, so that they take no room while hidden."""
    found, sizes = [link for link in links if link.arrow.kind != "possible"], Sizes(result)
    wider = picture(result, links) if len(links) > len(found) else ""
    return html(t"""<div id="view"><h2>All the links</h2>{_controls(result, found)}
        <p class="filter" aria-live="polite"></p>
        <div id="found">{picture(result, found)}</div><div id="possible" hidden>{wider}</div>
        <div id="near" hidden></div>{_legend(links)}</div>
        <div id="listing"><p class="aside">The chance is that of a direct link, whichever way it
        points. The size is the change in the second factor for a change in the first, with a 95%
        range that holds if the other links are right. It leaves out other routes, so it is not the
        whole effect. A poor fit means that the data departs from the model there.</p>
        <div class="scroll"><table id="list"><thead><tr><th>Link</th><th>Chance</th>
        <th>Direction</th><th>Size</th></tr></thead>
        <tbody>{[_row(link, sizes) for link in links]}</tbody></table></div></div>""")


def _controls(result: Record, found: list[Link]) -> Markup:
    notes, is_rated = notes_of(result), not isnan(result.probability_matrix[0, 0])
    options = [
        html(t'<option value="{j}" data-note="{notes.get(j, "")}">{name}</option>')
        for j, name in sorted(enumerate(map(str, result.nodes)), key=lambda both: both[1].lower())
    ]
    start = min([50, *map(_percent, found)])
    slider = html(t"""<label>Least chance <input id="least" type="range" max="99" value="{start}"
        min="{min(start, round(100 * POSSIBLE))}"> <output id="percent"></output></label>""")
    return html(t"""<div id="controls" hidden><label>Focus on <select id="focus">
        <option value="">all factors</option>{options}</select></label>
        {[slider] * is_rated}
        <span class="aside">Click a box to see only its neighbours, and again to see all.</span>
        </div>""")


def _percent(link: Link) -> int:
    """As it is written, so that the slider goes by what the reader sees."""
    return 100 if isnan(link.arrow.probability) else round(100 * link.arrow.probability)


def _row(link: Link, sizes: Sizes) -> Markup:
    arrow, hidden = link.arrow, "hidden" * (link.arrow.kind == "possible")
    misfit = "; poor fit" * arrow.poor_fit
    return html(t"""<tr data-link="{link.key}" data-cause="{arrow.cause}"
        data-effect="{arrow.effect}" data-chance="{_percent(link)}" data-label="{arrow.text}"
        data-tip="{link.tooltip}" {hidden}
        ><td>{link.ends}</td><td data-sort="{_percent(link)}">{link.chance}</td>
        <td>{_sample(arrow)} {link.direction}{misfit}</td><td>{sizes.size(link)}</td></tr>""")


def _sample(arrow: Arrow) -> Markup:
    """A straight arrow of any length."""
    names = ["band"] * arrow.poor_fit + ["line"] + ["core"] * arrow.is_double
    lines = [html(t'<line class="{name}" x2="100%" y1="50%" y2="50%"/>') for name in names]
    look = f"sample {arrow.kind} {arrow.status}" + " double" * arrow.is_double
    return html(t'<span class="{look}"><svg aria-hidden="true">{lines}</svg></span>')


def _legend(links: list[Link]) -> Markup:
    """Each entry lists its links, so that it goes when they do."""
    plain, keys = Arrow(0, 0, 0), defaultdict[str, list[str]](list)
    looks = {words: html(t'<span class="{sign}">■</span>') for sign, words in SIGNS.items()}
    looks |= {words: _sample(replace(plain, kind=kind)) for kind, words in DIRECTIONS.items()}
    looks |= {
        "poor fit": _sample(replace(plain, poor_fit=True)),
        "follows its own past": Markup("↻"),
    }
    for link in links:
        arrow = link.arrow
        own = [DIRECTIONS[arrow.kind], *[SIGNS[arrow.status]] * link.is_edge]
        own += ["poor fit"] * arrow.poor_fit
        for words in ["follows its own past"] if arrow.cause == arrow.effect else own:
            keys[words].append(str(link.key))
    entries = [
        html(t'<span data-link="{" ".join(keys[words])}">{look} {words}</span>')
        for words, look in looks.items()
        if words in keys
    ]
    return html(t'<div id="legend">{entries}</div>')
