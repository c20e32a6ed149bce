"""`Question`: what is compared with what, among whom, and with what held fixed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from castle_rit._runtime.notices import listing

AMONG = {
    "all": "all {rows:,} rows",
    "treated": "the rows with {cause} = {treated}",
    "untreated": "the rows with {cause} = {control}",
    "overlap": "the rows that could have had either",
}


@dataclass(frozen=True)
class Question:
    """The arguments of `estimate_effect`. A concept is its position among the table's blocks."""

    names: Sequence[Hashable]
    """Of the blocks, and then of the environment."""
    cause: int
    effect: int
    contrast: tuple | None
    among: str
    by: int | None
    holding: tuple[int, ...]
    lag: int
    weights: Hashable
    categories: dict[int, list]
    """The levels of each `Categorical`, in its own order."""

    def quoted(self, *concepts: int) -> str:
        return listing(self.names[j] for j in concepts)

    def words(self, contrast: tuple | None, event: Hashable, rows: int) -> str:
        """`contrast` is the one that was taken, and `event` the level whose chance is meant."""
        (control, treated), cause = map(shown, contrast or ("", "")), self.names[self.cause]
        cause = (
            f"{cause} = {treated} against {control}" if contrast else f"one more unit of {cause}"
        )
        effect = self.names[self.effect]
        effect = effect if event is None else f"the chance of {effect} = {shown(event)}"
        parts = [f"Effect of {cause} on {effect}"]
        parts += [f"{self.lag} step{'s' * (self.lag > 1)} later"] * bool(self.lag)
        parts += [f"with {self.quoted(*self.holding)} held fixed"] * bool(self.holding)
        parts += [
            "among "
            + AMONG[self.among].format(
                cause=self.names[self.cause], rows=rows, control=control, treated=treated
            )
        ]
        return ", ".join(parts + [f"weighted by {self.weights}"] * (self.weights is not None))


def shown(level: object) -> str:
    return figure(level, 6) if isinstance(level, float) else str(level)


def figure(number: float, digits: int = 4) -> str:
    """To so many significant digits, but 23,620 and not 2.362e+04."""
    text = f"{number:.{digits}g}"
    return f"{number:,.0f}" if "e+" in text and abs(number) < 1e15 else text
