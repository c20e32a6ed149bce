"""What a concept's own values suggest about its place in the causal order.

Causes on real tables tend to be set or classified, and effects to be measured. No cue depends on
a name, a unit, or the order of rows or columns.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import entr

from castle_rit.features.design import Design
from castle_rit.kernels.arrays import RANKS
from castle_rit.values.blocks import Block
from castle_rit.values.sizes import SAMPLE_ROWS

# The middle 98% of a normal law is this many times as wide as its middle 70%.
NORMAL_TAILS = 2.2


def concept_cues(recorded: Sequence[Block], design: Design) -> dict[str, np.ndarray]:
    """Each cue, for each concept. Those are the first blocks of `design`."""
    own, d = [_own_cues(block) for block in recorded], len(recorded)
    cues = {name: np.array([one[name] for one in own], dtype=float) for name in own[0]}
    others = design.arrays.correlations[:d, :d][~np.eye(d, dtype=bool)].reshape(d, d - 1)
    related = np.log(np.median(others, axis=1) + 0.1) if d > 1 else np.zeros(1)
    return cues | {"related": related, "explained": -np.log(1.02 - _explained(design, d))}


def _own_cues(block: Block) -> dict[str, float]:
    column = block.values[:, 0] if block.codes is None else block.codes
    unseen = np.zeros(len(column), bool) if block.gaps is None else block.gaps[:, 0]
    unseen = unseen if block.held is None else unseen | block.held
    column = np.sort(column if unseen.all() else column[~unseen])
    # Thinned, so that a long column's cues compare with a short one's.
    column = column[np.linspace(0, len(column) - 1, min(len(column), SAMPLE_ROWS)).astype(int)]
    counts = np.diff(np.flatnonzero(np.diff(column, prepend=-np.inf, append=np.inf)))
    entropy, is_label = entr(counts / len(column)).sum(), block.kind == "categorical"
    places = (np.array([0.01, 0.15, 0.85, 0.99]) * len(column)).astype(int)
    ends = column[places] / column.std().clip(1e-9)
    tails = (ends[3] - ends[0] + 0.1) / (ends[2] - ends[1] + 0.1) / NORMAL_TAILS
    return {
        "single": block.is_scalar or is_label,
        "label": is_label,
        "ordered": block.kind == "ordered",
        "entropy": entropy,
        "uneven": 1 - entropy / np.log(max(len(counts), 2)),
        "number": block.is_scalar,
        "ties": block.is_scalar and len(counts) < 0.9 * len(column),
        "tails": 0.0 if is_label else np.clip(np.log(tails), -1.5, 1.5),
    }


def _explained(design: Design, concepts: int) -> np.ndarray:
    """The share of each concept's first column that a line in all the others explains."""
    spans = design.arrays.spans[design.views[RANKS, :concepts]]
    lines = [np.arange(start, start + min(width, 5)) for start, _, width in spans[:, :3]]
    firsts, at = np.cumsum([0, *map(len, lines)]), np.concatenate(lines)
    gram = design.arrays.gram[at[:, None], at]
    scales = (gram.diagonal() + 1e-9) ** -0.5
    gram = gram * scales * scales[:, None] + (1e-3 + len(at) / design.rows / 10) * np.eye(len(at))
    precision = np.linalg.inv(gram)
    left = [
        np.linalg.inv(precision[a:b, a:b])[0, 0] / gram[a, a]
        if b > a + 1
        else 1 / (precision[a, a] * gram[a, a])
        for a, b in pairwise(firsts)
    ]
    return 1 - np.array(left)
