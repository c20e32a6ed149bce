"""The cause as features, and the comparisons between its values that answer a question."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from castle_rit._runtime.notices import listing
from castle_rit.evidence.slopes import neighbours
from castle_rit.inputs.limits import check_limit
from castle_rit.inputs.text import tidied
from castle_rit.values.blocks import Block

# A dose's curve is a cubic spline with knots at these quantiles, and is reported at those.
KNOTS = np.linspace(0, 1, 7)
REPORTED = np.linspace(0.05, 0.95, 10)
# At most this many levels are compared at once, in at most as many subgroups.
MAX_COMPARED = 50


class Contrast(NamedTuple):
    """Two levels' codes or two doses. For a mean slope, two doses for each row."""

    control: np.ndarray | float
    treated: np.ndarray | float
    run: np.ndarray | float = 1.0
    """What the difference is divided by."""
    labels: tuple | None = None
    """The two as the user calls them. A slope has none."""


@dataclass(frozen=True, eq=False)
class Treatment:
    values: np.ndarray
    """Each row's code or dose."""
    comparisons: Sequence[Contrast]
    levels: int = 0
    """0 for a dose."""

    @classmethod
    def of_levels(
        cls, block: Block, rows: np.ndarray, contrast: tuple | None, order: list[int]
    ) -> Treatment:
        """Each level against the first in `order`, or the one contrast."""
        assert block.codes is not None
        compared = order if contrast is None else [_named(block, level) for level in contrast]
        cure = "Name two in contrast=, or merge them."
        check_limit(len(compared), MAX_COMPARED, f"levels in {block.name!r}", cure)
        # Past the limit, the levels that are not compared go together.
        places = np.argsort(list(dict.fromkeys([*compared, *order])))
        places = places.clip(0, 2 if len(order) > MAX_COMPARED else None)
        control, *others = (labels_of(block)[code] for code in compared)
        comparisons = [Contrast(0, k, labels=(control, one)) for k, one in enumerate(others, 1)]
        return cls(places[block.codes[rows]], comparisons, int(places.max()) + 1)

    @classmethod
    def of_doses(
        cls,
        block: Block,
        rows: np.ndarray,
        is_seen: np.ndarray,
        contrast: tuple | None,
        with_curve: bool,
    ) -> Treatment:
        """The mean slope, and then doses against the median one; or the one contrast.

        The curve's doses are recorded ones, so that each filling of the gaps has the same.
        """
        doses, (unit,) = block.cells[rows, 0], block.units.tolist()
        if not np.ptp(doses):
            raise ValueError(f"{block.name!r} has one value in the rows that can be used.")
        if contrast is not None:
            if not all(isinstance(dose, Real) and np.isfinite(float(dose)) for dose in contrast):
                raise ValueError(f"contrast needs two numbers for {block.name!r}, not {contrast}.")
            return cls(doses, [Contrast(contrast[0] / unit, contrast[1] / unit, labels=contrast)])
        low, high = neighbours(doses)
        seen = doses[is_seen]
        middle = float(np.quantile(seen, 0.5, method="nearest"))
        points = np.quantile(np.unique(seen), REPORTED, method="nearest")
        points = sorted({middle, *(seen if block.levels else points).tolist()}) * with_curve
        curve = [Contrast(middle, at, labels=(middle * unit, at * unit)) for at in points]
        return cls(doses, [Contrast(low, high, (high - low) * unit), *curve])

    def line(self, at: np.ndarray | float) -> np.ndarray:
        """(rows, columns): the indicators of the levels but the first, or the standardised dose."""
        at = np.broadcast_to(at, self.values.shape)[:, None]
        if self.levels:
            return 1.0 * (at == np.arange(1, self.levels))
        return (at - self.values.mean()) / self.values.std()

    def curves(self, at: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """A dose's square, and its splines. Beyond the doses that were seen, they stay level."""
        if self.levels:
            return np.zeros((len(self.values), 0)), np.zeros((len(self.values), 0))
        at = np.broadcast_to(at, self.values.shape).clip(self._knots[0], self._knots[-1])
        return self.line(at) ** 2, BSpline.design_matrix(at, self._knots, 3).toarray()

    @cached_property
    def _knots(self) -> np.ndarray:
        return np.pad(np.unique(np.quantile(self.values, KNOTS)), 3, "edge")


def labels_of(block: Block) -> list[Hashable]:
    """Each level as the user wrote it."""

    def written(level: Hashable) -> Hashable:
        if not isinstance(level, float):
            return level
        if block.spelling == ("False", "True"):
            return bool(level)
        if block.spelling:
            return block.spelling[int(level)]
        return int(level) if level.is_integer() else level

    return [*map(written, block.levels)]


def code_of(block: Block, level: object) -> int | None:
    """A label matches as it did when the column was read, whatever its spacing or case."""
    labels = labels_of(block)
    if isinstance(level, Hashable) and level in labels:
        return labels.index(level)
    for tidy in tidied, lambda label: tidied(label).casefold():
        if tidy(level) in (tidy_labels := [*map(tidy, labels)]):
            return tidy_labels.index(tidy(level))
    return None


def ordered_codes(block: Block, categories: Sequence) -> list[int]:
    """In the order of the column's own `categories`, and otherwise sorted."""
    codes = [*(code_of(block, level) for level in categories), *block.sorted_levels]
    return [code for code in dict.fromkeys(codes) if code is not None]


def _named(block: Block, level: object) -> int:
    if (code := code_of(block, level)) is None:
        raise ValueError(
            f"contrast names {level!r}, which is no level of {block.name!r}. Its levels are "
            f"{listing(labels_of(block), 20)}."
        )
    return code
