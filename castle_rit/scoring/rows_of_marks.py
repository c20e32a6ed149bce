"""What the compiled scores read off a family's row of marks."""

import numpy as np

from castle_rit._runtime.compiled import inner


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
