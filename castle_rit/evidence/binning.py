"""Makes the summaries that a result keeps in place of the rows."""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.kernels.arrays import BULK
from castle_rit.rows.sample import Sample
from castle_rit.values.blocks import Block
from castle_rit.values.sizes import FEW_ROWS, LONG_ROWS, WIDE, WORKING_CELLS
from castle_rit.values.summaries import TAIL, Bins, Summaries

# A column has at most this many bins.
MAX_BINS = 12
# Counts are kept for as many pairs as fill a working array: all those of 150 concepts.
PAIRS = WORKING_CELLS // (MAX_BINS + 1) ** 2


def summarised(sample: Sample, design: Design, dag: np.ndarray) -> Summaries:
    d = sample.size
    rows = np.sort(
        np.random.default_rng(0).choice(sample.rows, min(LONG_ROWS, sample.rows), replace=False)
    )
    bins, codes = zip(*(_binned(block, rows) for block in sample.recorded))
    pairs = np.transpose(np.triu_indices(d, 1))
    interest = ((dag | dag.T) + design.arrays.correlations)[tuple(pairs.T)]
    pairs = pairs[np.sort(np.argsort(-interest, kind="stable")[:PAIRS])]
    cells = (
        np.bincount(codes[i] * (MAX_BINS + 1) + codes[j], minlength=(MAX_BINS + 1) ** 2)
        for i, j in pairs.tolist()
    )
    counts = np.fromiter(cells, (np.uint16, (MAX_BINS + 1) ** 2)).reshape(
        -1, MAX_BINS + 1, MAX_BINS + 1
    )
    lines, units = [], []
    for block, version in zip(design.blocks, design.views[BULK]):
        lines.append(design.own(version)[:WIDE])
        deviations = [
            axis.deviation * unit for axis, unit in zip(design.versions[version].axes, block.units)
        ]
        sign = -1.0 if block.sorted_levels == [1, 0] else 1.0
        units += deviations[:WIDE] or [sign] * len(lines[-1])
    owners, at = np.repeat(np.arange(len(lines)), [*map(len, lines)]), np.concatenate(lines)
    return Summaries(
        tuple(block.name for block in sample.recorded),
        bins,
        pairs,
        counts[:, :MAX_BINS, :MAX_BINS].copy(),
        design.arrays.gram[np.ix_(at, at)],
        owners,
        np.array(units),
        dag,
        (design.rows / design.inflation).astype(np.float32),
    )


def _binned(block: Block, rows: np.ndarray) -> tuple[Bins, np.ndarray]:
    """A concept's bins, and each row's. A gap is in none, and gets `MAX_BINS`."""
    seen = np.ones(len(rows), bool) if block.gaps is None else ~block.gaps[rows, 0]
    if (
        block.codes is not None
        and not block.is_date
        and (block.kind == "categorical" or len(block.levels) <= MAX_BINS)
    ):
        kept = [
            code for code in block.sorted_levels if code < MAX_BINS - (len(block.levels) > MAX_BINS)
        ]
        places = np.full(len(block.levels), len(kept))
        places[kept] = range(len(kept))
        levels = [spelt(block, block.levels[code]) for code in kept]
        levels += ["(other)"] * (len(kept) < len(places))
        bins = Bins(tuple(levels), codes=tuple(kept))
        return bins, np.where(seen, places[block.codes[rows]], MAX_BINS)
    column = block.raw[rows, 0].astype(float)
    count = np.clip(seen.sum() // FEW_ROWS, 2, MAX_BINS)
    # The outer bins are narrow, so that a box plot's whiskers can be read off them.
    tail = np.clip(FEW_ROWS / max(seen.sum(), 1), 1 / (2 * MAX_BINS), 1 / count)
    shares = np.r_[TAIL, np.linspace(tail, 1 - tail, count - 1), 1 - TAIL]
    ordered = np.sort(column[seen] if seen.any() else column)
    edges = np.interp(shares * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    # A value that fills a whole bin gets one of no width.
    edges = edges[np.r_[True, edges[:-2] < edges[2:], True]]
    codes = np.searchsorted(edges[1:-1], column, "right")
    codes -= (codes > 0) & (edges[codes - 1] == column)
    shown = str(block.raw_labels[0]) * (block.raw_labels != (block.name,))
    bins = Bins(edges=tuple(edges.tolist()), column=shown, is_date=block.is_date)
    return bins, np.where(seen, codes, MAX_BINS)


def spelt(block: Block, level: object) -> str:
    if isinstance(level, float):
        return block.spelling[int(level)] if block.spelling else f"{level:.10g}"
    return (
        ", ".join(spelt(block, part) for part in level) if isinstance(level, tuple) else str(level)
    )
