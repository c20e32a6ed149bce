"""What to ask an expert, and what to try."""

import numpy as np

from castle_rit.results import advice
from castle_rit.results.page_parts.findings import Finding
from castle_rit.results.page_parts.markup import LEADING, Markup, bold, bullets, html
from castle_rit.results.record import Record


def next_steps(result: Record, effects: list[Finding]) -> Markup:
    """The question that matters most to each effect comes before those on the whole graph."""
    if np.isnan(np.asarray(result.probability_matrix)).any():
        return Markup("""<p>This analysis did not rate its links, so it cannot rank what to settle.
            Have someone who knows the field check each open direction.</p>""")
    questions: dict[str, object] = {}
    for cause, effect in dict.fromkeys((one.cause, one.effect) for one in effects):
        if cause != effect:
            ends = result.nodes.index(cause), result.nodes.index(effect)
            for text in advice.questions(result, ends)["question"].head(1):
                why = html(t"It bears on the effect of {bold(cause)} on {bold(effect)}.")
                questions.setdefault(text, html(t'{text} <span class="aside">{why}</span>'))
    for text in advice.questions(result, None)["question"].head(LEADING):
        questions.setdefault(text, text)
    lists = {
        "Ask someone who knows the field": list(questions.values())[:LEADING],
        "Or run an experiment, where that is possible": list(
            advice.experiments(result)["experiment"].head(LEADING // 2)
        ),
    }
    parts = [html(t"<h3>{title}</h3>{bullets(own)}") for title, own in lists.items() if own]
    if not parts:
        return Markup("<p>No link is in enough doubt to be worth a question or an experiment.</p>")
    return html(t"<p>The most useful come first. Percentages are today's chances.</p>{parts}")
