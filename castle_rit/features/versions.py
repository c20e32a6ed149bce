"""Each concept's versions: the concept on each of its scales, as features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from castle_rit.features.axes import Axis
from castle_rit.features.scales import scales_of
from castle_rit.kernels.arrays import DISCRETE, NORMAL, RANKS, SHAPED, VIEWS
from castle_rit.values.blocks import Block

# The curves of one column (half as many on ranks), of a whole vector, and of all the concepts. The
# last keeps the Gram matrix near 0.5 GB.
CURVES_PER_COLUMN = 8
CURVES_PER_CONCEPT = 18
ALL_CURVES = 6000
# If two rows share a value this often, as among 33 equally common ones, a column is also tried as
# steps; and if this often, as among 7, its noise is too lopsided to be taken as additive at all.
COARSE = 0.03
STEPPED = 0.15


@dataclass(frozen=True, eq=False)
class Version:
    concept: int
    form: int
    axes: tuple[Axis, ...] = ()
    """One for each numeric column."""
    levels: int = 0
    """Of a category, or of the states that a column's cells are in."""
    own_curves: int = 0
    """How many of `Block.curves` stand in for the axis's."""

    @property
    def width(self) -> int:
        return len(self.axes) or self.levels - 1

    @property
    def size(self) -> int:
        return self.own_curves + self.width * (
            1 + max((len(axis.curves) for axis in self.axes), default=0)
        )

    @property
    def unfenced(self) -> tuple[Axis, ...]:
        """Its axes as an effect's, on which every value has a place."""
        return tuple(axis.unfenced(False) for axis in self.axes)

    @property
    def scale(self) -> str:
        return ", ".join(sorted({axis.scale.name for axis in self.axes} - {""}))


def versions_of(blocks: Sequence[Block]) -> list[list[Version]]:
    """Each concept's version in each of `VIEWS`. A view that changes nothing repeats an object."""
    columns = sum(block.width for block in blocks if block.kind != "categorical")
    curves = min(CURVES_PER_COLUMN, ALL_CURVES // max(columns, 1))
    return [_versions(j, block, curves) for j, block in enumerate(blocks)]


def is_stepped(given: Version) -> bool:
    """Whether a number has so many ties that it may be a smooth one cut into steps."""
    (axis,) = given.axes
    return axis.ties > COARSE or bool(axis.scale.atoms)


def _versions(concept: int, block: Block, curves: int) -> list[Version]:
    if block.kind == "categorical":
        return [Version(concept, DISCRETE, levels=len(block.levels))] * len(VIEWS)
    few = block.kind == "ordered"
    saturated = few and curves == CURVES_PER_COLUMN
    curves = min(curves, CURVES_PER_CONCEPT // block.width)
    columns = [np.unique(column, return_counts=True) for column in block.cells.T]
    held = () if block.held is None else tuple(np.unique(block.cells[block.held]))
    columns[0][1][np.isin(columns[0][0], held)] = 1  # a value that an experiment set is no atom
    scales = [scales_of(values, counts, few, held) for values, counts in columns]
    versions: list[Version] = []
    for view in VIEWS:
        if view and (block.kind == "flags" or all(s[view] is s[view - 1] for s in scales)):
            versions.append(versions[-1])
            continue
        count = curves // 2 * (curves == CURVES_PER_COLUMN) if view == RANKS else curves
        own = min(count, block.curves.shape[1]) if block.curves is not None and not view else 0
        count *= block.curves is None or (view > 0)
        axes = tuple(Axis(s[view], *column, count, saturated) for s, column in zip(scales, columns))
        form = SHAPED if block.has_density else NORMAL
        if block.kind == "flags":
            form = DISCRETE
        elif block.is_scalar:
            stepped = is_stepped(versions[0]) if view == RANKS else axes[0].ties > STEPPED
            form = DISCRETE if stepped else form
        versions.append(Version(concept, form, axes, own_curves=own))
    return versions
