"""`Effect`: how much one concept changes another."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import nan

import pandas as pd
lazy from matplotlib.axes import Axes

from castle_rit._runtime.notices import listing
from castle_rit.effects.question import figure
from castle_rit.effects.sensitivity import Sensitivity
from castle_rit.values.stored import State, Stored
lazy from castle_rit.plotting.effect_plot import draw_effect

COLUMNS = ["estimate", "low", "high", "standard_error", "overlap"]


@dataclass(frozen=True, repr=False)
class Effect(Stored):
    """The answer to one question on a cause and an effect. docs/effects.md has the method.

    Attributes
    ----------
    cause, effect
    question : str
        What is compared with what, among whom, and with what held fixed.
    contrast : (control, treated) or None
        What `estimate` compares. None for the mean slope of a dose.
    estimate, standard_error : float
        Under the likeliest graph. For a yes/no effect, a change in its chance.
    interval : (float, float)
        At `level`. It covers each reading of the graph. A hidden cause leaves it with no ends.
    table : DataFrame
        `estimate`, `low`, `high`, `standard_error` and `overlap` for each level against the
        control, for each subgroup, or for doses against the median one.
    rows : int
    overlap : float
        The share of the rows asked about for which the estimate is no extrapolation.
    sensitivity : Sensitivity or None
        To a hidden confounder. It prints as a sentence.
    adjusted_for : tuple
    notes : tuple of str

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, estimate_effect
    >>> estimate_effect(NotearsRIT(), datasets.simulate_lawn()[0], "wet", "slips").adjusted_for
    ('rain', 'sprinkler')
    """

    cause: Hashable
    effect: Hashable
    estimate: float
    interval: tuple[float, float]
    adjusted_for: tuple[Hashable, ...]
    notes: tuple[str, ...]
    question: str
    contrast: tuple | None
    standard_error: float
    level: float
    rows: int
    overlap: float
    sensitivity: Sensitivity | None
    table: pd.DataFrame = field(compare=False)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw `table`: a dose's curve, or an interval for each level or subgroup.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, estimate_effect
        >>> effect = estimate_effect(NotearsRIT(), datasets.simulate_lawn()[0], "wet", "slips")
        >>> effect.plot().get_xlabel()
        'wet'
        """

        title = self.question
        if self.table.index.names[0] == self.cause and len(self.table) > 1:
            control = self.contrast[0] if self.contrast else "its median"
            title = f"Effect of {self.cause} on {self.effect}, against {control}"
        return draw_effect(self.table, title, str(self.effect), self._is_curve, ax)

    def __repr__(self) -> str:
        (low, high), level = self.interval, f"{100 * self.level:g}% interval " * (self.level > 0)
        lines = [
            f"{self.question}: {figure(self.estimate)} ({level}{figure(low)} to {figure(high)})"
        ]
        if len(self.table) > 1 and not self._is_curve:
            lines.append(self.table[COLUMNS[:3]].to_string(float_format=figure))
        lines.append(f"Adjusted for {listing(self.adjusted_for, 20) or 'nothing'}.")
        return "\n".join([*lines, *[str(self.sensitivity)] * bool(self.sensitivity), *self.notes])

    @property
    def _is_curve(self) -> bool:
        return self.contrast is None and self.table.index.name == self.cause and len(self.table) > 1

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target != 3:
            return state
        row, index = (
            [state["estimate"], *state["interval"], nan, nan],
            pd.Index([""], name=state["cause"]),
        )
        return state | {
            "question": f"Effect of {state['cause']} on {state['effect']}",
            "table": pd.DataFrame([row], index, COLUMNS),
            "rows": 0,
            **dict.fromkeys(["contrast", "sensitivity"]),
            **dict.fromkeys(["standard_error", "level", "overlap"], nan),
        }
