"""A family is a child and a row of marks, one for each concept: negative for a parent.

The size of a mark says how promising it is to drop that parent, or to add that other concept.
"""

import numpy as np

from castle_rit.kernels.compiling import compiled, inner
from castle_rit.kernels.signatures import Marks, Mask, Vector

# A parent that is not worth trying without; a concept that is not worth trying; and one that may
# pay only together with one more step, which is an exchange or a second addition.
PARENT, UNPROMISING, WITH_ANOTHER = range(-1, 2)
SURE = 60
"""From this mark up, a concept gains so much that it is added without working out the cost."""
# Cost differences below this many nats are ties, whatever the rounding errors make of them.
TIE = 1e-3
# A step is tried if a score test puts it within this share of an edge's charge of paying.
NEARLY = 0.3
# A parent whose edge gains fewer times its charge than this by least squares is also tried without.
WEAK_PARENT = 4.0


@inner
def mark_size(saving: float, sure: bool) -> int:
    """For a step that is expected to save this many nats. It only ranks the steps."""
    size = min(5 * np.log(1 + abs(saving)), SURE)
    return int(SURE + size if sure else max(2.0, 16 + 0.6 * (size if saving > 0 else -size)))


@compiled
def write_marks(marks: Marks, savings: Vector, bars: Vector, together: Mask) -> None:
    for j in range(len(marks)):
        if marks[j] < 0:
            if savings[j] > -WEAK_PARENT * bars[j]:
                marks[j] = -mark_size(savings[j], False)
        elif savings[j] > -NEARLY * bars[j]:
            marks[j] = mark_size(savings[j], False)
        elif together[j]:
            marks[j] = WITH_ANOTHER


@inner
def gather_parents(row: np.ndarray, parents: np.ndarray) -> int:
    """Write them at the start of `parents`, and return their number."""
    count = 0
    for j in range(len(row)):
        parents[count] = j
        count += row[j] < 0
    return count


@inner
def view_differs(views: np.ndarray, view: int, child: int, parents: np.ndarray) -> bool:
    """Whether it takes any of the family on another scale than the view before it."""
    differs = view == 0 or views[view, child] != views[view - 1, child]
    for j in parents:
        differs |= views[view, j] != views[view - 1, j]
    return differs
