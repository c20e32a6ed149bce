"""Takes each subject's own level out of the concepts that vary within a subject."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from castle_rit._runtime.notices import DataWarning, warn
from castle_rit.mechanisms.axes import Axis
from castle_rit.mechanisms.charges import base_charge_for, edge_charge
from castle_rit.mechanisms.scales import GIVEN, scales_of
from castle_rit.mechanisms.versions import CURVES_PER_COLUMN
from castle_rit.rows.panels import drawn_levels
from castle_rit.values.blocks import Block, complete_mask, standardise
from castle_rit.values.series import group_means, group_sums, left_by, likeness

# A concept whose rows are this alike within a subject describes the subject, as sex does.
TRAIT = 0.97
# Below this likeness, a category keeps its labels, and runs that were only noticed their levels.
SLIGHT = 0.1
# With this many rows a subject, its mean is near enough to constant to be left in a category.
MANY_ROWS = 15
# If more than this share of the rows are their subject's only one, centring would leave too few.
ALONE = 0.6


class Centred(NamedTuple):
    copies: list[list[Block]]
    """For each concept, its block at each row of the windows."""
    traits: np.ndarray
    switching: np.ndarray
    """The concepts that change at most once in each subject, as a treatment that starts and stays.
    Their past is all but their present, and would take its edges."""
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
    alone = (sizes[subjects] == 1).mean() > ALONE
    if alone and not noticed:
        warn(
            "Most rows are their subject's only one, so subjects' own levels are left in, and may "
            "make edges. Repeated rows count for less.",
            DataWarning,
        )
    kept = traits | alone | (noticed and (alike[~traits] > 2 * SLIGHT).sum() < 2)
    kept |= [bool(b.levels) and a < SLIGHT and usual > MANY_ROWS for b, a in zip(blocks, alike)]
    by_trait = [group_means(blocks[j].values, subjects)[sizes > 0] for j in traits.nonzero()[0]]
    varying = {j: _as_numbers(block) for j, block in enumerate(blocks) if not kept[j]}
    switching = ~traits & [_switches_once(block, subjects, windows[0]) for block in blocks]
    # No autoregression describes a switch, so all the columns then lose their levels alike.
    is_dynamic = len(windows) > 1 and varying and not switching.any()
    drawn = _drawn(varying, subjects, windows) if is_dynamic else {}
    copies = [[b.take(rows) for rows in windows] if k else [] for b, k in zip(blocks, kept)]
    for j, block in varying.items():
        seen = _seen(block)
        counts, overall = group_sums(seen, subjects), block.cells.mean(axis=0, where=seen)
        means = np.where(counts, group_sums(block.cells * seen, subjects) / counts.clip(1), overall)
        own = np.zeros(means.shape)
        own[sizes > 0] = _left_by_traits(means[sizes > 0], by_trait)
        within = (((block.cells - means[subjects]) * seen) ** 2).sum(axis=0)
        within /= (counts - 1).clip(0).sum(axis=0).clip(1)
        inflation[j] = max(1.0, (usual * own[sizes > 0].var(axis=0) / (within + 1e-30)).max())
        copies[j] = _copies(block, subjects, windows, means - own, drawn.get(j))
    return Centred(copies, traits, switching, inflation)


def _switches_once(block: Block, subjects: np.ndarray, ordered: np.ndarray) -> bool:
    if not block.levels:
        return False
    rows = ordered[complete_mask([block])[ordered]]
    switches = (np.diff(block.values[rows, 0]) != 0) & (np.diff(subjects[rows]) == 0)
    return bool(np.bincount(subjects[rows[1:]], switches).max(initial=0) <= 1)


def _seen(block: Block) -> np.ndarray:
    return np.ones(block.raw.shape, bool) if block.gaps is None else ~block.gaps


def _drawn(
    blocks: dict[int, Block], subjects: np.ndarray, windows: np.ndarray
) -> dict[int, np.ndarray]:
    cells, seen = (
        np.hstack(parts) for parts in zip(*((b.cells, _seen(b)) for b in blocks.values()))
    )
    ends = np.cumsum([block.raw.shape[1] for block in blocks.values()])
    return dict(zip(blocks, np.split(drawn_levels(cells, seen, subjects, windows), ends, axis=1)))


def _copies(
    block: Block,
    subjects: np.ndarray,
    windows: np.ndarray,
    kept: np.ndarray,
    drawn: np.ndarray | None,
) -> list[Block]:
    """`kept` is what stays of each subject's level. With lags, the levels have been `drawn`."""
    seen = _seen(block)
    if drawn is None:
        cells, gaps = _less_levels(block.cells, seen, subjects, windows)
    else:
        cells, gaps = ((block.cells - drawn[subjects]) * seen)[windows], ~seen[windows]
    copies = [
        replace(
            block.take(rows).with_cells(own + kept[subjects[rows]]),
            gaps=unseen if unseen.any() else None,
        )
        for rows, own, unseen in zip(windows, cells, gaps)
    ]
    if block.kind != "numeric" or not block.has_density:
        return copies
    # An effect bends with the cause as it was recorded, so the curves lose their levels apart.
    values, counts = np.unique(block.cells, return_counts=True)
    axis = Axis(scales_of(values, counts, False)[GIVEN], values, counts, CURVES_PER_COLUMN, False)
    curves = axis.curves[:, axis.encode(block.cells[:, 0])[1]].T
    if not curves.size:
        return copies
    within = _less_levels(curves, seen, subjects, windows)[0]
    bent = [
        np.linalg.qr(left_by(copy.values, own))[0] * np.sqrt(len(own))
        for copy, own in zip(copies, within)
    ]
    return [replace(copy, curves=own) for copy, own in zip(copies, bent)]


def _less_levels(
    columns: np.ndarray, seen: np.ndarray, subjects: np.ndarray, windows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(window's rows, rows, columns), with 0 in the gaps; and those gaps.

    A window's own rows get the weight at which taking one level from all of them leaves independent
    rows uncorrelated. The plain mean would link each row to its past.
    """
    columns, whose = columns * seen, subjects[windows[0]]
    totals, counts = group_sums(columns, subjects)[whose], group_sums(seen, subjects)[whose]
    near, inside = columns[windows].sum(axis=0), seen[windows].sum(axis=0)
    outside = counts - inside
    weight = 1 - np.sqrt(outside / counts.clip(1))
    level = weight * near / inside.clip(1) + (1 - weight) * (totals - near) / outside.clip(1)
    gaps = ~seen[windows] | (outside == 0)
    return (columns[windows] - level) * ~gaps, gaps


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
        raw = block.indicators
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
    base_charge, left = base_charge_for(n, len(traits), 0.5), means - means.mean(axis=0)
    for trait in traits:
        if chosen.shape[1] + trait.shape[1] < n / 2:
            other = left_by(wider := np.hstack([chosen, trait]), means)
            gain = (
                (n - wider.shape[1])
                / 2
                * np.log((left.var(axis=0) + 1e-30) / (other.var(axis=0) + 1e-30)).sum()
            )
            if gain > edge_charge(base_charge, trait.shape[1] * means.shape[1], 1.0):
                chosen, left = wider, other
    return left
