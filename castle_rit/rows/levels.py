"""Takes each subject's own level out of the concepts that vary within a subject."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from castle_rit.mechanisms.charges import edge_charge, single_charge
from castle_rit.values.blocks import Block, standardise
from castle_rit.values.series import group_means, group_sums, left_by, likeness

# A concept whose rows are this alike within a subject describes the subject, as sex does.
TRAIT = 0.97
# Below this likeness, a category keeps its labels, and runs that were only noticed their levels.
SLIGHT = 0.1
# With this many rows a subject, its mean is near enough to constant to be left in a category.
MANY_ROWS = 15


class Centred(NamedTuple):
    copies: list[list[Block]]
    """For each concept, its block at each row of the windows."""
    traits: np.ndarray
    inflation: np.ndarray
    """By concept: how much less its rows say about a trait than as many independent ones would."""


def centred(
    blocks: Sequence[Block], subjects: np.ndarray, windows: np.ndarray, noticed: bool
) -> Centred:
    """What the subjects' traits explain of a level stays in, so that their edges can be found."""
    blocks = [_shared_in_subjects(block, subjects) for block in blocks]
    alike = np.array([likeness(block.values, subjects).max() for block in blocks])
    traits, sizes = alike > TRAIT, np.bincount(subjects)
    usual, inflation = sizes @ sizes / len(subjects), np.ones(len(blocks))
    pointless = (sizes[subjects] == 1).mean() > 0.25 or (
        noticed and (alike[~traits] > 2 * SLIGHT).sum() < 2
    )
    by_trait = [
        group_means(block.values, subjects)[sizes > 0]
        for block in np.compress(traits, np.array(blocks))
    ]
    copies = []
    for j, block in enumerate(blocks):
        if traits[j] or pointless or (block.levels and alike[j] < SLIGHT and usual > MANY_ROWS):
            copies.append([block.take(rows) for rows in windows])
            continue
        block = _as_numbers(block)
        seen = np.ones(block.raw.shape, bool) if block.gaps is None else ~block.gaps
        cells = block.cells * seen
        totals, counts = group_sums(cells, subjects), group_sums(seen, subjects)
        means = np.where(counts > 0, totals, cells.sum(axis=0) / seen.sum(axis=0)) / counts.clip(1)
        own = np.zeros(means.shape)
        own[sizes > 0] = _left_by_traits(means[sizes > 0], by_trait)
        whose, inside = subjects[windows[0]], seen[windows].sum(axis=0)
        # The window's own rows get the weight at which taking one level from all of them leaves
        # independent rows uncorrelated. The plain mean would link each to its past.
        near, outside = cells[windows].sum(axis=0), counts[whose] - inside
        weight = 1 - np.sqrt(outside / counts[whose].clip(1))
        level = weight * near / inside.clip(1) + (1 - weight) * (
            totals[whose] - near
        ) / outside.clip(1)
        level -= (means - own)[whose]
        lacking = [~seen[rows] | (outside == 0) for rows in windows]
        copies.append(
            [
                replace(
                    block.take(rows).with_cells(
                        np.where(gaps, (means - own)[whose], cells[rows] - level)
                    ),
                    gaps=gaps if gaps.any() else None,
                )
                for rows, gaps in zip(windows, lacking)
            ]
        )
        within = (((cells - means[subjects]) * seen) ** 2).sum(axis=0) / (
            seen.sum(axis=0) - (counts > 0).sum(axis=0)
        ).clip(1)
        inflation[j] = max(1.0, (usual * own[sizes > 0].var(axis=0) / (within + 1e-30)).max())
    return Centred(copies, traits, inflation)


def _shared_in_subjects(block: Block, subjects: np.ndarray) -> Block:
    """A trait that was written in only some of a subject's rows is copied to the others."""
    if block.gaps is None:
        return block
    seen = np.flatnonzero(~block.gaps.any(axis=1))
    if (
        len(seen) == len(np.unique(subjects[seen]))
        or likeness(block.values[seen], subjects[seen]).min() > TRAIT
    ):
        rows = np.full(subjects.max() + 1, -1)
        rows[subjects[seen]] = seen
        return block.take(np.where(rows[subjects] < 0, np.arange(len(subjects)), rows[subjects]))
    return block


def _as_numbers(block: Block) -> Block:
    """A category as its indicators: of the later level in sorted order, if it has two."""
    raw, gaps = block.raw, block.gaps
    if block.kind == "categorical":
        raw = 1.0 * (block.values > block.values.min(axis=0))
        raw = 1 - raw if block.sorted_levels == [1, 0] else raw
        gaps = None if gaps is None else gaps.repeat(block.width, axis=1)
    shaped = block.has_density and not block.levels
    return Block(
        block.name,
        "vector" if block.width > 1 else "numeric",
        standardise(raw),
        block.labels,
        raw,
        block.labels,
        has_density=shaped,
        gaps=gaps,
    )


def _left_by_traits(means: np.ndarray, traits: list[np.ndarray]) -> np.ndarray:
    """The subjects' means, less what those traits explain that pay for an edge among subjects."""
    n, chosen = len(means), np.zeros((len(means), 0))
    single, left = single_charge(n, len(traits), 0.5), means - means.mean(axis=0)
    for trait in traits:
        if chosen.shape[1] + trait.shape[1] < n / 2:
            other = left_by(wider := np.hstack([chosen, trait]), means)
            gain = (
                (n - wider.shape[1])
                / 2
                * np.log((left.var(axis=0) + 1e-30) / (other.var(axis=0) + 1e-30)).sum()
            )
            if gain > edge_charge(single, trait.shape[1] * means.shape[1], 1.0):
                chosen, left = wider, other
    return left
