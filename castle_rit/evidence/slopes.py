"""Each edge's mean slope, from what its effect's mechanism predicts."""

import numpy as np

from castle_rit.mechanisms.arrays import VOID
from castle_rit.mechanisms.family import Mechanism
from castle_rit.values.blocks import Block

# Slopes are averaged over this many rows, each between the nearest of this many quantiles.
ROWS = 1000
KNOTS = 41


def mean_slopes(fit: Mechanism) -> list[float]:
    """For each parent: signed between two numbers or two-level categories, else the block's norm."""
    family, design = fit.family, fit.family.design
    usable = np.ones(design.rows, dtype=bool)
    for version in design.views[fit.regression.view, family.members]:
        usable &= design.arrays.aside[version] != VOID
    rows = np.flatnonzero(usable)
    rows = rows[np.linspace(0, len(rows) - 1, min(ROWS, len(rows))).astype(int)]
    inputs = {j: design.blocks[j].cells_of(rows) for j in family.parents}

    def predicted(parent: int, column: int, cells: np.ndarray) -> np.ndarray:
        moved = inputs[parent].copy()
        moved[:, column] = cells
        means = fit.predict(inputs | {parent: moved})
        if family.block.kind == "categorical":
            return means[_sorted_levels(family.block)[1:]]
        return means * family.block.units[:, None]

    slopes = []
    for j, cells in inputs.items():
        block, parts = design.blocks[j], []
        if block.kind == "categorical":
            first, *others = _sorted_levels(block)
            few = slice(
                None, None, 1 + len(others) // 10
            )  # hundreds of levels need fewer rows each
            inputs, whole = {k: v[few] for k, v in inputs.items()}, inputs
            base = predicted(j, 0, np.array(first))
            parts = [(predicted(j, 0, np.array(level)) - base).mean(axis=1) for level in others]
            inputs = whole
        for c, column in enumerate(cells.T if block.kind != "categorical" else ()):
            knots = np.unique(np.quantile(column, np.linspace(0, 1, KNOTS), method="nearest"))
            at = np.searchsorted(knots[:-1] / 2 + knots[1:] / 2, column)
            low, high = knots[np.maximum(at - 1, 0)], knots[np.minimum(at + 1, len(knots) - 1)]
            rise = (predicted(j, c, high) - predicted(j, c, low)) / np.where(
                high > low, high - low, np.inf
            )
            with np.errstate(over="ignore"):
                parts.append(rise.mean(axis=1) / block.units[c])
        values = np.ravel(parts)
        slopes.append(float(values[0] if len(values) == 1 else np.hypot.reduce(values)))
    return slopes


def _sorted_levels(block: Block) -> list[int]:
    """Numbers by size, False before True, and labels alphabetically."""
    keys = [level if isinstance(level, float) else str(level) for level in block.levels]
    return sorted(range(len(keys)), key=keys.__getitem__)
