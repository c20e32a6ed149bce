"""The frames that a model answers with. Each carries its notes, and shows them."""

from collections.abc import Iterable
from html import escape
from typing import Self

import pandas as pd
lazy from matplotlib.axes import Axes

from castle_rit._runtime.notices import warn
from castle_rit.results.tables import html_table
from castle_rit.structural.caveats import Caveat
lazy from castle_rit.plotting.cause_plot import draw_causes


class Answer(pd.DataFrame):
    """`notes` says what it rests on. Any part of it is a plain frame."""

    @classmethod
    def noting(
        cls, frame: pd.DataFrame, caveats: Iterable[Caveat], question: str = "", warns: bool = True
    ) -> Self:
        """If it `warns`, each caveat is a warning too, since a summary would not show it."""
        answer, caveats = cls(frame), list(caveats)
        answer.attrs = {"question": question, "notes": tuple(text for text, _ in caveats)}
        for caveat in caveats * warns:
            warn(*caveat)
        return answer

    @property
    def notes(self) -> tuple[str, ...]:
        return self.attrs.get("notes", ())

    def __repr__(self) -> str:
        return "\n".join(
            filter(None, [self.attrs.get("question"), super().__repr__(), *self.notes])
        )

    def _repr_html_(self) -> str:
        lines = filter(None, [self.attrs.get("question"), *self.notes])
        return html_table(self, "<br>".join(map(escape, lines)), index=True)


class RootCauses(Answer):
    def plot(self, *, ax: Axes | None = None) -> Axes:  # type: ignore[override]
        """Draw the first concepts' scores and, beside them, any contributions.

        Parameters
        ----------
        ax : matplotlib Axes, optional
        """
        return draw_causes(self, self.attrs.get("question", ""), ax)
