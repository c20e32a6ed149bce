"""The size of a link, in words and in the data's own units."""

from collections.abc import Hashable
from math import isfinite

from castle_rit.results.answers import Z_95, fitted_line, wide_concepts
from castle_rit.results.page_parts.levels import level_effects
from castle_rit.results.page_parts.links import Link
from castle_rit.results.page_parts.markup import Markup, bold, html, joined, number, span
from castle_rit.results.record import Record


class Sizes:
    def __init__(self, result: Record) -> None:
        self._result, self._kept, self._wide = result, result.summaries, wide_concepts(result)
        kept, columns = result.summaries, result.columns.drop_duplicates("concept", keep=False)
        self._bins = dict(zip(kept.names, kept.bins)) if kept else {}
        self._read_as = dict(zip(columns["concept"], columns["read_as"]))

    def sentence(self, link: Link) -> Markup:
        """It claims a cause only where the direction is settled."""
        cause, effect = self._higher(link.cause), self._outcome(link.effect)
        sign = {"positive": 0, "negative": 1}.get(link.arrow.status, 2)
        if link.arrow.kind == "undecided":
            verb = ("rise and fall together", "move in opposite ways", "are linked")[sign]
            return html(t"{self._outcome(link.cause)} and {effect} {verb}.")
        if sign == 2:
            return html(t"{bold(link.cause)} affects {bold(link.effect)}{link.when}.")
        return html(t"{cause} {('raises', 'lowers')[sign]} {effect}{link.when}.")

    def size(self, link: Link) -> Markup:
        """A block of slopes is told level by level, or not at all: its norm is no slope."""
        ends = link.cause, link.effect
        if not link.is_edge or not set(ends) <= self._bins.keys():
            return Markup()
        if self._wide & {*ends}:
            return self._by_level(link)
        if not all(self._read_as.get(end) in ("numeric", "ordered", "categorical") for end in ends):
            return Markup("no one size: it has several columns")
        error = None if link.arrow.kind == "lagged" else fitted_line(self._result, *ends)[1]
        change, bins = (
            self._change(link.effect, link.row.coefficient, error),
            self._bins[link.cause],
        )
        if levels := self._two_levels(link.cause):
            return html(t"{levels[1]} against {levels[0]}: {change}")
        return html(t"per {'second' if bins.is_date else self._unit(link.cause)}: {change}")

    def _by_level(self, link: Link) -> Markup:
        assert self._kept is not None
        is_now = link.arrow.kind != "lagged"
        if not (found := level_effects(self._kept, link.cause, link.effect) if is_now else []):
            return Markup("no one size: there are several levels or columns")
        (first, _, _), *rest = found
        parts = [f"{level} {self._change(link.effect, *sizes)}" for level, *sizes in rest]
        return html(t"against {first}: {joined(parts)}")

    def _change(self, effect: Hashable, slope: float, error: float | None) -> str:
        """A chance changes by percentage points."""
        scale, unit = 1, " steps" * (self._unit(effect) == "step")
        if levels := self._two_levels(effect):
            scale, unit = 100, f" points in the chance of {levels[1]}"
        elif self._bins[effect].is_date:
            unit = " seconds"
        text = number(scale * slope, "+") + unit
        if error is None or not isfinite(error):
            return text
        low, high = (scale * (slope + way * Z_95 * error) for way in (-1, 1))
        return f"{text} ({span(low, high)})"

    def _unit(self, concept: Hashable) -> str:
        """Grades that are words are counted in steps."""
        return "step" if any(map(str.isalpha, "".join(self._bins[concept].levels))) else "unit"

    def _two_levels(self, concept: Hashable) -> tuple[str, ...]:
        levels = self._bins[concept].levels if concept in self._bins else ()
        return levels if len(levels) == 2 else ()

    def _higher(self, concept: Hashable) -> Markup:
        if levels := self._two_levels(concept):
            return html(t"{bold(concept)} = {levels[1]}")
        return html(t"Higher {bold(concept)}")

    def _outcome(self, concept: Hashable) -> Markup:
        if self._two_levels(concept):
            return html(t"the chance of {self._higher(concept)}")
        return bold(concept)
