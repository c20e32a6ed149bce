"""Takes each period's own shock, which all the subjects of a panel share, out of the concepts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from castle_rit.rows.levels import as_numbers, recorded_curves, seen_cells
from castle_rit.rows.traits import left_by_traits, trait_weight
from castle_rit.values.blocks import Block
from castle_rit.values.series import group_means, has_levels, two_way_levels
from castle_rit.values.structure import Structure

# A column of which the two sets of levels leave less than this share is their sum, as age is.
SUM_OF_LEVELS = 1e-6


def periods_of(structure: Structure) -> np.ndarray | None:
    """Each row's period, in a panel that has two or more. Rows alone in theirs go together."""
    if structure.subjects is None or structure.times is None:
        return None
    _, periods, sizes = np.unique(structure.times, return_inverse=True, return_counts=True)
    periods = np.unique(np.where(sizes[periods] > 1, periods, -1), return_inverse=True)[1]
    return periods if periods.any() else None


def without_shocks(
    blocks: Sequence[Block], structure: Structure, subject_traits: np.ndarray
) -> tuple[Sequence[Block], np.ndarray]:
    """Also returns, by pair, how many rows are worth one independent row.

    What the periods' traits explain of a shock stays in, so that their edges can be found. The
    evidence for those is the periods', and not the rows'.
    """
    periods, subjects = periods_of(structure), structure.subjects
    inflation = np.ones((len(blocks),) * 2)
    if periods is None or subjects is None:
        return blocks, inflation
    within = [b.values - group_means(b.values, subjects)[subjects] for b in blocks]
    has_shocks = [w < 1 and has_levels(own, periods) for own, w in zip(within, subject_traits)]
    if not any(has_shocks):
        return blocks, inflation
    weights, fits = np.array([trait_weight(block, periods) for block in blocks]), {}
    for j, block in enumerate(blocks):
        if weights[j] < 1 and subject_traits[j] < 1 and (has_shocks[j] or not block.levels):
            block = as_numbers(block)
            seen = seen_cells(block)
            levels, shocks = two_way_levels(block.cells, seen, subjects, periods)
            noise = (block.cells - levels[subjects] - shocks[periods]).var(axis=0, where=seen)
            if (noise > SUM_OF_LEVELS * block.cells.var(axis=0)).all():
                fits[j] = block, shocks, noise
            else:
                weights[j] = 1
    traits = [(group_means(within[j], periods), weights[j]) for j in np.flatnonzero(weights)]
    blocks, sizes = list(blocks), np.bincount(periods)
    for j, (block, shocks, noise) in fits.items():
        own = (1 - weights[j]) * left_by_traits(shocks, traits)
        if (curves := recorded_curves(block)) is not None:
            seen = np.broadcast_to(seen_cells(block), curves.shape)
            curves = curves - two_way_levels(curves, seen, subjects, periods)[1][periods]
        blocks[j] = replace(block.with_cells(block.cells - own[periods]), curves=curves)
        inflation[j] += weights**2 * (sizes @ sizes / len(periods) * own.var(axis=0) / noise).max()
    inflation += np.outer(weights, weights) * (sizes @ sizes / len(periods) - 1)
    return blocks, np.maximum(inflation, inflation.T)
