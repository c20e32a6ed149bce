"""Groups of concepts that explain a child only together, so that no single step finds them."""

import numpy as np

from castle_rit.fitting.interactions import Screen
from castle_rit.fitting.joint import MAX_INPUTS
from castle_rit.kernels.arrays import RANKS
from castle_rit.search.full import FullScore
from castle_rit.values.sizes import WIDE

# A group is tried if its chi-square is this many deviations above its mean.
SURPRISE = 5.0


def synergistic_parents(
    full: FullScore, child: int, parents: tuple[int, ...], allowed: np.ndarray
) -> list[int]:
    """Further parents among `allowed` that pay as a group, or nearly; or none.

    They may interact with each other or with the parents, or be a category that moves the spread.
    """
    design, screen = full.design, full.design.kept(Screen)
    if parents:
        rows = full.fit(child, parents).residual()
    else:
        rows = design.expand(design.own(design.views[RANKS, child])[:1])
    is_parent = (screen.owners[:, None] == parents).any(axis=1)
    is_open, known = allowed[screen.owners] & ~is_parent, int(is_parent.sum())
    if not is_open.any() or known >= MAX_INPUTS:
        return []
    (residual,) = screen.prepared(rows[:1])
    singles = screen.singles(residual)
    if design.blocks[child].is_scalar and (has_levels := design.levels[screen.owners] >= 0).any():
        sizes = abs(residual) - abs(residual).mean()
        singles = np.maximum(singles, has_levels * screen.singles(sizes / (sizes.std() + 1e-9)))
    # Products are tested among the parents, and the other columns that gain most alone.
    columns = np.lexsort((-singles, ~is_open, ~is_parent))[: min(WIDE, known + is_open.sum())]
    owners, widths = screen.owners[columns], screen.widths[columns]
    overlaps = design.arrays.correlations[owners[:, None], owners] ** 2
    # The more columns there are to choose from, the more the best one gains by chance.
    chance = max(0.0, 2 * np.log(is_open.sum() / WIDE))
    pairs = screen.pairs(residual, columns)
    group = {
        *owners[_surprising(singles[columns] - chance, pairs, widths, overlaps, known)].tolist()
    }
    bar = full.cost(child, parents) + design.base_charge
    pays = group and full.cost(child, tuple(sorted([*parents, *group]))) < bar
    return sorted(group) if pays else []


def _surprising(
    singles: np.ndarray, pairs: np.ndarray, widths: np.ndarray, overlaps: np.ndarray, known: int
) -> list[int]:
    """Grow a group from the best pair, where the first `known` columns are in it already.

    `singles` and `pairs` are chi-squares less their degrees of freedom. Columns that overlap,
    by their squared correlation, would count one chance gain several times.
    """
    freedom = widths * widths[:, None]
    gains, sizes = singles + pairs[:known].sum(axis=0), widths + freedom[:known].sum(axis=0)
    gains[:known] = -np.inf
    seeds = (gains + gains[:, None] + pairs) / np.sqrt(sizes + sizes[:, None] + freedom + 1)
    np.fill_diagonal(seeds, gains / np.sqrt(sizes + 1))
    step = int(np.argmax(seeds.max(axis=0)))
    group, excess, size, best = list[int](), 0.0, 1.0, (SURPRISE, 0)
    while known + len(group) < min(MAX_INPUTS, len(gains)) and gains[step] > -np.inf:
        group.append(step)
        excess, size = excess + gains[step], size + sizes[step]
        members = [*range(known), *group]
        repeats = overlaps[group][:, members].sum() / len(group)
        best = max(best, (excess / np.sqrt(2 * size) / repeats, len(group)))
        gains, sizes = gains + pairs[step], sizes + freedom[step]
        gains[step] = -np.inf
        step = int(np.argmax((excess + gains) / np.sqrt(size + sizes)))
    return group[: best[1]]
