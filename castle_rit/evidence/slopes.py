"""Each edge's slope, from what its effect's mechanism predicts, and their products along paths."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from castle_rit.features.scales import TAIL
from castle_rit.fitting.family import Mechanism
from castle_rit.kernels.arrays import RANKS, VOID
from castle_rit.models.discrete import nearest
from castle_rit.values.blocks import Block
from castle_rit.values.sizes import WORKING_CELLS

# Slopes are averaged over this many rows, each between the nearest of this many quantiles.
SLOPE_ROWS = 500
QUANTILES = 41


def local_slopes(fit: Mechanism, parents: Sequence[int]) -> list[np.ndarray]:
    """For each of these parents: (the child's columns, its columns, rows), in `Block.cells`.

    A category's columns are its levels but the first in sorted order. All fits use the same rows.
    """
    family, design = fit.family, fit.family.design
    rows = np.linspace(0, design.rows - 1, min(SLOPE_ROWS, design.rows)).astype(int)
    versions = design.views[fit.regression.view, family.members]
    usable = ~(design.arrays.aside[versions[:, None], rows] & VOID).any(axis=0)
    usable |= not usable.any()
    conditional = fit.conditional()
    everything = {j: design.blocks[j].cells_of(rows[usable]) for j in family.parents}

    def predicted(parent: int, column: int, cells: np.ndarray, step: int = 1) -> np.ndarray:
        """(columns, tries, rows), with each row of `cells` tried in that column."""
        inputs = {j: np.concatenate([own[::step]] * len(cells)) for j, own in everything.items()}
        inputs[parent].reshape(len(cells), -1, inputs[parent].shape[1])[..., column] = cells
        means = conditional.mean(inputs, len(inputs[parent])).T
        if family.block.kind == "categorical":
            means = means[family.block.sorted_levels[1:]]
        return means.reshape(len(means), len(cells), -1)

    slopes = []
    for j in parents:
        block, parts = design.blocks[j], []
        if block.kind == "categorical":  # hundreds of levels need fewer rows each
            levels = np.array(block.sorted_levels)[:, None]
            base, *others = predicted(j, 0, levels, 1 + (len(levels) - 1) // 10).swapaxes(0, 1)
            parts = [means - base for means in others]
        for c, column in enumerate(everything[j].T if block.kind != "categorical" else ()):
            # Normal scores turn vertical at a bounded column's ends, so its tails are left out.
            low, high = neighbours(column, TAIL * (fit.regression.view == RANKS))
            means = predicted(j, c, np.array([low, high]))
            parts.append((means[:, 1] - means[:, 0]) / np.where(high > low, high - low, np.inf))
        found = np.stack(parts, axis=1)
        slopes.append(found.mean(axis=2, keepdims=True))
        if found.shape[2] == usable.sum():
            slopes[-1] = slopes[-1].repeat(len(rows), axis=2)
            slopes[-1][..., usable] = found
    return slopes


def neighbours(column: np.ndarray, ends: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the quantiles on either side of it, between which its slope is taken.

    Rows in the share `ends` of either tail take the slope beside it, if two values lie between.
    """
    places = (np.linspace(ends, 1 - ends, QUANTILES) * (len(column) - 1)).round().astype(int)
    knots = np.sort(column)[places]
    knots = knots[np.diff(knots, prepend=-np.inf) > 1e-6 * np.ptp(knots)]  # apart from rounding
    if ends and len(knots) < 2:
        return neighbours(column)
    at = nearest(knots, column)
    return knots[np.maximum(at - 1, 0)], knots[np.minimum(at + 1, len(knots) - 1)]


def in_units(slopes: np.ndarray, cause: Block, effect: Block) -> float:
    """Of (effect's columns, cause's): signed between two numbers or two levels, else the norm."""
    with np.errstate(over="ignore"):
        values = (slopes * _units(effect)[:, None] / _units(cause)).ravel()
    return float(values[0] if len(values) == 1 else np.hypot.reduce(values))


def total_slopes(
    blocks: Sequence[Block], order: Sequence[int], local: Mapping[tuple[int, int], np.ndarray]
) -> np.ndarray:
    """(cause, effect): the mean over rows of the sum over paths, by the chain rule."""
    firsts = np.cumsum([0, *(len(_units(block)) for block in blocks)])
    spans, size = [slice(*ends) for ends in pairwise(firsts)], int(firsts[-1])
    count = int(np.clip(WORKING_CELLS // 2 // size**2, 1, min(SLOPE_ROWS, len(blocks[0].values))))
    paths, rank = np.zeros((size, size, count)), np.argsort(order)
    paths[range(size), range(size)] = 1
    owners = np.repeat(np.arange(len(blocks)), np.diff(firsts))
    reached = owners == owners[:, None]
    for cause, effect in sorted(local, key=lambda edge: rank[edge[1]]):
        slopes = local[cause, effect]
        if slopes.shape[2] > 1:  # a sample of the rows, moved to have the mean of all
            some = slopes[..., np.linspace(0, slopes.shape[2] - 1, count).astype(int)]
            slopes = some + (slopes.mean(axis=2) - some.mean(axis=2))[..., None]
        reached[spans[effect]] |= (sources := reached[firsts[cause]])
        paths[spans[effect], sources] += np.einsum(
            "ecr,car->ear",
            np.broadcast_to(slopes, (*slopes.shape[:2], count)),
            paths[spans[cause], sources],
        )
    units, one_column = np.concatenate([_units(block) for block in blocks]), np.diff(firsts) == 1
    with np.errstate(over="ignore", invalid="ignore"):
        means = (paths.mean(axis=2) - np.eye(size)).T * units / units[:, None]
    norms = np.hypot.reduceat(np.hypot.reduceat(means, firsts[:-1]), firsts[:-1], axis=1)
    return np.where(
        one_column & one_column[:, None], means[np.ix_(firsts[:-1], firsts[:-1])], abs(norms)
    )


def _units(block: Block) -> np.ndarray:
    return np.ones(len(block.levels) - 1) if block.kind == "categorical" else block.units
