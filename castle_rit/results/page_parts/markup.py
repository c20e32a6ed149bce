"""HTML from templates. Whatever is put into one is escaped, so users' text stays text."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from html import escape
from math import isfinite
from string.templatelib import Template

import numpy as np

# A list that is meant to be read through has this many items.
LEADING = 5


class Markup(str):
    """Text that is HTML already."""


def html(template: Template) -> Markup:
    """The items of a list or an iterator are put in one after another."""
    return Markup(
        "".join(
            part if isinstance(part, str) else _escaped(part.value, part.format_spec)
            for part in template
        )
    )


def _escaped(value: object, spec: str) -> str:
    if isinstance(value, list | Iterator):
        return "".join(_escaped(item, spec) for item in value)
    return value if isinstance(value, Markup) else escape(format(value, spec))


def bold(name: Hashable) -> Markup:
    return html(t"<b>{str(name)}</b>")


def joined(items: Sequence[object], last: str = " and ") -> Markup:
    """As in "a, b and c"."""
    marks = [*[", "] * (len(items) - 2), last][: len(items) - 1]
    return html(t"{[[item, mark] for item, mark in zip(items, [*marks, ''])]}")


def named(names: Iterable[Hashable]) -> Markup:
    return joined([bold(name) for name in names])


def bullets(items: Iterable[object]) -> Markup:
    return html(t"<ul>{[html(t'<li>{item}</li>') for item in items]}</ul>")


def folded(title: object, body: object) -> Markup:
    return html(t"<details><summary>{title}</summary>{body}</details>")


def leading(items: Sequence[object]) -> Markup:
    """Bullets, with all but the first few folded away."""
    rest = items[LEADING:]
    more = [folded(f"and {len(rest):,} more", bullets(rest))] if rest else []
    return html(t"{bullets(items[:LEADING])}{more}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float, sign: str = "") -> str:
    """Three significant digits, with an exponent only in place of a long run of zeros."""
    rounded = float(f"{value + 0:.3g}")
    if not 1e-4 <= abs(rounded) < 10**12:
        return f"{rounded:{sign if rounded else ''}.3g}".replace("-", "−")
    decimals = len(np.format_float_positional(rounded, trim="-").partition(".")[2])
    return f"{rounded:{sign},.{decimals}f}".replace("-", "−")


def span(low: float, high: float, sign: str = "+") -> str:
    if not isfinite(high - low):
        return "no bounds"
    return f"{number(low, sign)} to {number(high, sign)}"
