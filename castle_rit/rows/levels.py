"""Takes each subject's own level out of the concepts that vary within a subject."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from castle_rit._runtime.notices import DataWarning, warn
from castle_rit.features.axes import Axis
from castle_rit.features.scales import scales_of
from castle_rit.features.versions import CURVES_PER_COLUMN
from castle_rit.kernels.arrays import GIVEN
from castle_rit.rows.panels import drawn_levels
from castle_rit.rows.traits import left_by_traits, trait_weight
from castle_rit.values.blocks import Block, complete_mask, standardise
from castle_rit.values.series import group_means, group_sums, has_levels, left_by, usual_length
from castle_rit.values.structure import Structure

# With this many rows a subject, its mean is near enough to constant to be left in a category.
MANY_ROWS = 15
# If more than this share of the rows are their subject's only one, centring would leave too few.
MOSTLY_ALONE = 0.6


def centred(
    blocks: Sequence[Block],
    subjects: np.ndarray,
    windows: np.ndarray,
    traits: np.ndarray,
    is_dynamic: bool,
) -> tuple[list[list[Block]], np.ndarray]:
    """Each concept's block at each row of the windows; and by pair, how many rows are worth one.

    What the subjects' traits, which have these weights, explain of a level stays in, so that their
    edges can be found. If `is_dynamic`, levels are told from the rows' past by an autoregression.
    """
    sizes, inflation = np.bincount(subjects), np.ones((len(blocks),) * 2)
    usual, kept = sizes @ sizes / len(subjects), traits == 1
    if mostly_alone(subjects):
        kept[:] = True
        warn(
            "Most rows are their subject's only one, so subjects' own levels are left in, and may "
            "make edges. Repeated rows count for less.",
            DataWarning,
        )
    if usual > MANY_ROWS:
        kept |= [bool(b.levels) and not has_levels(b.values, subjects) for b in blocks]
    by_trait = [
        (group_means(blocks[j].values, subjects)[sizes > 0], traits[j])
        for j in traits.nonzero()[0].tolist()
    ]
    varying = {j: as_numbers(block) for j, block in enumerate(blocks) if not kept[j]}
    drawn = _drawn(varying, subjects, windows) if is_dynamic and varying else {}
    copies = [[b.take(rows) for rows in windows] if k else [] for b, k in zip(blocks, kept)]
    for j, block in varying.items():
        seen = seen_cells(block)
        counts, overall = group_sums(seen, subjects), block.cells.mean(axis=0, where=seen)
        means = np.where(counts, group_sums(block.cells * seen, subjects) / counts.clip(1), overall)
        own = np.zeros(means.shape)
        own[sizes > 0] = (1 - traits[j]) * left_by_traits(
            means[sizes > 0], by_trait * (not traits[j])
        )
        within = (((block.cells - means[subjects]) * seen) ** 2).sum(axis=0)
        within /= (counts - 1).clip(0).sum(axis=0).clip(1)
        factor = (usual * own[sizes > 0].var(axis=0) / (within + 1e-30)).max()
        inflation[j] += traits**2 * max(factor - 1, 0)
        copies[j] = _copies(block, subjects, windows, means - own, drawn.get(j))
    if drawn:  # a short series leaves its level in doubt, and with that each slope
        length = usual_length(subjects[windows[0]])
        inflation *= np.where(np.eye(len(blocks)), 1, (length + 1) / max(length - 1, 1))
    return copies, np.maximum(inflation, inflation.T)


def mostly_alone(subjects: np.ndarray) -> bool:
    return bool((np.bincount(subjects)[subjects] == 1).mean() > MOSTLY_ALONE)


def switches_once(block: Block, structure: Structure) -> bool:
    """Whether it changes at most once in each subject, as a treatment that starts and stays."""
    subjects, steps = structure.subjects, structure.steps
    if not block.levels or subjects is None or steps is None:
        return False
    rows = np.argsort(steps)
    rows = rows[complete_mask([block])[rows]]
    switches = (np.diff(block.cells[rows, 0]) != 0) & (np.diff(subjects[rows]) == 0)
    return bool(np.bincount(subjects[rows[1:]], switches).max(initial=0) <= 1)


def seen_cells(block: Block) -> np.ndarray:
    return np.ones(block.raw.shape, bool) if block.gaps is None else ~block.gaps


def recorded_curves(block: Block) -> np.ndarray | None:
    """(rows, curves). An effect bends with the cause as it was recorded, so a number's curves are
    taken before it loses a level, and lose their own."""
    if block.curves is not None or block.kind != "numeric" or not block.has_density:
        return block.curves
    values, counts = np.unique(block.cells, return_counts=True)
    axis = Axis(scales_of(values, counts, False)[GIVEN], values, counts, CURVES_PER_COLUMN, False)
    return axis.curves[:, axis.encode(block.cells[:, 0])[1]].T if len(axis.curves) else None


def _drawn(
    blocks: dict[int, Block], subjects: np.ndarray, windows: np.ndarray
) -> dict[int, np.ndarray]:
    cells, seen = (
        np.hstack(parts) for parts in zip(*((b.cells, seen_cells(b)) for b in blocks.values()))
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
    seen = seen_cells(block)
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
    if (curves := recorded_curves(block)) is None:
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


def shared_in_subjects(block: Block, subjects: np.ndarray) -> Block:
    """A trait that was written in only some of a subject's rows is copied to the others."""
    if block.gaps is None or trait_weight(block, subjects) < 1:
        return block
    seen, rows = complete_mask([block]), np.full(subjects.max() + 1, -1)
    rows[subjects[seen]] = np.flatnonzero(seen)
    return block.take(np.where(seen | (rows[subjects] < 0), range(len(seen)), rows[subjects]))


def as_numbers(block: Block) -> Block:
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
        curves=block.curves,
    )
