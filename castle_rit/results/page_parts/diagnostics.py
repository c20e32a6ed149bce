"""The folded tables for the analyst, each with its terms explained."""

from collections.abc import Iterable
from math import isnan, nan

import pandas as pd

from castle_rit.results.page_parts.links import Link
from castle_rit.results.page_parts.markup import Markup, folded, html, number
from castle_rit.results.record import Record

# A column of `edges`, its heading, and what it means.
TESTS = {
    "strength": (
        "Strength",
        "How much the cause adds to predicting the effect, free of units. A correlation of 0.3 "
        "gives 0.05, and one of 0.8 gives 0.5.",
    ),
    "p_forward": (
        "Fit as shown",
        "The p-value of a test that what the link leaves unexplained is unrelated to its cause. "
        "High is good. It does not test whether the link is there: the chance says that.",
    ),
    "p_backward": ("Fit if reversed", "The same with the link turned round."),
    "hsic_forward": (
        "Misfit as shown",
        "That test's statistic, the Hilbert-Schmidt independence criterion. Low is good.",
    ),
    "hsic_backward": ("Misfit if reversed", "The same with the link turned round."),
    "change": (
        "Against the draft",
        "The method drafts a graph and then improves it. This says what became of the link.",
    ),
}
COLUMNS = {
    "column": "Column",
    "concept": "Factor",
    "read_as": "Read as",
    "detail": "Detail",
    "scale": "Modelled on the scale",
}
SHIFTS = {
    "environment": "Condition",
    "concept": "Factor",
    "change": "What differs",
    "evidence": "Evidence",
    "given": "Named by the analyst",
}


def diagnostics(result: Record, links: list[Link]) -> Markup:
    parts = [_tests(links), folded("How each column was read", _frame(result.columns, COLUMNS))]
    if len(result.shifts):
        terms = html(t"""<p class="aside">A factor can differ in its level, in its spread, or in how
            its causes act on it. The evidence is the log of how much likelier that makes the
            data.</p>""")
        parts.append(
            folded("Differences between conditions", [terms, _frame(result.shifts, SHIFTS)])
        )
    if result.settings:
        settings = result.settings.copy()
        if settings.get("priori_knowledge", "").startswith("Knowledge("):
            settings["priori_knowledge"] = "see What is assumed"
        rows = [_row(setting) for setting in settings.items()]
        parts.append(folded("The software's settings", _table(["Keyword", "Value"], rows)))
    return html(t"{parts}")


def _tests(links: list[Link]) -> Markup:
    rows = [
        html(t"""<tr data-link="{link.key}"><td>{link.ends}</td>
            {[_cell(getattr(link.row, name, nan)) for name in TESTS]}</tr>""")
        for link in links
        if link.is_edge
    ]
    terms = [html(t"<dt>{term}</dt><dd>{meaning}</dd>") for term, meaning in TESTS.values()]
    table = _table(["Link", *(term for term, _ in TESTS.values())], rows)
    body = html(t'<dl>{terms}</dl><p class="filter"></p>{table}')
    return folded("Tests of each link", body) if rows else Markup()


def _frame(frame: pd.DataFrame, headings: dict[str, str]) -> Markup:
    cells = frame[list(headings)].itertuples(index=False)
    # All but the evidence are names, which are never rounded.
    rows = [
        _row(value if name == "evidence" else str(value) for name, value in zip(headings, own))
        for own in cells
    ]
    return _table(headings.values(), rows)


def _table(headings: Iterable[str], rows: list[Markup]) -> Markup:
    head = [html(t"<th>{heading}</th>") for heading in headings]
    return html(t"""<div class="scroll"><table><thead><tr>{head}</tr></thead>
        <tbody>{rows}</tbody></table></div>""")


def _row(values: Iterable[object]) -> Markup:
    return html(t"<tr>{map(_cell, values)}</tr>")


def _cell(value: object) -> Markup:
    if not isinstance(value, float):
        return html(t"<td>{value}</td>")
    if isnan(value):
        return Markup('<td data-sort="-1"></td>')
    text = ">0.999" if value < 1 and number(value) == "1" else number(value)
    return html(t'<td data-sort="{value:.6g}">{text}</td>')
